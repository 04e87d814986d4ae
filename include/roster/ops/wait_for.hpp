#pragma once

#include <cstddef>
#include <type_traits>

#include <roster/ops/detail/waiter.hpp>
#include <roster/ops/wait_options.hpp>
#include <roster/resolver.hpp>

namespace roster {
inline namespace ROSTER_DETAIL_MODE {

/// Polls until every quorum is met, and returns that snapshot. It goes on through retryable errors,
/// and ends at the context's deadline, or else after `default_wait_timeout`, saying who is missing.
///@{
template <class Policy>
result<resolution> wait_for(resolver<Policy>& source, const wait_options& options,
                            const context& ctx = {}) {
  return detail::waiter{options, ctx}.run(source.policy());
}
template <class Policy>
result<resolution> wait_for(const resolver<Policy>& source, const wait_options& options,
                            const context& ctx = {}) {
  return detail::waiter{options, ctx}.run(source.policy());
}
template <class Policy>
result<resolution> wait_for(resolver<Policy>&& source, const wait_options& options,
                            const context& ctx = {}) {
  return detail::waiter{options, ctx}.run(source.policy());
}
///@}

/// Waits until the cluster has exactly `size` tasks.
///@{
template <class Policy, class Size, std::enable_if_t<std::is_integral_v<Size>, int> = 0>
result<resolution> wait_for(resolver<Policy>& source, Size size, const context& ctx = {}) {
  return wait_for(source, wait_options{{quorum::exactly(static_cast<std::size_t>(size))}}, ctx);
}
template <class Policy, class Size, std::enable_if_t<std::is_integral_v<Size>, int> = 0>
result<resolution> wait_for(const resolver<Policy>& source, Size size, const context& ctx = {}) {
  return wait_for(source, wait_options{{quorum::exactly(static_cast<std::size_t>(size))}}, ctx);
}
template <class Policy, class Size, std::enable_if_t<std::is_integral_v<Size>, int> = 0>
result<resolution> wait_for(resolver<Policy>&& source, Size size, const context& ctx = {}) {
  return wait_for(source, wait_options{{quorum::exactly(static_cast<std::size_t>(size))}}, ctx);
}
///@}

}  // namespace ROSTER_DETAIL_MODE
}  // namespace roster
