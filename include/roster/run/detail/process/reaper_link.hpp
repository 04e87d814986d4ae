#pragma once

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cstddef>
#include <cstring>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <roster/context.hpp>
#include <roster/os/detail/descriptor.hpp>
#include <roster/os/detail/poll_until.hpp>
#include <roster/run/detail/process/reaper_message.hpp>

namespace roster::detail {

/// One end of the socket between the two. Nothing here blocks, so neither can hold up the other.
class reaper_link {
 public:
  explicit reaper_link(descriptor socket) : socket_{std::move(socket)} {}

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
  /// four.
  void send(const reaper_message& message, std::vector<descriptor> streams = {}) {
    append_reaper_message(unsent_, message);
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
  std::optional<reaper_message> next() { return take_reaper_message(received_); }

  /// Waits for the next message; nothing if the link ends or `until` comes first.
  std::optional<reaper_message> await(clock::time_point until) {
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
    alignas(cmsghdr) char control[CMSG_SPACE(4 * sizeof(int))] = {};
  };

  void send_some() {
    if (!socket_ || unsent_.empty()) return;
    envelope out{unsent_.data(), unsent_.size()};
    const std::size_t size = unsent_streams_.size() * sizeof(int);
    cmsghdr* const rights = CMSG_FIRSTHDR(&out.message);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(size);
    std::array<int, 4> numbers{};
    for (std::size_t i = 0; i < unsent_streams_.size(); ++i)
      numbers.at(i) = unsent_streams_[i].get();
    std::memcpy(CMSG_DATA(rights), numbers.data(), sizeof numbers);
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
