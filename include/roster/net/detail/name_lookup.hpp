#pragma once

#include <netdb.h>
#include <sys/socket.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <string>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include <roster/address.hpp>
#include <roster/context.hpp>
#include <roster/os/detail/abandonable_thread.hpp>

namespace roster::detail {

/// Adds a host's numeric addresses of one family to `found`, and returns getaddrinfo's status.
inline int append_addresses(const std::string& host, int family, std::vector<std::string>& found) {
  addrinfo hints{};
  hints.ai_family = family;
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* first = nullptr;
  if (const int status = ::getaddrinfo(host.c_str(), nullptr, &hints, &first); status != 0) {
    return status;
  }
  for (const addrinfo* each = first; each != nullptr; each = each->ai_next) {
    char text[128];
    if (::getnameinfo(each->ai_addr, each->ai_addrlen, text, sizeof text, nullptr, 0,
                      NI_NUMERICHOST) == 0) {
      found.emplace_back(text);
    }
  }
  ::freeaddrinfo(first);
  return 0;
}

/// A host's numeric addresses, from the system's resolver. It may block for minutes.
inline result<std::vector<std::string>> look_up(const std::string& host) {
  std::vector<std::string> found;
  if (const int status = append_addresses(host, AF_UNSPEC, found); status != 0) {
    return fail(errc::unreachable, "cannot look up ", host, ": ", ::gai_strerror(status));
  }
  return found;
}

/// `look_up` on a thread of its own. getaddrinfo cannot be interrupted, and Asio's resolver waits
/// for it when destroyed; this one is left behind if it has not answered. Copies share the lookup.
class name_lookup {
 public:
  explicit name_lookup(std::string host) {
    if (is_ip(host)) {
      state_->answer = std::vector<std::string>{std::move(host)};
      state_->ended.store(true);
    } else {
      *this = running([name = std::move(host)] { return look_up(name); });
    }
  }

  /// Runs `ask` in place of `look_up`. It must own all that it uses.
  template <class Ask>
  static name_lookup running(Ask ask) {
    name_lookup lookup;
    lookup.asker_ =
        std::make_shared<abandonable_thread>([shared = lookup.state_, own = std::move(ask)] {
          shared->answer = own();
          shared->ended.store(true);
        });
    if (const int number = lookup.asker_->failure(); number != 0) {
      const std::string why = std::generic_category().message(number);
      lookup.state_->answer =
          error{errc::io, cat("cannot start a thread to look up a name: ", why), true};
      lookup.state_->ended.store(true);
    }
    return lookup;
  }

  /// Null until the lookup has ended.
  const result<std::vector<std::string>>* answer() const {
    if (!state_->ended.load()) return nullptr;
    // glibc frees the resolver's state as the thread ends, and an exit meanwhile shows as a leak.
    if (asker_) asker_->join();
    return &state_->answer;
  }

  /// Waits until there is an `answer`, and fails if the context ends first.
  result<void> wait(const context& ctx) const {
    while (answer() == nullptr) {
      if (auto go = ctx.may_continue(); !go) return go;
      std::this_thread::sleep_for(std::chrono::milliseconds{1});
    }
    return {};
  }

 private:
  name_lookup() = default;

  struct state {
    result<std::vector<std::string>> answer = std::vector<std::string>{};
    std::atomic<bool> ended{false};
  };
  std::shared_ptr<state> state_ = std::make_shared<state>();
  std::shared_ptr<abandonable_thread> asker_;
};

}  // namespace roster::detail
