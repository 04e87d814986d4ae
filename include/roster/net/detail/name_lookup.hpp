#pragma once

#include <netdb.h>
#include <sys/socket.h>

#include <atomic>
#include <memory>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <roster/address.hpp>

namespace roster::detail {

/// A host's numeric addresses, from the system's resolver. It may block for minutes.
inline result<std::vector<std::string>> look_up(const std::string& host) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* first = nullptr;
  if (const int status = ::getaddrinfo(host.c_str(), nullptr, &hints, &first); status != 0) {
    return fail(errc::unreachable, "cannot look up ", host, ": ", ::gai_strerror(status));
  }
  std::vector<std::string> found;
  for (const addrinfo* each = first; each != nullptr; each = each->ai_next) {
    char text[128];
    if (::getnameinfo(each->ai_addr, each->ai_addrlen, text, sizeof text, nullptr, 0,
                      NI_NUMERICHOST) == 0) {
      found.emplace_back(text);
    }
  }
  ::freeaddrinfo(first);
  return found;
}

/// `look_up` on a thread of its own. getaddrinfo cannot be interrupted, and Asio's resolver waits
/// for it when destroyed; this one is simply left behind. Copies share the lookup.
class name_lookup {
 public:
  explicit name_lookup(std::string host) {
    if (is_ipv4(host) || is_ipv6(host)) {
      state_->finish(std::vector<std::string>{std::move(host)});
    } else {
      std::thread{[shared = state_, name = std::move(host)] {
        shared->finish(look_up(name));
      }}.detach();
    }
  }

  /// Null until the lookup has ended.
  const result<std::vector<std::string>>* answer() const {
    return state_->ended.load() ? &state_->answer : nullptr;
  }

 private:
  struct state {
    void finish(result<std::vector<std::string>> found) {
      answer = std::move(found);
      ended.store(true);
    }
    result<std::vector<std::string>> answer = std::vector<std::string>{};
    std::atomic<bool> ended{false};
  };
  std::shared_ptr<state> state_ = std::make_shared<state>();
};

}  // namespace roster::detail
