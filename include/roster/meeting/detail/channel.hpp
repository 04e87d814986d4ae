#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/meeting/detail/codec.hpp>
#include <roster/meeting/signer.hpp>

namespace roster::detail::protocol {

/// The frames of one connection, apart from its socket.
///
/// Each side begins with a greeting, which has the same form in every version: the magic, the
/// version, whether it signs, and a nonce. A frame is four bytes of length, a message, and with a
/// signer a tag. The tag covers both greetings, the direction and the frame's number, so a frame
/// counts only once and only where it was sent.
class channel {
 public:
  enum class side : char { caller = 'c', called = 'd' };

  static constexpr std::string_view magic = "roster\r\n";
  static constexpr std::size_t nonce_bytes = 16;
  static constexpr std::size_t greeting_bytes = magic.size() + 2 + nonce_bytes;
  /// The most that an unknown caller can make a member hold in memory.
  static constexpr std::size_t first_frame_bytes = std::size_t{64} << 10U;

  /// `signer` must outlive this.
  channel(side own, const any_signer& signer, std::string_view nonce)
      : signer_{&signer}, side_{own}, tag_bytes_{signer ? signer.sign({}).size() : 0} {
    greeting_.append(magic).append({static_cast<char>(version), signer ? '\1' : '\0'});
    greeting_.append(nonce);
    if (own == side::caller) add_own(greeting_);
  }

  /// Queues an encoded message.
  void send(const std::shared_ptr<const std::string>& body) {
    if (greetings_.empty()) return early_.push_back(body);
    add_own(big_endian(body->size(), 4));
    // A list or a gather is the same for all, and a leader must not hold a copy for each.
    if (body->size() > 4096) {
      unsent_.push_back({body, {}});
    } else {
      add_own(*body);
    }
    if (*signer_) add_own(signer_->sign(signed_text(side_, sent_++, *body)));
  }

  /// The next bytes to write; empty if there are none.
  std::string_view unsent() const {
    return unsent_.empty() ? std::string_view{} : unsent_.front().bytes().substr(written_);
  }

  void mark_written(std::size_t count) {
    written_ += count;
    if (!unsent().empty()) return;
    unsent_.erase(unsent_.begin());
    written_ = 0;
  }

  /// Takes bytes that have been read. Call `next` until it gives nothing before taking more.
  void take(std::string_view bytes) {
    if (!fault_) received_ += bytes;
  }

  /// The next whole message.
  std::optional<message> next() {
    if (greetings_.empty() && !read_greeting()) return std::nullopt;
    while (const auto body = read_frame()) {
      if (body->empty() && side_ == side::caller && read_ == 1 && *signer_) continue;
      auto said = decode(*body);
      if (!said) fault_ = absence::not_roster;
      proven_ = proven_ || said.has_value();
      return said;
    }
    received_.erase(0, std::exchange(used_, 0));
    if (received_.empty()) received_.shrink_to_fit();
    return std::nullopt;
  }

  /// Why nothing more can be read.
  std::optional<absence> fault() const { return fault_; }

  /// Whether the other side has greeted.
  bool greeted() const { return !greetings_.empty(); }

  /// Whether it has sent a valid message.
  bool proven() const { return proven_; }

 private:
  struct piece {
    std::shared_ptr<const std::string> shared;
    std::string own;

    std::string_view bytes() const { return shared ? *shared : own; }
  };

  static std::string big_endian(std::uint64_t number, unsigned size) {
    std::string bytes;
    while (size-- > 0) bytes += static_cast<char>(number >> (8 * size));
    return bytes;
  }

  void add_own(std::string_view bytes) {
    if (unsent_.empty() || unsent_.back().shared) unsent_.emplace_back();
    unsent_.back().own += bytes;
  }

  std::string signed_text(side from, std::uint64_t number, std::string_view body) const {
    return (greetings_ + static_cast<char>(from) + big_endian(number, 8)).append(body);
  }

  bool refuse(absence why) {
    fault_ = why;
    return false;
  }

  bool read_greeting() {
    if (fault_) return false;
    const std::string theirs = received_.substr(0, greeting_bytes);
    if (!starts_with(magic, theirs.substr(0, magic.size()))) return refuse(absence::not_roster);
    if (theirs.size() < greeting_bytes) return false;
    // Answered even if it does not fit, so that the caller can say why.
    if (side_ == side::called) add_own(greeting_);
    const auto differs = [&](std::size_t at) { return theirs[at] != greeting_[at]; };
    if (differs(magic.size())) return refuse(absence::another_version);
    if (differs(magic.size() + 1)) return refuse(absence::another_secret);

    used_ = greeting_bytes;
    greetings_ = side_ == side::caller ? greeting_ + theirs : theirs + greeting_;
    // An empty frame shows the caller whether the secrets are the same.
    if (side_ == side::called && *signer_) send(std::make_shared<const std::string>());
    for (const auto& body : std::exchange(early_, {})) send(body);
    return true;
  }

  std::size_t frame_limit() const {
    if (!proven_) return first_frame_bytes;
    constexpr std::size_t overhead = 4 * limits::meeting_members;
    return overhead + (side_ == side::caller ? limits::shared_bytes : limits::gathered_bytes);
  }

  std::optional<std::string_view> read_frame() {
    const std::string_view rest = std::string_view{received_}.substr(used_);
    if (fault_ || rest.size() < 4) return std::nullopt;
    std::size_t size = 0;
    for (const char byte : rest.substr(0, 4)) size = size << 8U | static_cast<unsigned char>(byte);
    if (size > frame_limit()) refuse(absence::not_roster);
    if (fault_ || rest.size() < 4 + size + tag_bytes_) return std::nullopt;

    const std::string_view body = rest.substr(4, size);
    const side from = side_ == side::caller ? side::called : side::caller;
    if (*signer_ &&
        !signer_->verify(signed_text(from, read_, body), rest.substr(4 + size, tag_bytes_))) {
      refuse(absence::another_secret);
      return std::nullopt;
    }
    ++read_;
    used_ += 4 + size + tag_bytes_;
    return body;
  }

  const any_signer* signer_;
  side side_;
  std::size_t tag_bytes_;
  std::string greeting_;
  std::string greetings_;  // The caller's, then the other's; empty until both are known.
  std::optional<absence> fault_;
  bool proven_ = false;

  std::vector<std::shared_ptr<const std::string>> early_;  // Waiting for the other's nonce.
  std::vector<piece> unsent_;
  std::size_t written_ = 0;
  std::uint64_t sent_ = 0;

  std::string received_;
  std::size_t used_ = 0;
  std::uint64_t read_ = 0;
};

}  // namespace roster::detail::protocol
