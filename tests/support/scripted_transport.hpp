#pragma once

#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include <roster/net/batch.hpp>

namespace test {

/// A transport that dials nothing: a function answers, and the requests are kept. Copies share
/// them.
class scripted_transport {
 public:
  using script = std::function<roster::result<roster::net::response>(const roster::net::request&)>;

  explicit scripted_transport(script answer) : answer_{std::move(answer)} {}

  roster::result<roster::net::response> send(const roster::net::request& wanted,
                                             const roster::context& /*ctx*/) {
    sent_->push_back(wanted);
    return answer_(wanted);
  }

  std::vector<roster::net::request>& sent() const { return *sent_; }

 private:
  script answer_;
  std::shared_ptr<std::vector<roster::net::request>> sent_ =
      std::make_shared<std::vector<roster::net::request>>();
};

/// Retries with next to no pause.
inline roster::net::retry_policy quick_retries() {
  roster::net::retry_policy policy;
  policy.first_delay = policy.rate_limit_delay = std::chrono::milliseconds{1};
  policy.longest_delay = std::chrono::milliseconds{20};
  return policy;
}

}  // namespace test
