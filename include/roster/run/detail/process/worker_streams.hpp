#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include <roster/run/detail/output/worker_terminal.hpp>
#include <roster/run/detail/process/worker_input.hpp>
#include <roster/run/detail/process/worker_plan.hpp>

namespace roster::detail {

/// What a worker's streams have to do with this process's own.
struct stream_choice {
  bool reads_input = false;
  bool may_get_terminal = false;

  bool operator==(const stream_choice& other) const {
    return reads_input == other.reads_input && may_get_terminal == other.may_get_terminal;
  }
};

/// For the worker of that `number` among a host's `count`.
inline stream_choice choose_streams(std::size_t number, std::size_t count) {
  const input_sharing sharing = share_standard_input();
  return {sharing == input_sharing::all || (sharing == input_sharing::first && number == 0),
          count == 1};
}

/// The agent's ends of a worker's streams.
struct agent_ends {
  descriptor out{-1};
  descriptor err{-1};   ///< None if the worker's terminal has both.
  descriptor keys{-1};  ///< Its terminal again, if it reads the real one; see `key_relay`.
};

struct worker_streams {
  std::vector<descriptor> theirs;  ///< Standard input, output and error.
  agent_ends ours;
};

inline descriptor copy_of(const descriptor& original) {
  return descriptor{::fcntl(original.get(), F_DUPFD_CLOEXEC, 0)};
}

inline result<child_stream> open_worker_output(int stream, stream_choice choice) {
  auto terminal = choice.may_get_terminal ? open_terminal_like(stream) : std::nullopt;
  if (terminal) return std::move(*terminal);
  return open_child_stream(stream);
}

inline result<worker_streams> open_worker_streams(const worker_plan& plan, stream_choice choice) {
  auto out = open_worker_output(STDOUT_FILENO, choice);
  if (!out) return out.error();
  const auto shares_terminal = [&out](int stream) {
    return ::isatty(out->theirs.get()) == 1 && is_same_file(stream, STDOUT_FILENO);
  };
  auto err = shares_terminal(STDERR_FILENO) ? child_stream{descriptor{}, copy_of(out->theirs)}
                                            : open_worker_output(STDERR_FILENO, choice);
  if (!err) return err.error();
  const bool gets_keys =
      choice.reads_input && plan.command.input.empty() && shares_terminal(STDIN_FILENO);
  auto input = open_worker_input(plan.command.input, choice.reads_input);
  if (!input) return input.error();
  descriptor keys = gets_keys ? copy_of(out->ours) : descriptor{};
  if (!err->theirs || (gets_keys && !keys)) return system_failure("open", "a worker's terminal");
  worker_streams opened{{}, {std::move(out->ours), std::move(err->ours), std::move(keys)}};
  for (descriptor* each : {&*input, &out->theirs, &err->theirs})
    opened.theirs.push_back(std::move(*each));
  return opened;
}

}  // namespace roster::detail
