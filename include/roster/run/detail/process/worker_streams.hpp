#pragma once

#include <unistd.h>

#include <cstddef>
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

/// The agent's ends of a worker's output.
struct worker_output {
  descriptor out{-1};
  descriptor err{-1};
};

struct worker_streams {
  std::vector<descriptor> theirs;  ///< Standard input, output and error.
  worker_output ours;
};

inline result<worker_streams> open_worker_streams(const worker_plan& plan, stream_choice choice) {
  const auto open_output = choice.may_get_terminal ? open_output_like : open_child_stream;
  auto input = open_worker_input(plan.command.input, choice.reads_input);
  if (!input) return input.error();
  auto out = open_output(STDOUT_FILENO);
  if (!out) return out.error();
  auto err = open_output(STDERR_FILENO);
  if (!err) return err.error();
  worker_streams opened{{}, {std::move(out->ours), std::move(err->ours)}};
  for (descriptor* each : {&*input, &out->theirs, &err->theirs})
    opened.theirs.push_back(std::move(*each));
  return opened;
}

}  // namespace roster::detail
