#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <roster/os/machine.hpp>
#include <roster/resolution.hpp>

namespace roster::detail {

/// Whether `longer` is `name` with a domain added.
constexpr bool qualifies(std::string_view longer, std::string_view name) {
  return consume(longer, name) && starts_with(longer, ".");
}

/// The tasks of a cluster that are on one machine.
class machine_match {
 public:
  machine_match(const resolution& found, const os::machine& machine) {
    for (const std::string& each : machine.names) names_.insert(canonical_host(each));
    for (const std::string& each : machine.addresses) addresses_.insert(canonical_host(each));
    std::vector<task_id> alike;
    for (const job& tasks : found.spec()) {
      for (const task each : tasks) {
        const task_id id{tasks.name(), each.index};
        const std::string host = canonical_host(each.address);
        if (is_loopback(host)) {
          loopback_.push_back(id);
        } else if (addresses_.count(host) != 0 || names_.count(host) != 0) {
          named_.push_back(id);
        } else if (is_host_name(host) && differs_by_domain(host)) {
          alike.push_back(id);
        }
      }
    }
    if (named_.empty()) named_ = alike;
    local_.insert(loopback_.begin(), loopback_.end());
    local_.insert(named_.begin(), named_.end());
    local_.insert(alike.begin(), alike.end());
  }

  /// The tasks that this process may be. A loopback address matches every machine, so it counts
  /// only if nothing else matches.
  const std::vector<task_id>& tasks() const { return named_.empty() ? loopback_ : named_; }

  /// Whether the list names this machine, but not for `id`.
  bool rules_out(const task_id& id) const { return !named_.empty() && local_.count(id) == 0; }

  std::string describe() const {
    short_list all;
    for (const std::string& each : names_) all.add(each);
    for (const std::string& each : addresses_) all.add(each);
    return all.str();
  }

 private:
  // `fir` is `fir.example.com`, unless this machine knows itself to be `fir.example.org`.
  bool differs_by_domain(const std::string& host) const {
    return std::any_of(names_.begin(), names_.end(), [&](const std::string& name) {
      const auto extends = [&name](const std::string& other) { return qualifies(other, name); };
      return qualifies(name, host) ||
             (qualifies(host, name) && std::none_of(names_.begin(), names_.end(), extends));
    });
  }

  std::set<std::string> names_;
  std::set<std::string> addresses_;
  std::vector<task_id> named_;
  std::vector<task_id> loopback_;
  std::set<task_id> local_;
};

}  // namespace roster::detail
