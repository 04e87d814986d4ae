#include "test_cluster/processes.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <set>
#include <system_error>

#include "test_cluster/test_cluster.hpp"

namespace cli {
namespace {

bool has_variable(const std::filesystem::path& process, const std::string& entry) {
  std::ifstream variables{process / "environ"};
  for (std::string each; std::getline(variables, each, '\0');) {
    if (each == entry) return true;
  }
  return false;
}

// A zombie has let go of its ports, once its other threads have ended too.
bool has_ended(pid_t id) {
  std::ifstream status{roster::detail::cat("/proc/", id, "/status")};
  bool zombie = false;
  for (std::string line; std::getline(status, line);) {
    zombie = zombie || roster::detail::starts_with(line, "State:\tZ");
    if (roster::detail::starts_with(line, "Threads:")) return zombie && line == "Threads:\t1";
  }
  return true;
}

roster::result<std::set<pid_t>> labelled_processes(const std::string& entry) {
  std::set<pid_t> found;
  std::error_code status;
  for (const auto& each : std::filesystem::directory_iterator{"/proc", status}) {
    const auto id = roster::detail::parse_index(each.path().filename().string());
    if (id && *id != ::getpid() && has_variable(each.path(), entry)) found.insert(*id);
  }
  if (status) return roster::detail::system_failure("list", "/proc", status.value());
  return found;
}

}  // namespace

roster::result<background_process> background_process::start(const roster::os::command& command,
                                                             const outputs& files,
                                                             const roster::context& ctx) {
  const auto path = roster::detail::find_program(command.program, ctx);
  if (!path) return path.error();
  std::vector<std::string> words{*path};
  words.insert(words.end(), command.arguments.begin(), command.arguments.end());
  std::vector<std::string> variables = roster::detail::environment_with(command.environment);

  posix_spawn_file_actions_t streams;
  ::posix_spawn_file_actions_init(&streams);
  ::posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  for (const auto& [number, name] :
       {std::pair{STDOUT_FILENO, &files.out}, {STDERR_FILENO, &files.err}}) {
    if (name->empty()) continue;
    ::posix_spawn_file_actions_addopen(&streams, number, name->c_str(),
                                       O_WRONLY | O_CREAT | O_APPEND, 0600);
  }
  if (files.out_pipe >= 0)
    ::posix_spawn_file_actions_adddup2(&streams, files.out_pipe, STDOUT_FILENO);
  // A server would hold the caller's locks and pipes long after the command has ended.
  std::error_code unlisted;
  for (const auto& each : std::filesystem::directory_iterator{"/proc/self/fd", unlisted}) {
    const int number = roster::detail::parse_index(each.path().filename().string()).value_or(0);
    if (number > STDERR_FILENO) ::posix_spawn_file_actions_addclose(&streams, number);
  }
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  pid_t id = 0;
  const int status = ::posix_spawn(&id, path->c_str(), &streams, &attributes,
                                   roster::detail::c_strings(words).data(),
                                   roster::detail::c_strings(variables).data());
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&streams);
  if (status != 0) return roster::detail::system_failure("run", *path, status);
  return background_process{id};
}

const std::optional<roster::os::process_outcome>& background_process::ending() {
  int status = 0;
  const pid_t ended = ending_ ? 0 : ::waitpid(id_, &status, WNOHANG);
  if (ended != 0) {
    ending_ = {ended > 0 && WIFEXITED(status) ? WEXITSTATUS(status) : -1,
               WIFSIGNALED(status) ? WTERMSIG(status) : 0};
  }
  return ending_;
}

void background_process::kill() {
  // Until it is waited for, its id is nobody else's.
  if (ending()) return;
  ::kill(-id_, SIGKILL);
  ::waitpid(id_, nullptr, 0);
  ending_ = {-1, SIGKILL};
}

roster::result<bool> kill_labelled(const std::pair<std::string, std::string>& label,
                                   const roster::context& ctx) {
  std::set<pid_t> killed;
  int quiet_looks = 0;
  const auto gone = poll_until(ctx, std::chrono::milliseconds{20}, [&]() -> roster::result<bool> {
    const auto found = labelled_processes(label.first + "=" + label.second);
    if (!found) return found.error();
    // A server holds nothing to save, and TensorFlow can outlast SIGTERM.
    for (const pid_t id : *found) ::kill(id, SIGKILL);
    killed.insert(found->begin(), found->end());
    // A process shows no variables in the middle of an exec, so one quiet look is not enough.
    quiet_looks = found->empty() ? quiet_looks + 1 : 0;
    return quiet_looks >= 2 && std::all_of(killed.begin(), killed.end(), has_ended);
  });
  if (!gone) return gone.error().within("ending the servers");
  return !killed.empty();
}

}  // namespace cli
