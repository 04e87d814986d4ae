#pragma once

// Include this in exactly one source file of a program, with any other `_src.hpp` that it uses.

#include <string>

#include <roster/compiled/meeting.hpp>
#include <roster/format/hosts.hpp>
#include <roster/meeting/meet.hpp>
#include <roster/meeting/membership.hpp>
#include <roster/source/file.hpp>

namespace roster {

// NOLINTBEGIN(misc-definitions-in-headers)
result<meeting> detail::compiled_meet(const protocol::source_reader& source,
                                      const meet_options& options, const context& ctx) {
  return protocol::meet_by(source, options, {}, ctx);
}

result<membership> detail::compiled_join(const protocol::source_reader& source,
                                         const meet_options& options, const context& ctx) {
  return protocol::join_by(source, options, ctx);
}

any_policy compiled::hosts_file(const std::string& path, const read_options& options) {
  return file<format::hosts>{path, options};
}
// NOLINTEND(misc-definitions-in-headers)

}  // namespace roster
