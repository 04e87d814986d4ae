#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include <roster/detail/pause.hpp>
#include <roster/net/http.hpp>

namespace roster::detail {

template <class T, class = void>
inline constexpr bool makes_another = false;

template <class T>
inline constexpr bool makes_another<
    T, std::enable_if_t<std::is_same_v<decltype(std::declval<const T&>().another()), T>>> = true;

}  // namespace roster::detail

namespace roster::net {

/// Receives the outcome of one request, exactly once. Any HTTP status is a success here.
using reply_handler = std::function<void(result<response>)>;

/// Whether `T` sends one request at a time: `result<response> send(const request&, const
/// context&)`.
template <class T, class = void>
inline constexpr bool is_blocking_transport_v = false;

template <class T>
inline constexpr bool is_blocking_transport_v<
    T, std::void_t<decltype(result<response>{std::declval<T&>().send(
           std::declval<const request&>(), std::declval<const context&>())})>> = true;

/// Whether `T` can have several requests in flight: `void start(request, const context&,
/// reply_handler)` begins one, and `void poll(clock::time_point)` works until it has called a
/// handler or that time has come.
template <class T, class = void>
inline constexpr bool is_overlapping_transport_v = false;

template <class T>
inline constexpr bool is_overlapping_transport_v<
    T, std::void_t<decltype(std::declval<T&>().start(request{}, context{}, reply_handler{})),
                   decltype(std::declval<T&>().poll(clock::time_point{}))>> = true;

/// Holds a transport of either kind, so that protocol code is compiled once. Copies share it.
class any_transport {
 public:
  /// Takes over `transport`.
  template <class Transport, std::enable_if_t<!std::is_same_v<Transport, any_transport>, int> = 0>
  explicit any_transport(Transport transport) {
    static_assert(is_overlapping_transport_v<Transport> || is_blocking_transport_v<Transport>,
                  "a roster transport needs result<net::response> send(const net::request&, const "
                  "context&), or start() and poll()");
    const auto held = std::make_shared<Transport>(std::move(transport));
    if constexpr (is_overlapping_transport_v<Transport>) {
      start_ = [held](request sent, const context& ctx, reply_handler done) {
        held->start(std::move(sent), ctx, std::move(done));
      };
      poll_ = [held](clock::time_point until) { held->poll(until); };
    } else {
      start_ = [held](const request& sent, const context& ctx, const reply_handler& done) {
        done(held->send(sent, ctx));
      };
      poll_ = [](clock::time_point until) { detail::pause_until(context{}, until); };
    }
    if constexpr (detail::makes_another<Transport>) {
      another_ = [held] { return any_transport{held->another()}; };
    }
  }

  /// A transport for another thread, if the one held has `Transport another() const`.
  std::optional<any_transport> another() const {
    if (!another_) return std::nullopt;
    return another_();
  }

  /// Begins a request, which must end by the context's deadline or on its cancellation.
  void start(request sent, const context& ctx, reply_handler done) const {
    start_(std::move(sent), ctx, std::move(done));
  }

  /// Works until a handler has been called or `until` has come.
  void poll(clock::time_point until) const { poll_(until); }

 private:
  std::function<void(request, const context&, reply_handler)> start_;
  std::function<void(clock::time_point)> poll_;
  std::function<any_transport()> another_;
};

}  // namespace roster::net
