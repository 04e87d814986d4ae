#pragma once

#include <cstddef>

/// The sizes past which input is refused with `errc::limit_exceeded`.
namespace roster::limits {

/// Bytes in a cluster file or document.
inline constexpr std::size_t document_bytes = std::size_t{128} << 20U;

/// Tasks in one document or source.
inline constexpr std::size_t tasks = 2'000'000;

/// Jobs in one document.
inline constexpr std::size_t jobs = 100'000;

/// Nodes in one of Slurm's lists, or in one name with ranges such as `node[01-04]`.
inline constexpr std::size_t slurm_nodes = 262'144;

/// Bytes in one row of a table of hosts.
inline constexpr std::size_t row_bytes = std::size_t{64} << 10U;

/// Levels of nesting in JSON, and of unknown groups in protobuf bytes.
inline constexpr std::size_t nesting = 100;

/// Bytes in one HTTP reply, unless the request sets another limit.
inline constexpr std::size_t reply_bytes = std::size_t{32} << 20U;

/// Pages in one listing.
inline constexpr std::size_t pages = 2'000;

/// Members in one meeting.
inline constexpr std::size_t meeting_members = 65'536;

/// Members of meetings on one host. Each takes a port, from the meeting's own up.
inline constexpr std::size_t members_per_host = 256;

/// Bytes that one member gives to a `broadcast` or an `all_gather`.
inline constexpr std::size_t shared_bytes = std::size_t{1} << 20U;

/// Bytes that all members together give to one `all_gather`.
inline constexpr std::size_t gathered_bytes = std::size_t{16} << 20U;

}  // namespace roster::limits
