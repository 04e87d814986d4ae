#pragma once

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <string>
#include <thread>
#include <vector>

#include <roster/os/read_file.hpp>
#include <roster/run/detail/blame/error_text.hpp>
#include <roster/run/detail/process/worker_group.hpp>

#include "support/scratch.hpp"
#include "support/test.hpp"
#include "support/warning_log.hpp"

namespace test {

/// Long enough for a loaded machine. No test that passes waits for it.
inline constexpr std::chrono::seconds long_enough{60};

template <class Condition>
bool comes_true(Condition holds) {
  const auto until = roster::detail::from_now(long_enough);
  while (!holds()) {
    if (roster::clock::now() >= until) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds{2});
  }
  return true;
}

inline std::string text_of(const std::string& path) {
  return roster::os::read_file(path).value_or({});
}

/// Whether a process runs. A zombie does not.
inline bool is_alive(pid_t id) {
  const std::string status = text_of("/proc/" + std::to_string(id) + "/stat");
  return !status.empty() && status.find(") Z ") == std::string::npos;
}

struct pipe_ends {
  pipe_ends() {
    int ends[2] = {};
    BOOST_TEST_REQUIRE(::pipe2(ends, O_CLOEXEC) == 0);
    reader = roster::detail::descriptor{ends[0]};
    writer = roster::detail::descriptor{ends[1]};
  }

  /// What can be read without waiting.
  std::string take() const {
    ::fcntl(reader.get(), F_SETFL, O_NONBLOCK);
    std::string text(std::size_t{1} << 16U, '\0');
    const auto count = ::read(reader.get(), text.data(), text.size());
    return text.substr(0, count < 0 ? 0 : static_cast<std::size_t>(count));
  }

  roster::detail::descriptor reader;
  roster::detail::descriptor writer;
};

/// While it exists, this process's files cannot grow past a size, as on a full disk.
class file_size_limit {
 public:
  explicit file_size_limit(rlim_t bytes) {
    ::getrlimit(RLIMIT_FSIZE, &original_);
    const rlimit low{bytes, original_.rlim_max};
    ::setrlimit(RLIMIT_FSIZE, &low);
  }
  file_size_limit(const file_size_limit&) = delete;
  file_size_limit& operator=(const file_size_limit&) = delete;
  ~file_size_limit() { ::setrlimit(RLIMIT_FSIZE, &original_); }

 private:
  rlimit original_{};
};

/// Shell scripts as ranks 0, 1 and so on, which run in `folder`.
inline std::vector<roster::detail::worker_plan> scripts_in(
    const scratch& folder, const std::vector<std::string>& scripts) {
  std::vector<roster::detail::worker_plan> plans;
  plans.reserve(scripts.size());
  for (const std::string& each : scripts) {
    const std::string prelude =
        "cd " + folder.root() + "; await() { until [ -e $1 ]; do sleep 0.01; done; }; ";
    plans.push_back({std::to_string(plans.size()), true, {"sh", {"-c", prelude + each}}});
  }
  return plans;
}

/// A group whose output goes to files, or its standard output to a descriptor.
struct group_rig {
  explicit group_rig(const roster::detail::worker_group_options& options = {10 * long_enough},
                     int out = -1)
      : group{must(roster::detail::worker_group::open(options, {}))},
        relay{warnings.attached_to({}), out < 0 ? out_file.get() : out, err_file.get()} {}

  roster::detail::descriptor create(const char* name) const {
    return roster::detail::descriptor{
        ::open(folder.path(name).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600)};
  }

  void start(const std::vector<roster::detail::worker_plan>& plans) {
    const auto started = group.start(++round, plans, relay);
    BOOST_TEST_REQUIRE(started.has_value(), (started ? "" : started.error().message()));
  }

  void start_scripts(const std::vector<std::string>& scripts) {
    start(scripts_in(folder, scripts));
  }

  /// Runs the group until something outside it holds.
  template <class Condition>
  void run_until(Condition holds) {
    const auto until = roster::detail::from_now(long_enough);
    while (!holds()) {
      BOOST_TEST_REQUIRE((roster::clock::now() < until));
      group.wait({}, roster::detail::from_now(std::chrono::milliseconds{5}));
    }
  }

  /// Runs the group to the round's end, trusting `wait` to return at each change.
  void finish() {
    const auto until = roster::detail::from_now(long_enough);
    while (!group.idle()) {
      group.wait({}, until);
      BOOST_TEST_REQUIRE((roster::clock::now() < until));
    }
  }

  void run(const std::vector<std::string>& scripts) {
    start_scripts(scripts);
    finish();
  }

  /// The process id that a script writes to `name`, once it has.
  pid_t id_in(const std::string& name) {
    run_until([&] { return roster::detail::ends_with(file(name), "\n"); });
    return std::stoi(file(name));
  }

  std::string file(const std::string& name) const { return text_of(folder.path(name)); }

  std::string written(const char* name) {
    relay.drain(roster::context{}.with_timeout(long_enough));
    return file(name);
  }
  std::string out() { return written("out"); }
  std::string err() { return written("err"); }

  roster::detail::failed_worker failure() const {
    return group.failures().empty() ? roster::detail::failed_worker{"none"} : group.failures()[0];
  }

  std::string last_lines() const {
    return roster::detail::last_lines_in(roster::detail::stream_with_error(failure().output).text);
  }

  scratch folder;
  warning_log warnings;
  roster::detail::descriptor out_file = create("out");
  roster::detail::descriptor err_file = create("err");
  roster::detail::worker_group group;
  roster::detail::output_relay relay;
  std::uint64_t round = 0;
};

}  // namespace test
