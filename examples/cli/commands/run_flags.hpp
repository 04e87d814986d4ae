#pragma once

#include <string>

#include <roster/run/run_options.hpp>

#include "meeting_flags.hpp"
#include "output/formats.hpp"
#include "source_flags.hpp"
#include "torchrun/flags.hpp"

namespace cli {

/// All the flags of `roster run`.
struct run_flags {
  source_flags shared;
  meeting_flags meeting;
  render_options rendering;
  torchrun_flags torchrun;
  roster::run_options options;
  std::string processes;  ///< As `--nproc-per-node` has it.
  std::string lease;      ///< As `--lease` has it.
};

}  // namespace cli
