#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include <roster/resolver.hpp>
#include <roster/source/gce.hpp>

#include "emulator.hpp"
#include "support/scripted_transport.hpp"
#include "support/test.hpp"

namespace test {

/// An emulator, and the variables that point roster at it and nowhere else.
struct cloud : roster_emulator::emulator {
  explicit cloud(std::string_view scenario = "{}") : emulator{scenario} {
    options.client.retry = quick_retries();
  }

  variables env{{"CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE", http_url()},
                {"CLOUDSDK_API_ENDPOINT_OVERRIDES_TPU", http_url()},
                {"CLOUDSDK_AUTH_TOKEN_HOST", http_url() + "/token"},
                {"CLOUDSDK_AUTH_ACCESS_TOKEN", roster_emulator::default_token},
                {"GCE_METADATA_HOST", host()}};
  roster::gce_options options{"demo-project", "us-central1-a", "g"};

  roster::context ctx(roster::clock::duration limit = std::chrono::seconds{60}) const {
    return with_env(env).with_timeout(limit);
  }

  /// One resolve by a new policy.
  roster::result<roster::resolution> resolve(roster::clock::duration limit = std::chrono::seconds{
                                                 60}) const {
    return roster::gce{options}.resolve(ctx(limit));
  }

  std::size_t size() const { return must(resolve()).spec().num_tasks(); }

  /// How many logged requests have `part` in their target.
  std::size_t asked(std::string_view part) {
    std::size_t count = 0;
    for (const auto& each : requests()) {
      if (roster::detail::contains(roster::detail::json_text(each.at("target")), part)) ++count;
    }
    return count;
  }

  /// Replaces the scripted faults by one, given as the members of its JSON object.
  void fault(const std::string& members) {
    apply(R"({"clear_faults": true, "faults": [{)" + members + "}]}");
  }
};

}  // namespace test
