#pragma once

#include <string>
#include <utility>

#include <roster/format/read_options.hpp>
#include <roster/meeting/detail/source_reader.hpp>
#include <roster/meeting/meet_options.hpp>
#include <roster/meeting/meeting.hpp>
#include <roster/meeting/membership_type.hpp>
#include <roster/source/any_policy.hpp>

// `meet` and `join`, without their code. To define what this header declares, include
// <roster/compiled/meeting_src.hpp> in one source file of your program. Both are in the core tier.
namespace roster {
namespace detail {

result<meeting> compiled_meet(const protocol::source_reader& source, const meet_options& options,
                              const context& ctx);
result<membership> compiled_join(const protocol::source_reader& source, const meet_options& options,
                                 const context& ctx);

}  // namespace detail

namespace compiled {

/// A `roster::file<roster::format::hosts>`.
any_policy hosts_file(const std::string& path, const read_options& options = {});

inline namespace ROSTER_DETAIL_MODE {

/// The same as `roster::meet`.
template <class Resolver, class = detail::protocol::if_resolver<Resolver>>
result<meeting> meet(Resolver&& source, const meet_options& options = {}, const context& ctx = {}) {
  return detail::compiled_meet(detail::protocol::reader_of(source), options, ctx);
}

/// The same as `roster::join`.
template <class Resolver, class = detail::protocol::if_resolver<Resolver>>
result<membership> join(Resolver&& source, const meet_options& options = {},
                        const context& ctx = {}) {
  return detail::compiled_join(detail::protocol::reader_of(std::forward<Resolver>(source)), options,
                               ctx);
}

}  // namespace ROSTER_DETAIL_MODE
}  // namespace compiled
}  // namespace roster
