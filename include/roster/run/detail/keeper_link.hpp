#pragma once

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/context.hpp>
#include <roster/detail/text.hpp>
#include <roster/os/detail/descriptor.hpp>

namespace roster::detail {

/// Waits for any of `count` descriptors, a signal's handler, or `until`.
inline void poll_until(pollfd* wanted, std::size_t count, clock::time_point until) {
  const auto left =
      std::min<clock::duration>(time_left(clock::now(), until), std::chrono::hours{1});
  ::poll(wanted, count,
         static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(left).count()));
}

/// What the agent and its keeper say to each other.
struct keeper_message {
  enum class type : std::int32_t {
    ready,    ///< From the keeper, once.
    start,    ///< Of `worker`, with `words`. Its three streams come beside it.
    started,  ///< The answer to `start`.
    refused,  ///< The other answer: `status` is an `errc`, and the only word its message.
    ended,    ///< `worker` ended, with `status` or by `signal`.
    stop,     ///< Send `signal` to all, and SIGKILL after the grace.
    cleared,  ///< After `stop`: no process is left.
  };

  type kind = type::ready;
  std::int32_t worker = 0;
  std::int32_t status = 0;
  std::int32_t signal = 0;
  std::vector<std::string> words{};  ///< None may hold a zero byte.
};

/// One end of the socket between the two. Nothing here blocks, so neither can hold up the other.
class keeper_link {
 public:
  explicit keeper_link(descriptor socket) : socket_{std::move(socket)} {}

  /// Whether the other end may still speak.
  bool open() const noexcept { return static_cast<bool>(socket_); }

  /// Ends the link at once.
  void close() { socket_ = descriptor{}; }

  /// Tells the other end that nothing more will come, even if a fork holds a copy of this one.
  void hang_up() const { ::shutdown(socket_.get(), SHUT_WR); }

  /// What to wait for before the next `exchange`.
  pollfd wanted() const {
    return {socket_.get(), static_cast<short>(unsent_.empty() ? POLLIN : POLLIN | POLLOUT), 0};
  }

  /// Sends a message, or keeps it for `exchange`. Only one at a time may have `streams`, at most
  /// three.
  void send(const keeper_message& message, std::vector<descriptor> streams = {}) {
    std::string body;
    for (const std::string& word : message.words) body.append(word).push_back('\0');
    const header head{static_cast<std::int32_t>(message.kind), message.worker, message.status,
                      message.signal, static_cast<std::int32_t>(body.size())};
    unsent_.append(reinterpret_cast<const char*>(head.data()), sizeof head).append(body);
    if (!streams.empty()) unsent_streams_ = std::move(streams);
    send_some();
  }

  /// Sends and receives as much as can be at once.
  void exchange() {
    send_some();
    while (socket_ && receive_some()) {
    }
  }

  /// The next whole message that has come.
  std::optional<keeper_message> next() {
    header head{};
    if (received_.size() < sizeof head) return std::nullopt;
    std::memcpy(head.data(), received_.data(), sizeof head);
    const auto size = static_cast<std::size_t>(head[4]);
    if (received_.size() - sizeof head < size) return std::nullopt;
    keeper_message message{static_cast<keeper_message::type>(head[0]), head[1], head[2], head[3]};
    for (auto rest = std::string_view{received_}.substr(sizeof head, size); !rest.empty();) {
      message.words.emplace_back(take_field(rest, {"\0", 1}));
    }
    received_.erase(0, sizeof head + size);
    return message;
  }

  /// Waits for the next message; nothing if the link ends or `until` comes first.
  std::optional<keeper_message> await(clock::time_point until) {
    for (;;) {
      if (auto message = next()) return message;
      if (!open() || clock::now() >= until) return std::nullopt;
      pollfd ready = wanted();
      poll_until(&ready, 1, until);
      exchange();
    }
  }

  /// The descriptors that have come.
  std::vector<descriptor> take_streams() { return std::exchange(received_streams_, {}); }

 private:
  using header = std::array<std::int32_t, 5>;

  /// What `sendmsg` and `recvmsg` take.
  struct envelope {
    envelope(char* bytes, std::size_t size) : data{bytes, size} {
      message.msg_iov = &data;
      message.msg_iovlen = 1;
      message.msg_control = control;
      message.msg_controllen = sizeof control;
    }

    iovec data;
    msghdr message{};
    alignas(cmsghdr) char control[CMSG_SPACE(3 * sizeof(int))] = {};
  };

  void send_some() {
    if (!socket_ || unsent_.empty()) return;
    envelope out{unsent_.data(), unsent_.size()};
    const std::size_t size = unsent_streams_.size() * sizeof(int);
    cmsghdr* const rights = CMSG_FIRSTHDR(&out.message);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(size);
    for (std::size_t i = 0; i < unsent_streams_.size(); ++i) {
      const int number = unsent_streams_[i].get();
      std::memcpy(CMSG_DATA(rights) + i * sizeof number, &number, sizeof number);
    }
    out.message.msg_controllen = size == 0 ? 0 : CMSG_SPACE(size);
    const auto count = ::sendmsg(socket_.get(), &out.message, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
    // If the other end has gone, reading will report that after its last message.
    if (count < 0) hang_up();
    unsent_.erase(0, count < 0 ? unsent_.size() : static_cast<std::size_t>(count));
    unsent_streams_.clear();
  }

  bool receive_some() {
    char block[16384];
    envelope in{block, sizeof block};
    const auto count = ::recvmsg(socket_.get(), &in.message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) close();
    if (count <= 0) return false;
    received_.append(block, static_cast<std::size_t>(count));
    if (cmsghdr* const rights = CMSG_FIRSTHDR(&in.message)) {
      for (std::size_t at = 0; CMSG_LEN(at) < rights->cmsg_len; at += sizeof(int)) {
        int number = -1;
        std::memcpy(&number, CMSG_DATA(rights) + at, sizeof number);
        received_streams_.emplace_back(number);
      }
    }
    return true;
  }

  descriptor socket_;
  std::string unsent_;
  std::string received_;
  std::vector<descriptor> unsent_streams_;
  std::vector<descriptor> received_streams_;
};

}  // namespace roster::detail
