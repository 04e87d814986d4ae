#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include <roster/detail/slips.hpp>
#include <roster/format/detail/host_words.hpp>

namespace roster::detail {

/// The role that a job's name was likely meant to be; empty if the name is already a role, or
/// resembles none. It matters because TensorFlow knows the roles by their exact names, and so do
/// the ranks.
inline std::string_view usual_job_name(std::string_view name) {
  if (is_one_of(name, "chief master worker ps evaluator")) return {};
  const std::string word = folded(name);
  if (is_one_of(word, "ps pss pserver pservers parameterserver parameterservers")) return "ps";
  if (word == "eval") return "evaluator";
  // `worker2` and `worker_b` are jobs of their own.
  const bool suffixed = std::any_of(word.begin(), word.end(), is_digit) || !made_of(trim(name), "");
  for (const std::string_view role : {"chief", "master", "worker", "evaluator"}) {
    if (word == role || (!suffixed && is_one_slip_apart(word, role))) return role;
  }
  return {};
}

}  // namespace roster::detail
