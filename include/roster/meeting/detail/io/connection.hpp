#pragma once

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/meeting/detail/io/name_cache.hpp>
#include <roster/meeting/detail/io/sockets.hpp>
#include <roster/meeting/detail/state/invariant.hpp>
#include <roster/meeting/detail/state/timing.hpp>
#include <roster/meeting/detail/wire/frame_codec.hpp>

namespace roster::detail::protocol {

/// A codec for a new connection. `signer` must outlive it.
inline frame_codec new_codec(frame_codec::side own, const any_signer& signer) {
  std::string nonce(frame_codec::nonce_bytes, '\0');
  // getentropy has already worked once in this process.
  invariant(!signer || ::getentropy(nonce.data(), nonce.size()) == 0, "no nonce repeats");
  return {own, signer, nonce};
}

/// One link's socket, from the name to its last byte.
class connection {
 public:
  /// A call that is to be made.
  connection(frame_codec own, contact to)
      : frames{std::move(own)}, host_{std::move(to.host)}, port_{to.port} {}

  /// A call that has been taken.
  connection(frame_codec own, descriptor socket, time_point now)
      : frames{std::move(own)},
        socket_{std::move(socket)},
        stage_{stage::open},
        due_{after(now, timing::connection_patience)} {}

  frame_codec frames;

  /// Does what needs no event: dialling, writing, and giving up.
  void advance(name_cache& names, time_point now) {
    if (stage_ == stage::looking_up) look_up(names, now);
    if (now >= due_ && stage_ == stage::connecting) try_next_address(ETIMEDOUT, now);
    if (stage_ != stage::open || ending_) return;
    if (frames.proven() && !hung_up_) due_ = never;
    if (now >= due_) return end(refusal_reason::closed);
    if (!write_is_blocked_) write(now);
  }

  pollfd interest() const {
    const bool would_write = stage_ == stage::connecting || write_is_blocked_;
    return {socket_.get(), static_cast<short>(POLLIN | (would_write ? POLLOUT : 0)), 0};
  }

  /// Whether the connection has just been made.
  bool take_events(short events, time_point now) {
    if ((events & POLLOUT) != 0) write_is_blocked_ = false;
    if (stage_ != stage::connecting) return false;
    if (const int cause = connect_outcome(socket_); cause != 0) {
      try_next_address(cause, now);
      return false;
    }
    stage_ = stage::open;
    due_ = never;
    return true;
  }

  /// Reads one block into `frames`, and says whether there was any.
  bool read() {
    if (stage_ != stage::open || ending_) return false;
    char block[65536];
    const auto count = ::recv(socket_.get(), block, sizeof block, 0);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return false;
    // A reset that a write has met leaves nothing for a read to report.
    has_ended_in_order_ = count == 0 && !has_failed_to_write_;
    if (count <= 0) end(frames.greeted() ? refusal_reason::closed : refusal_reason::mute);
    if (count > 0 && !hung_up_) frames.take({block, static_cast<std::size_t>(count)});
    return count > 0 && !hung_up_;
  }

  /// Closing with unread bytes would reset the connection, and could take what was sent with it. So
  /// this end writes the rest, and waits for the other to close. One that may still be reading a
  /// long frame is given `heartbeat_timeout` for that.
  void hang_up(duration heartbeat_timeout, time_point now) {
    hung_up_ = true;
    if (has_sent_much_) closing_patience_ = std::max(closing_patience_, heartbeat_timeout);
    due_ = after(now, closing_patience_);
    if (stage_ != stage::open || (!host_.empty() && !frames.greeted())) end(refusal_reason::closed);
  }

  bool has_hung_up() const { return hung_up_; }
  bool is_looking_up() const { return stage_ == stage::looking_up && !ending_; }
  time_point due() const { return due_; }

  /// Why it is over, if it is.
  std::optional<refusal_reason> ending() const { return ending_; }

  /// Whether it is over because the other end has closed it, and not reset it.
  bool has_ended_in_order() const { return has_ended_in_order_; }

  /// Whether it is over because no file descriptor was available.
  bool lacked_descriptor() const { return lacked_descriptor_; }

 private:
  enum class stage { looking_up, connecting, open };

  void end(refusal_reason why) { ending_ = ending_.value_or(why); }

  void look_up(name_cache& names, time_point now) {
    auto found = ending_ ? std::nullopt : names.addresses_of(host_);
    if (!found) return;
    if (found->empty()) return end(refusal_reason::unknown_name);
    addresses_ = std::move(*found);
    stage_ = stage::connecting;
    try_next_address(ECONNREFUSED, now);
  }

  // The host counts as refusing only if none of its addresses was silent.
  void try_next_address(int cause, time_point now) {
    for (;; cause = errno) {
      const bool unusable_here =
          cause == EAFNOSUPPORT || cause == EADDRNOTAVAIL || cause == ENETUNREACH;
      was_silent_ = was_silent_ || (cause != ECONNREFUSED && !unusable_here);
      was_refused_ = was_refused_ || (cause == ECONNREFUSED && tried_ > 0);
      lacked_descriptor_ = cause == EMFILE;
      socket_ = descriptor{};
      if (tried_ == addresses_.size()) break;
      socket_ = start_connecting(addresses_[tried_++], port_);
      if (!socket_) continue;
      due_ = tried_ < addresses_.size() ? after(now, timing::next_address) : never;
      return;
    }
    end(was_refused_ && !was_silent_ ? refusal_reason::refused : refusal_reason::silent);
  }

  void write(time_point now) {
    for (std::string_view bytes; !(bytes = frames.unsent()).empty();) {
      has_sent_much_ = has_sent_much_ || bytes.size() > frame_codec::first_frame_bytes;
      const auto count = ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
      // After any error, reading reports the end, once all that the other side sent has been read.
      write_is_blocked_ = count < 0;
      has_failed_to_write_ = has_failed_to_write_ || (count < 0 && errno != EAGAIN);
      if (count < 0) return;
      frames.mark_written(static_cast<std::size_t>(count));
      if (hung_up_) due_ = after(now, closing_patience_);
    }
    if (hung_up_ && !std::exchange(is_shut_, true)) ::shutdown(socket_.get(), SHUT_WR);
  }

  std::string host_;
  std::uint16_t port_ = 0;
  std::vector<std::string> addresses_;
  std::size_t tried_ = 0;
  bool was_silent_ = false;
  bool was_refused_ = false;
  bool lacked_descriptor_ = false;

  descriptor socket_;
  stage stage_ = stage::looking_up;
  time_point due_ = never;
  std::optional<refusal_reason> ending_;
  bool write_is_blocked_ = false;
  bool has_failed_to_write_ = false;
  bool has_ended_in_order_ = false;
  bool has_sent_much_ = false;
  duration closing_patience_ = timing::connection_patience;
  bool hung_up_ = false;
  bool is_shut_ = false;
};

}  // namespace roster::detail::protocol
