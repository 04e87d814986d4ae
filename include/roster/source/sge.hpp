#pragma once

#include <utility>

#include <roster/format/detail/hosts/grid_engine.hpp>
#include <roster/scheduler/detail/batch_list.hpp>

namespace roster {

/// The policy for the current parallel job of Grid Engine: a task for each slot in `PE_HOSTFILE`.
class sge {
 public:
  /// `options` give the job's name and its first port on each host.
  explicit sge(read_options options = {}) : options_{std::move(options)} {}

  /// The job's slots; `errc::absent` outside a job, and in a task that `qrsh -inherit` started.
  result<resolution> resolve(const context& ctx) const {
    if (!ctx.env("PE_HOSTFILE")) {
      const bool in_job = ctx.env("SGE_ROOT") && ctx.env("JOB_ID");
      return error{errc::absent, "PE_HOSTFILE is not set"}.with_hint(
          in_job
              ? "Grid Engine gives it only to the script of a job submitted with -pe, so copy it "
                "to a shared folder for the tasks of qrsh -inherit"
              : "");
    }
    auto found = detail::read_batch_file(detail::read_grid_engine, "PE_HOSTFILE", options_, ctx);
    if (!found) return found;
    // A task of qrsh -inherit that is handed the file has only its own host's slots in NSLOTS.
    if (ctx.env("JOB_SCRIPT") != "QRSH") {
      const auto whole =
          detail::check_batch_count("NSLOTS", found->spec().num_tasks(), "slots", ctx);
      if (!whole) return whole.error();
    }
    found->set_origin(detail::batch_origin("Grid Engine", "JOB_ID", ctx));
    return found;
  }

 private:
  read_options options_;
};

}  // namespace roster
