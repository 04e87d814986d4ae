#pragma once

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/detail/hash.hpp>
#include <roster/detail/text.hpp>
#include <roster/fingerprint.hpp>
#include <roster/os/detail/descriptor.hpp>
#include <roster/os/read_file.hpp>

// An agent listens on a Unix socket in the abstract namespace, which leaves no file behind. Its
// name is `roster/agent/RUN/JOB/RANDOM/LABEL`, so a client can choose without waiting for any
// agent, and nobody can take the name first.
namespace roster::detail {

/// An agent's socket, as its name describes it.
struct control_socket_name {
  std::string whole;
  std::string run;    // A digest of the run id.
  std::string job;    // Equal for agents that are known to be of one job.
  std::string label;  // The beginning of the run id, for messages.
};

inline std::string digest_of_run_id(std::string_view run_id) {
  hash digest;
  digest.add_text(run_id);
  return hexadecimal(digest.value());
}

inline std::string name_for_control_socket(std::string_view run_id, std::uint64_t job,
                                           std::uint64_t random) {
  std::string label{run_id.substr(0, 40)};
  const auto is_odd = [](char c) { return !made_of({&c, 1}, "._-:"); };
  std::replace_if(label.begin(), label.end(), is_odd, '?');
  return cat("roster/agent/", digest_of_run_id(run_id), "/", hexadecimal(job), "/",
             hexadecimal(random), "/", label);
}

/// The agents' sockets in this network namespace, whoever owns them.
inline result<std::vector<control_socket_name>> list_control_sockets(const context& ctx) {
  const auto table = os::read_file("/proc/net/unix", ctx);
  if (!table) return table.error();
  std::set<std::string_view> seen;
  std::vector<control_socket_name> names;
  for (std::string_view rest = *table; !rest.empty();) {
    const std::string_view line = take_field(rest, "\n");
    std::string_view name = line.substr(line.rfind(' ') + 1);
    if (!consume(name, "@")) continue;
    control_socket_name found{std::string{name}, "", "", ""};
    if (!consume(name, "roster/agent/") || !made_of(name, "._-:?/") || !seen.insert(name).second)
      continue;
    found.run = take_field(name, "/");
    found.job = take_field(name, "/");
    take_field(name, "/");
    found.label = name;
    names.push_back(std::move(found));
  }
  return names;
}

/// A socket that never blocks, on which `call` has succeeded with the name. It is `bind` or
/// `connect`.
template <class Call>
descriptor open_control_socket(std::string_view name, Call call) {
  sockaddr_un where{};
  where.sun_family = AF_UNIX;
  const std::size_t size = name.copy(&where.sun_path[1], sizeof where.sun_path - 1);
  const auto length = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + size);
  descriptor socket{::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
  if (socket && call(socket.get(), reinterpret_cast<const sockaddr*>(&where), length) == 0)
    return socket;
  return descriptor{};
}

/// The process at the other end, as the kernel vouches for it.
inline std::optional<ucred> peer_of(const descriptor& socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return std::nullopt;
  return peer;
}

/// Adds what has come to `bytes`. Returns whether more may come.
inline bool receive_some(const descriptor& socket, std::string& bytes) {
  char block[16384];
  const auto count = ::recv(socket.get(), block, sizeof block, 0);
  if (count > 0) bytes.append(block, static_cast<std::size_t>(count));
  return count > 0 || (count < 0 && (errno == EAGAIN || errno == EINTR));
}

/// Takes what can be sent at once off `bytes`.
inline void send_some(const descriptor& socket, std::string& bytes) {
  const auto count = ::send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  if (count > 0) bytes.erase(0, static_cast<std::size_t>(count));
}

}  // namespace roster::detail
