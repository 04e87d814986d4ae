#include "test_cluster/processes.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <set>
#include <system_error>

#include "test_cluster/test_cluster.hpp"
#include "text.hpp"

namespace cli {
namespace {

roster::result<roster::detail::descriptor> open_for_child(const std::string& path, int mode) {
  const roster::detail::descriptor low{::open(path.c_str(), mode | O_CLOEXEC, 0600)};
  if (!low) return cannot("open", path);
  auto high = roster::detail::above_standard_streams(low);
  if (!high) return cannot("open", path);
  return high;
}

bool has_variable(const std::filesystem::path& process, const std::string& entry) {
  std::ifstream variables{process / "environ"};
  for (std::string each; std::getline(variables, each, '\0');) {
    if (each == entry) return true;
  }
  return false;
}

// A zombie has let go of its ports, once its other threads have ended too.
bool has_ended(pid_t id) {
  std::ifstream status{cat("/proc/", id, "/status")};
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

roster::result<roster::detail::child> start_detached(const roster::os::command& command, int out,
                                                     int err, const roster::context& ctx) {
  const auto nothing = open_for_child("/dev/null", O_RDONLY);
  if (!nothing) return nothing.error();
  roster::detail::child_plan plan{{nothing->get(), out, err}};
  plan.detached = true;
  // A server would hold the caller's locks and pipes long after the command has ended.
  std::error_code unlisted;
  for (const auto& each : std::filesystem::directory_iterator{"/proc/self/fd", unlisted}) {
    const int number = roster::detail::parse_index(each.path().filename().string()).value_or(0);
    if (number > STDERR_FILENO) plan.closed.push_back(number);
  }
  return roster::detail::child::start(command, plan, ctx);
}

roster::result<roster::detail::descriptor> open_log(const std::string& path) {
  return open_for_child(path, O_WRONLY | O_CREAT | O_APPEND);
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
