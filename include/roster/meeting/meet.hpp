#pragma once

#include <memory>
#include <utility>

#include <roster/detail/metered.hpp>
#include <roster/meeting/detail/meeting_terms.hpp>
#include <roster/meeting/meet_options.hpp>
#include <roster/meeting/meeting.hpp>
#include <roster/resolver.hpp>

namespace roster {
namespace detail::protocol {
inline namespace ROSTER_DETAIL_MODE {

inline result<meeting> meet_by(const source_reader& read, bool metered, const meet_options& options,
                               const meeting_terms& terms, const context& given) {
  const context ctx = given.with_default_timeout(default_wait_timeout);
  if (auto go = ctx.may_continue(); !go) return go.error();
  const auto own = config_of_meeting(options, terms, metered, ctx);
  if (!own) return own.error();
  auto client = std::make_unique<blocking_client>(*own, options);
  const auto round = client->meet(read, options, ctx);
  if (!round) return round.error();
  if (round->is_readmitted) {
    ctx.log(log_level::warning,
            cat("this member has taken its place back in a job that is running; if it is meant to ",
                "start a new one, give that its own ", option_name{"meet_options::run_id"}));
  }
  auto agreed = cluster_of(*round->list, round->own);
  if (!agreed) return agreed.error();
  return meeting_access::make(std::move(client), *round, std::move(*agreed), given);
}

template <class Resolver>
result<meeting> meet_over(Resolver& source, const meet_options& options, const context& ctx,
                          const meeting_terms& terms = {}) {
  return meet_by([&source](const context& own) { return source.resolve(own); },
                 is_metered(source.policy()), options, terms, ctx);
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
