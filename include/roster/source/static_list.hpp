#pragma once

#include <initializer_list>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <roster/address.hpp>
#include <roster/context.hpp>
#include <roster/listing.hpp>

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

  /// Addresses without a job's name do not compile. They are not treated as workers, because
  /// `{"ps", "oak:2222"}` would then be a cluster of two hosts.
  ///@{
  template <class Text, std::enable_if_t<std::is_convertible_v<Text, std::string_view>, int> = 0>
  static_list(std::initializer_list<Text> /*addresses*/) {
    refuse_bare_addresses<Text>();
  }
  template <class Text, std::enable_if_t<std::is_convertible_v<Text, std::string_view>, int> = 0>
  static_list(std::initializer_list<Text[1]> /*one_address*/) {
    refuse_bare_addresses<Text>();
  }
  template <class Text, std::enable_if_t<std::is_convertible_v<Text, std::string_view>, int> = 0>
  static_list(const char* /*job_without_its_braces*/, std::initializer_list<Text> /*addresses*/) {
    refuse_bare_addresses<Text>();
  }
  template <class Text, std::enable_if_t<std::is_convertible_v<Text, std::string_view>, int> = 0>
  explicit static_list(const std::vector<Text>& /*addresses*/) {
    refuse_bare_addresses<Text>();
  }
  ///@}

  /// The jobs, with every address checked and in the form `host:port`.
  result<resolution> resolve(const context& /*ctx*/) const {
    return listing::of("a static list", jobs_, ports_);
  }

 private:
  template <class Text>
  static void refuse_bare_addresses() {
    static_assert(sizeof(Text) == 0,
                  "a roster::static_list needs a job's name and its addresses in braces, as in "
                  "static_list{{\"worker\", {\"oak:2222\", \"fir:2222\"}}}");
  }

  std::vector<job> jobs_;
  default_ports ports_;
};

}  // namespace roster
