#pragma once

#include <utility>

#include <roster/meeting/detail/io/group_member.hpp>
#include <roster/meeting/detail/source_reader.hpp>
#include <roster/meeting/meet_options.hpp>
#include <roster/meeting/membership_type.hpp>

namespace roster {
inline namespace ROSTER_DETAIL_MODE {

/// Makes this process a member of a job that meets again whenever members go or come. It opens the
/// meeting's port and returns; `next_round` waits for the others.
///
/// The membership reads `source` on a thread of its own, which may call the context's variable
/// lookup and log at any time. It takes over a resolver that is moved in. Any other must outlive
/// it.
template <class Resolver, class = detail::protocol::if_resolver<Resolver>>
result<membership> join(Resolver&& source, const meet_options& options = {},
                        const context& ctx = {}) {
  return detail::protocol::join_by(detail::protocol::reader_of(std::forward<Resolver>(source)),
                                   options, ctx);
}

}  // namespace ROSTER_DETAIL_MODE
}  // namespace roster
