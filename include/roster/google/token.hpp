#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <roster/net/retry_policy.hpp>
#include <roster/net/transport.hpp>

namespace roster::google {

/// OAuth scopes.
namespace scopes {
/// Reading Compute Engine resources.
inline constexpr std::string_view compute_read_only =
    "https://www.googleapis.com/auth/compute.readonly";
/// Reading and writing them.
inline constexpr std::string_view compute = "https://www.googleapis.com/auth/compute";
/// Every Google Cloud API.
inline constexpr std::string_view cloud_platform = "https://www.googleapis.com/auth/cloud-platform";
}  // namespace scopes

/// A bearer token, and what its credential says of itself.
struct access_token {
  /// The secret.
  std::string value;
  /// When it stops working; the clock's maximum if unknown.
  clock::time_point expiry = clock::time_point::max();
  /// Where it came from, in words.
  std::string origin{};
  /// The service account's address, if known.
  std::string account{};
  /// The credential's own project, if it has one.
  std::string project{};
  /// The project to charge quota to, if any.
  std::string quota_project{};
  /// Such as `googleapis.com`; empty if the credential does not say.
  std::string universe_domain{};
  /// Whether it is known to be a person's, and not a service account's.
  bool of_user = false;
};

/// What a token source is asked for, and what it may use to get it.
struct token_request {
  std::string scope;                               ///< One of `scopes`.
  net::any_transport transport;                    ///< The client's own.
  net::retry_policy retry{};                       ///< The client's own.
  std::shared_ptr<const net::tls_settings> tls{};  ///< The client's own.
};

/// Whether `T` has `result<access_token> fetch(const token_request&, const context&)`. A source
/// need not cache: its client does.
template <class T, class = void>
inline constexpr bool is_token_source_v = false;

template <class T>
inline constexpr bool is_token_source_v<
    T, std::void_t<decltype(result<access_token>{std::declval<T&>().fetch(
           std::declval<const token_request&>(), std::declval<const context&>())})>> = true;

/// Holds any token source. Copies share it.
class any_tokens {
 public:
  /// Takes over `source`.
  template <class Source, std::enable_if_t<!std::is_same_v<Source, any_tokens>, int> = 0>
  explicit any_tokens(Source source) {
    static_assert(is_token_source_v<Source>,
                  "a roster token source needs result<google::access_token> fetch(const "
                  "google::token_request&, const context&)");
    fetch_ = [held = std::make_shared<Source>(std::move(source))](
                 const token_request& wanted, const context& ctx) -> result<access_token> {
      return held->fetch(wanted, ctx);
    };
  }

  /// A new token.
  result<access_token> fetch(const token_request& wanted, const context& ctx) const {
    return fetch_(wanted, ctx);
  }

 private:
  std::function<result<access_token>(const token_request&, const context&)> fetch_;
};

/// The token source for a token that the program already has.
struct fixed_token {
  std::string value;  ///< The secret.

  /// That token.
  result<access_token> fetch(const token_request& /*wanted*/, const context& /*ctx*/) const {
    return access_token{value, clock::time_point::max(), "a token given by the program"};
  }
};

}  // namespace roster::google
