#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <roster/context.hpp>
#include <roster/detail/callback.hpp>
#include <roster/detail/exception_mode.hpp>

namespace roster {

/// What a process asks for when it wants a lease.
struct lease_claim {
  /// A name that is unique to the claiming process.
  std::string holder{};
  /// The lowest round number that is acceptable.
  std::uint64_t round = 0;
  /// For how long nobody else may have the lease, from the start of the last `acquire` or `renew`
  /// that succeeded.
  clock::duration lifetime{};
  /// A holder that is known to have stopped using the lease. If the lease is stored with this
  /// holder and `ended_round`, it is taken over at once.
  std::string ended_holder{};
  /// That round.
  std::uint64_t ended_round = 0;
};

/// Whether `T` is a lease policy: it has `acquire`, `renew` and `release`, as `any_lease` describes
/// them. It may also have `name`, and both `record_success` and `find_success`.
template <class T, class = void>
inline constexpr bool is_lease_v = false;

template <class T>
inline constexpr bool is_lease_v<
    T, std::void_t<decltype(result<std::uint64_t>{std::declval<T&>().acquire(
                       std::declval<const lease_claim&>(), std::declval<const context&>())}),
                   decltype(result<void>{std::declval<T&>().renew(std::declval<const context&>())}),
                   decltype(result<void>{
                       std::declval<T&>().release(std::declval<const context&>())})>> = true;

namespace detail {

template <class T, class = void>
inline constexpr bool lease_has_name_v = false;

template <class T>
inline constexpr bool lease_has_name_v<
    T, std::enable_if_t<
           std::is_convertible_v<decltype(std::declval<const T&>().name()), std::string>>> = true;

template <class T, class = void>
inline constexpr bool lease_records_success_v = false;

template <class T>
inline constexpr bool
    lease_records_success_v<T, std::void_t<decltype(std::declval<T&>().record_success(
                                   std::string_view{}, std::declval<const context&>()))>> = true;

}  // namespace detail

/// Holds any lease policy, or none. Copies share the policy, and one thread may use it at a time.
/// Each call blocks, until the context's deadline at the latest. The round that is stored with a
/// lease never goes back, and is never given twice.
class any_lease {
 public:
  /// No lease. Its calls fail with `errc::absent`.
  any_lease() = default;

  /// Takes over `lease`.
  template <class Lease,
            std::enable_if_t<is_lease_v<Lease> && !std::is_same_v<Lease, any_lease>, int> = 0>
  ROSTER_DETAIL_PER_MODE any_lease(Lease lease) {
    const auto held = std::make_shared<Lease>(std::move(lease));
    acquire_.assign(
        [held](const lease_claim& claim, const context& ctx) { return held->acquire(claim, ctx); });
    renew_.assign([held](const context& ctx) { return held->renew(ctx); });
    release_.assign([held](const context& ctx) { return held->release(ctx); });
    if constexpr (detail::lease_has_name_v<Lease>) name_ = std::as_const(*held).name();
    if constexpr (detail::lease_records_success_v<Lease>) {
      record_success_.assign([held](std::string_view job, const context& ctx) {
        return held->record_success(job, ctx);
      });
      find_success_.assign([held](std::string_view job, const context& ctx) {
        return held->find_success(job, ctx);
      });
    }
  }

  /// Whether there is a policy.
  explicit operator bool() const noexcept { return static_cast<bool>(acquire_); }

  /// Takes the lease if it is free, expired, this holder's, or held for the round that the claim
  /// says has ended. In the same step it stores a new round and returns it: the claim's, or the
  /// stored one plus 1 if that is higher. It does not wait for another holder, but fails with
  /// `errc::not_ready`.
  ROSTER_DETAIL_PER_MODE result<std::uint64_t> acquire(const lease_claim& claim,
                                                       const context& ctx) const {
    if (!acquire_) return none();
    return acquire_(claim, ctx);
  }

  /// Starts the lifetime again. It fails with `errc::conflict` if the lease is no longer this
  /// holder's, at the round that `acquire` returned.
  ROSTER_DETAIL_PER_MODE result<void> renew(const context& ctx) const {
    return renew_ ? renew_(ctx) : none();
  }

  /// Frees the lease if it is still this holder's. The round stays stored.
  ROSTER_DETAIL_PER_MODE result<void> release(const context& ctx) const {
    return release_ ? release_(ctx) : none();
  }

  /// Stores that `job`, which is 16 hexadecimal digits, has succeeded. The record outlasts the
  /// lease's holders. A policy without this call records nothing.
  ROSTER_DETAIL_PER_MODE result<void> record_success(std::string_view job,
                                                     const context& ctx) const {
    if (!acquire_) return none();
    return record_success_ ? record_success_(job, ctx) : result<void>{};
  }

  /// When the success of `job` was first recorded, such as `2031-05-06T07:08:09Z`; or nothing.
  ROSTER_DETAIL_PER_MODE result<std::optional<std::string>> find_success(std::string_view job,
                                                                         const context& ctx) const {
    if (!acquire_) return none();
    if (!find_success_) return std::optional<std::string>{};
    return find_success_(job, ctx);
  }

  /// Equal on all hosts that name the same lease, however they reach it; empty if the policy has no
  /// such call. Any thread may call it.
  const std::string& name() const noexcept { return name_; }

 private:
  static error none() { return {errc::absent, "this any_lease holds no lease policy"}; }

  detail::callback<result<std::uint64_t>(const lease_claim&, const context&)> acquire_;
  detail::callback<result<void>(const context&)> renew_;
  detail::callback<result<void>(const context&)> release_;
  detail::callback<result<void>(std::string_view, const context&)> record_success_;
  detail::callback<result<std::optional<std::string>>(std::string_view, const context&)>
      find_success_;
  std::string name_;
};

}  // namespace roster
