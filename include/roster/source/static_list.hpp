#pragma once

#include <initializer_list>
#include <utility>
#include <vector>

#include <roster/address.hpp>
#include <roster/context.hpp>
#include <roster/format/detail/listed_job.hpp>

namespace roster {

/// The policy for addresses that the program already has.
class static_list {
 public:
  /// From braces: `static_list{{"worker", {"oak:2222", "fir:2222"}}, {"ps", {"elm:2222"}}}`.
  static_list(std::initializer_list<job> jobs) {
    // Moving copies in shares its code with `resolve`, which keeps the smallest programs small.
    for (const job& each : jobs) jobs_.push_back(job{each});  // NOLINT(modernize-use-emplace)
  }

  /// From jobs built at run time.
  explicit static_list(std::vector<job> jobs, default_ports ports = {})
      : jobs_(std::move(jobs)), ports_{std::move(ports)} {}

  /// From a spec.
  explicit static_list(const cluster_spec& spec) : jobs_(spec.begin(), spec.end()) {}

  /// The jobs, with every address checked and in the form `host:port`.
  result<resolution> resolve(const context& /*ctx*/) const {
    auto found = detail::admit(jobs_, ports_);
    if (!found) return found.error().within("static list");
    found->set_origin("a static list");
    return found;
  }

 private:
  std::vector<job> jobs_;
  default_ports ports_;
};

}  // namespace roster
