#pragma once

#include <memory>
#include <utility>

#include <roster/detail/metered.hpp>
#include <roster/meeting/meet_options.hpp>
#include <roster/meeting/meeting.hpp>
#include <roster/resolver.hpp>

namespace roster {
namespace detail::protocol {
inline namespace ROSTER_DETAIL_MODE {

inline result<meeting> meet_by(const source_reader& read, bool metered, const meet_options& options,
                               const context& given) {
  const context ctx = given.with_default_timeout(default_wait_timeout);
  if (auto go = ctx.may_continue(); !go) return go.error();
  auto own = rules_of(options, metered, time_left(clock::now(), ctx.deadline()), ctx);
  if (!own) return own.error();
  const auto claim = claim_of(options, ctx);
  if (!claim) return claim.error();
  own->claim = *claim;

  auto opened = session::open(*own, options.listen_address, options.signer);
  if (!opened) return opened.error();
  auto attended = std::make_unique<attendance>(*own, options, std::move(*opened));
  const auto list = attended->meet(read, options, ctx);
  if (!list) return list.error();
  auto agreed = cluster_of(**list, attended->self());
  if (!agreed) return agreed.error();
  return meeting_access::make(std::move(attended), **list, std::move(*agreed), given);
}

template <class Resolver>
result<meeting> meet_over(Resolver& source, const meet_options& options, const context& ctx) {
  return meet_by([&source](const context& own) { return source.resolve(own); },
                 is_metered(source.policy()), options, ctx);
}

}  // namespace ROSTER_DETAIL_MODE
}  // namespace detail::protocol

inline namespace ROSTER_DETAIL_MODE {

/// Waits until the members that the source lists have come, and all have accepted one list. The
/// source is read only on the calling thread. It ends at the context's deadline, or else after
/// `default_wait_timeout`, saying who is missing and why.
///@{
template <class Policy>
result<meeting> meet(resolver<Policy>& source, const meet_options& options = {},
                     const context& ctx = {}) {
  return detail::protocol::meet_over(source, options, ctx);
}
template <class Policy>
result<meeting> meet(const resolver<Policy>& source, const meet_options& options = {},
                     const context& ctx = {}) {
  return detail::protocol::meet_over(source, options, ctx);
}
template <class Policy>
result<meeting> meet(resolver<Policy>&& source, const meet_options& options = {},
                     const context& ctx = {}) {
  return detail::protocol::meet_over(source, options, ctx);
}
///@}

}  // namespace ROSTER_DETAIL_MODE
}  // namespace roster
