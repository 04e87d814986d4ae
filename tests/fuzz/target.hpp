#pragma once

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/address.hpp>
#include <roster/resolution.hpp>

namespace fuzz {

/// One parser under test. Defining one, named as its file is, adds it to the fuzzer.
struct target {
  using function = void (*)(std::string_view input);

  target(const std::string& name, std::vector<std::string> first_inputs, function body)
      : seeds{std::move(first_inputs)}, run{body} {
    all()[name] = this;
  }

  static std::map<std::string, const target*>& all() {
    static std::map<std::string, const target*> targets;
    return targets;
  }

  std::vector<std::string> seeds;
  function run;
};

inline void require(bool holds, std::string_view claim) {
  if (holds) return;
  std::fprintf(stderr, "not true: %.*s\n", static_cast<int>(claim.size()), claim.data());
  std::abort();
}

/// Whether the input was accepted. A refusal must be fit to print: one short line.
template <class T>
bool accepted(const roster::result<T>& outcome) {
  if (outcome) return true;
  const std::string& message = outcome.error().message();
  require(!message.empty() && message.size() < 16384, "an error is short, and not empty");
  for (const char c : message) require(!roster::detail::is_control(c), "an error is printable");
  return false;
}

/// Warnings, and names from the input, must be fit to print too.
inline void require_printable(const std::vector<std::string>& texts) {
  for (const std::string& text : texts) {
    for (const char c : text) require(!roster::detail::is_control(c), "a warning is printable");
  }
}

/// What every format promises of the addresses that it lets in.
inline void require_checked_addresses(const roster::cluster_spec& spec) {
  for (const roster::job& tasks : spec) {
    for (const roster::task each : tasks) {
      const auto where = roster::parse_address(each.address);
      require(where && to_string(*where) == each.address, "an address has the form host:port");
    }
  }
}

}  // namespace fuzz
