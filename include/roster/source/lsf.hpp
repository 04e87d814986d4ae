#pragma once

#include <utility>

#include <roster/format/detail/hosts/lsf.hpp>
#include <roster/format/detail/hosts/word_list.hpp>
#include <roster/scheduler/detail/batch_list.hpp>

namespace roster {

/// The policy for the current job of IBM Spectrum LSF: a task for each of its slots.
class lsf {
 public:
  /// `options` give the job's name and its first port on each host.
  explicit lsf(read_options options = {}) : options_{std::move(options)} {}

  /// The job's slots; `errc::absent` outside a job.
  result<resolution> resolve(const context& ctx) const {
    auto found = read_list(ctx);
    if (!found) return found;
    const auto whole =
        detail::check_batch_count("LSB_DJOB_NUMPROC", found->spec().num_tasks(), "slots", ctx);
    if (!whole) return whole.error();
    found->set_origin(detail::batch_origin("LSF", "LSB_JOBID", ctx));
    return found;
  }

 private:
  // LSB_HOSTS comes last, since LSF leaves it out of large jobs.
  result<resolution> read_list(const context& ctx) const {
    if (const auto list = ctx.env("LSB_MCPU_HOSTS")) {
      return detail::read_batch_list(detail::read_lsf_slots, *list, "LSB_MCPU_HOSTS", options_);
    }
    for (const char* variable : {"LSB_DJOB_HOSTFILE", "LSB_DJOB_RANKFILE"}) {
      if (!ctx.env(variable)) continue;
      return detail::read_batch_file(detail::read_host_words, variable, options_, ctx);
    }
    const auto list = ctx.env("LSB_HOSTS");
    if (!list) return error{errc::absent, "LSB_MCPU_HOSTS is not set"};
    return detail::read_batch_list(detail::read_host_words, *list, "LSB_HOSTS", options_);
  }

  read_options options_;
};

}  // namespace roster
