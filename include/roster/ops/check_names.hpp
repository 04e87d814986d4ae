#pragma once

#include <chrono>
#include <cstddef>
#include <list>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <roster/format/hostfile.hpp>
#include <roster/net/detail/name_lookup.hpp>
#include <roster/ops/check.hpp>

namespace roster {

namespace detail {

/// How long `check_names` waits for the system's resolver.
inline constexpr std::chrono::seconds name_check_timeout{3};

}  // namespace detail

/// Warns of the hosts whose names this machine cannot look up, within 3 seconds or the
/// context's deadline. It is no more than a warning, since the members may know names that this
/// machine does not.
inline std::vector<cluster_finding> check_names(const cluster_spec& spec, const context& ctx = {}) {
  constexpr std::size_t at_once = 32;
  const context bounded = ctx.with_timeout(detail::name_check_timeout);
  std::vector<std::string> names;
  for (detail::host_slots& each : detail::hosts_of(spec)) {
    if (detail::is_host_name(each.host)) names.push_back(std::move(each.host));
  }

  enum class outcome : unsigned char { unanswered, known, unknown };
  std::vector<outcome> outcomes(names.size(), outcome::unanswered);
  std::list<std::pair<std::size_t, detail::name_lookup>> running;
  for (std::size_t next = 0; (next < names.size() || !running.empty()) && bounded.may_continue();) {
    for (; next < names.size() && running.size() < at_once; ++next) {
      running.emplace_back(next, detail::name_lookup{names[next]});
    }
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
    running.remove_if([&outcomes](const auto& each) {
      const auto* answer = each.second.answer();
      if (answer == nullptr) return false;
      const bool was_asked = *answer || answer->error().code() != errc::io;
      if (was_asked) outcomes[each.first] = *answer ? outcome::known : outcome::unknown;
      return true;
    });
  }

  std::vector<cluster_finding> findings;
  const auto report = [&](outcome which, const char* what) {
    detail::short_list list;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (outcomes[i] == which) list.add(names[i]);
    }
    if (!list.empty()) findings.push_back({false, detail::cat(what, list.str())});
  };
  report(outcome::unknown, "these names do not resolve on this machine, so check their spelling: ");
  report(outcome::unanswered, "these names did not resolve in time, so they were not checked: ");
  return findings;
}

}  // namespace roster
