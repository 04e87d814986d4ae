#pragma once

#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include <roster/aws/client_options.hpp>
#include <roster/net/transport.hpp>

namespace roster::aws {

/// An access key, and where it came from.
struct credentials {
  std::string access_key_id;      ///< Names the key.
  std::string secret_access_key;  ///< The secret, which signs and is never sent.
  std::string session_token{};    ///< Empty unless the key is temporary.
  /// When it stops working; the clock's maximum if unknown.
  clock::time_point expiry = clock::time_point::max();
  /// Where it came from, in words.
  std::string origin{};
};

/// What a credential source may use to get a key.
struct credentials_request {
  std::string region;            ///< The region of the API to be called.
  net::any_transport transport;  ///< The client's own.
  client_options options{};      ///< The client's own.
};

/// Whether `T` has `result<credentials> fetch(const credentials_request&, const context&)`. A
/// source need not cache: its client does.
template <class T, class = void>
inline constexpr bool is_credential_source_v = false;

template <class T>
inline constexpr bool is_credential_source_v<
    T, std::void_t<decltype(result<credentials>{std::declval<T&>().fetch(
           std::declval<const credentials_request&>(), std::declval<const context&>())})>> = true;

/// Holds any credential source. Copies share it.
class any_credentials {
 public:
  /// Takes over `source`.
  template <class Source, std::enable_if_t<!std::is_same_v<Source, any_credentials>, int> = 0>
  explicit any_credentials(Source source) {
    static_assert(is_credential_source_v<Source>,
                  "a roster credential source needs result<aws::credentials> fetch(const "
                  "aws::credentials_request&, const context&)");
    fetch_ = [held = std::make_shared<Source>(std::move(source))](
                 const credentials_request& wanted, const context& ctx) -> result<credentials> {
      return held->fetch(wanted, ctx);
    };
  }

  /// A key that works now.
  result<credentials> fetch(const credentials_request& wanted, const context& ctx) const {
    return fetch_(wanted, ctx);
  }

 private:
  std::function<result<credentials>(const credentials_request&, const context&)> fetch_;
};

/// The credential source for a key that the program already has.
struct fixed_credentials {
  std::string access_key_id;      ///< Names the key.
  std::string secret_access_key;  ///< The secret.
  std::string session_token{};    ///< Empty unless the key is temporary.

  /// That key.
  result<credentials> fetch(const credentials_request& /*wanted*/, const context& /*ctx*/) const {
    return credentials{access_key_id, secret_access_key, session_token, clock::time_point::max(),
                       "a key given by the program"};
  }
};

}  // namespace roster::aws
