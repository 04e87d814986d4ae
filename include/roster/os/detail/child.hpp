#pragma once

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/context.hpp>
#include <roster/detail/text.hpp>
#include <roster/os/detail/descriptor.hpp>

extern "C" char** environ;  // POSIX leaves the declaration to its user.

namespace roster::detail {

/// Where a shell would find `program`, by the context's PATH.
inline result<std::string> find_program(const std::string& program, const context& ctx) {
  if (contains(program, "/")) return program;
  const std::string folders = ctx.env("PATH").value_or("/usr/local/bin:/usr/bin:/bin");
  for (std::string_view rest = folders; !rest.empty();) {
    const std::string_view folder = take_field(rest, ":");
    std::string path = cat(folder.empty() ? "." : folder, "/", program);
    struct stat status {};
    if (::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
        ::access(path.c_str(), X_OK) == 0) {
      return path;
    }
  }
  return fail(errc::absent, "cannot run ", quote(program), ": it is not on the PATH");
}

/// This process's variables with `extra` on top, as `NAME=value`.
inline std::vector<std::string> environment_with(
    const std::vector<std::pair<std::string, std::string>>& extra) {
  std::vector<std::string> all;
  for (char** each = environ; each != nullptr && *each != nullptr; ++each) all.emplace_back(*each);
  for (const auto& [name, value] : extra) {
    const std::string prefix = name + "=";
    const auto replaced = [&prefix](const std::string& old) { return starts_with(old, prefix); };
    all.erase(std::remove_if(all.begin(), all.end(), replaced), all.end());
    all.push_back(prefix + value);
  }
  return all;
}

inline std::vector<char*> c_strings(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& each : texts) pointers.push_back(each.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// One standard stream of a child.
struct child_stream {
  descriptor ours;
  descriptor theirs;
};

/// Input goes through a socket, since writing to a pipe that the child has closed raises SIGPIPE.
inline result<child_stream> open_child_stream(int number) {
  int ends[2] = {};
  const int status = number == STDIN_FILENO
                         ? ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)
                         : ::pipe2(ends, O_CLOEXEC);
  if (status != 0) return system_failure("open", "a pipe");
  descriptor ours{ends[0]};
  const descriptor low{ends[1]};
  ::fcntl(ours.get(), F_SETFL, O_NONBLOCK);
  // Above the standard numbers, so that putting one stream in place never overwrites another.
  descriptor theirs{::fcntl(low.get(), F_DUPFD_CLOEXEC, 3)};
  if (!theirs) return system_failure("open", "a pipe");
  return child_stream{std::move(ours), std::move(theirs)};
}

/// A process in a group of its own. Unless it has been seen to end, the group dies with this.
class child {
 public:
  child() = default;
  child(const child&) = delete;
  child& operator=(const child&) = delete;

  ~child() {
    if (id_ == 0) return;
    ::kill(-id_, SIGKILL);
    ::kill(id_, SIGKILL);  // It may have left its group.
    while (::waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {
    }
  }

  result<void> start(const std::string& path, std::vector<std::string> words,
                     std::vector<std::string> variables, child_stream (&streams)[3]) {
    posix_spawn_file_actions_t files;
    ::posix_spawn_file_actions_init(&files);
    for (int number = 0; number < 3; ++number) {
      ::posix_spawn_file_actions_adddup2(&files, streams[number].theirs.get(), number);
    }
    posix_spawnattr_t attributes;
    ::posix_spawnattr_init(&attributes);
    sigset_t mask;
    sigemptyset(&mask);
    ::posix_spawnattr_setsigmask(&attributes, &mask);
    sigfillset(&mask);
    ::posix_spawnattr_setsigdefault(&attributes, &mask);
    ::posix_spawnattr_setflags(
        &attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    pid_t started = 0;
    const int status = ::posix_spawn(&started, path.c_str(), &files, &attributes,
                                     c_strings(words).data(), c_strings(variables).data());
    ::posix_spawnattr_destroy(&attributes);
    ::posix_spawn_file_actions_destroy(&files);
    for (child_stream& each : streams) each.theirs = descriptor{};
    if (status != 0) {
      const error failure = system_failure("run", path, status);
      return error{failure.code(), failure.message(), false};
    }
    id_ = started;
    return {};
  }

  /// The status of `waitpid`, once the process has ended.
  result<std::optional<int>> ending() {
    int status = 0;
    const pid_t ended = ::waitpid(id_, &status, WNOHANG);
    if (ended == 0) return std::nullopt;
    id_ = 0;
    if (ended < 0) return system_failure("wait for", "a child process");
    return status;
  }

 private:
  pid_t id_ = 0;
};

}  // namespace roster::detail
