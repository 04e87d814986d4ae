#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <roster/detail/callback.hpp>

namespace roster {

/// Holds a signer: what proves that a meeting's frames come from those who know its secret. That is
/// any type with `std::string sign(std::string_view bytes) const`, whose tags all have one size,
/// and `bool verify(std::string_view bytes, std::string_view tag) const`. Neither may throw, and
/// both are called on the meeting's own thread. `hmac_signer` is one. Copies share the signer.
class any_signer {
 public:
  /// No signer: frames are not authenticated.
  any_signer() = default;

  /// Takes over `signer`.
  template <class Signer, std::enable_if_t<!std::is_same_v<Signer, any_signer>, int> = 0,
            class = decltype(&Signer::verify)>
  any_signer(Signer signer) {
    const auto held = std::make_shared<const Signer>(std::move(signer));
    sign_.assign([held](std::string_view bytes) { return held->sign(bytes); });
    verify_.assign(
        [held](std::string_view bytes, std::string_view tag) { return held->verify(bytes, tag); });
  }

  /// Whether there is a signer.
  explicit operator bool() const noexcept { return static_cast<bool>(sign_); }

  /// The tag of `bytes`. There must be a signer.
  std::string sign(std::string_view bytes) const { return sign_(bytes); }

  /// Whether `tag` is that of `bytes`. There must be a signer.
  bool verify(std::string_view bytes, std::string_view tag) const { return verify_(bytes, tag); }

 private:
  detail::callback<std::string(std::string_view)> sign_;
  detail::callback<bool(std::string_view, std::string_view)> verify_;
};

}  // namespace roster
