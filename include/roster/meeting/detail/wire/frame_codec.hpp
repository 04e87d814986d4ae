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

#include <roster/meeting/detail/wire/messages.hpp>
#include <roster/meeting/signer.hpp>

namespace roster::detail::protocol {

/// A message that is encoded once, for any number of connections.
struct frame_body {
  /// Signing takes as long as the body is, so a long one is signed here, and not for each frame.
  static constexpr std::size_t longest_short = 4096;

  frame_body(std::string encoded, const any_signer& signer) : bytes{std::move(encoded)} {
    if (signer && bytes.size() > longest_short) tag = signer.sign(signed_text(bytes));
  }

  // No frame's own text begins like this.
  static std::string signed_text(std::string_view body) { return std::string{"b"}.append(body); }

  std::string bytes;
  std::string tag;
};

using shared_body = std::shared_ptr<const frame_body>;

/// The frames of one connection, apart from its socket.
///
/// Each side begins with a greeting, which has the same form in every version: the magic, the
/// version, whether it signs, and a nonce. A frame is four bytes of length, a message, and with a
/// signer a tag. The tag covers both greetings, the direction and the frame's number, so a frame
/// counts only once and only where it was sent. A long message is followed by a tag of its own, and
/// the frame's tag covers that in its place.
class frame_codec {
 public:
  enum class side : char { caller = 'c', called = 'd' };

  static constexpr std::string_view magic = "roster\r\n";
  /// Version 2 of the wire; lower bytes are forms of version 1. New fields and messages keep it.
  static constexpr char version = 3;
  static constexpr std::size_t nonce_bytes = 16;
  static constexpr std::size_t greeting_bytes = magic.size() + 2 + nonce_bytes;
  /// The most that an unknown caller can make a member hold in memory.
  static constexpr std::size_t first_frame_bytes = std::size_t{64} << 10U;

  /// `signer` must outlive this.
  frame_codec(side own, const any_signer& signer, std::string_view nonce)
      : signer_{&signer}, side_{own}, tag_bytes_{signer ? signer.sign({}).size() : 0} {
    greeting_.append(magic).append({version, signer ? '\1' : '\0'});
    greeting_.append(nonce);
    if (own == side::caller) add_own(greeting_);
  }

  /// Queues an encoded message.
  void send(const shared_body& body) {
    if (greetings_.empty()) return early_.push_back(body);
    const std::size_t size = body->bytes.size();
    const bool is_long = size > frame_body::longest_short;
    add_own(big_endian(size, 4));
    // A list or a gather is the same for all, and a leader must not hold a copy for each.
    if (is_long) unsent_.push_back({body, {}});
    const std::string& covered = is_long ? body->tag : body->bytes;
    if (!covered.empty()) add_own(covered);
    if (*signer_) add_own(signer_->sign(signed_text(side_, sent_++, size, covered)));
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
      if (!said) fault_ = refusal_reason::not_roster;
      proven_ = proven_ || said.has_value();
      return said;
    }
    received_.erase(0, std::exchange(used_, 0));
    if (received_.empty()) received_.shrink_to_fit();
    return std::nullopt;
  }

  /// Why nothing more can be read.
  std::optional<refusal_reason> fault() const { return fault_; }

  /// Whether the other side has greeted.
  bool greeted() const { return !greetings_.empty(); }

  /// Whether it has sent a valid message.
  bool proven() const { return proven_; }

 private:
  struct piece {
    shared_body shared;
    std::string own;

    std::string_view bytes() const { return shared ? shared->bytes : own; }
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

  std::string signed_text(side from, std::uint64_t number, std::size_t size,
                          std::string_view covered) const {
    std::string text = greetings_ + static_cast<char>(from) + big_endian(number, 8);
    return text.append(big_endian(size, 4)).append(covered);
  }

  bool refuse(refusal_reason why) {
    fault_ = why;
    return false;
  }

  bool read_greeting() {
    if (fault_) return false;
    const std::string theirs = received_.substr(0, greeting_bytes);
    if (!starts_with(magic, theirs.substr(0, magic.size())))
      return refuse(refusal_reason::not_roster);
    if (theirs.size() < greeting_bytes) return false;
    // Answered even if it does not fit, so that the caller can say why.
    if (side_ == side::called) add_own(greeting_);
    const auto differs = [&](std::size_t at) { return theirs[at] != greeting_[at]; };
    if (differs(magic.size())) return refuse(refusal_reason::another_version);
    if (differs(magic.size() + 1)) return refuse(refusal_reason::another_secret);

    used_ = greeting_bytes;
    greetings_ = side_ == side::caller ? greeting_ + theirs : theirs + greeting_;
    // An empty frame shows the caller whether the secrets are the same.
    if (side_ == side::called && *signer_) send(std::make_shared<frame_body>("", *signer_));
    for (const auto& body : std::exchange(early_, {})) send(body);
    return true;
  }

  std::size_t frame_limit() const {
    if (!proven_) return first_frame_bytes;
    // A member may have to send its last two lists, and a leader a gather with its sizes.
    return limits::gathered_bytes + 8 * limits::meeting_members;
  }

  std::optional<std::string_view> read_frame() {
    const std::string_view rest = std::string_view{received_}.substr(used_);
    if (fault_ || rest.size() < 4) return std::nullopt;
    std::size_t size = 0;
    for (const char byte : rest.substr(0, 4)) size = size << 8U | static_cast<unsigned char>(byte);
    if (size > frame_limit()) refuse(refusal_reason::not_roster);
    const std::size_t tags = (size > frame_body::longest_short ? 2 : 1) * tag_bytes_;
    if (fault_ || rest.size() < 4 + size + tags) return std::nullopt;

    const std::string_view body = rest.substr(4, size);
    if (*signer_ && !is_signed(body, rest.substr(4 + size, tags))) {
      refuse(refusal_reason::another_secret);
      return std::nullopt;
    }
    ++read_;
    used_ += 4 + size + tags;
    return body;
  }

  bool is_signed(std::string_view body, std::string_view tags) const {
    std::string_view covered = body;
    if (body.size() > frame_body::longest_short) {
      covered = tags.substr(0, tag_bytes_);
      tags.remove_prefix(tag_bytes_);
      if (!signer_->verify(frame_body::signed_text(body), covered)) return false;
    }
    const side from = side_ == side::caller ? side::called : side::caller;
    return signer_->verify(signed_text(from, read_, body.size(), covered), tags);
  }

  const any_signer* signer_;
  side side_;
  std::size_t tag_bytes_;
  std::string greeting_;
  std::string greetings_;  // The caller's, then the other's; empty until both are known.
  std::optional<refusal_reason> fault_;
  bool proven_ = false;

  std::vector<shared_body> early_;  // Waiting for the other's nonce.
  std::vector<piece> unsent_;
  std::size_t written_ = 0;
  std::uint64_t sent_ = 0;

  std::string received_;
  std::size_t used_ = 0;
  std::uint64_t read_ = 0;
};

}  // namespace roster::detail::protocol
