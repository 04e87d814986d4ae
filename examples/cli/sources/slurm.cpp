#include <vector>

#include <roster/format/detail/job_sizes.hpp>
#include <roster/source/detect_options.hpp>
#include <roster/source/slurm.hpp>

#include "flag_types.hpp"
#include "source_flags.hpp"
#include "source_kind.hpp"

namespace cli {
namespace {

class slurm_source final : public source_kind {
 public:
  source_traits traits() const override {
    source_traits own{"slurm", "slurm", "the current Slurm step"};
    own.flags = {{"slurm_options::jobs", "--jobs"}, {"slurm_options::ports", "--port"}};
    own.detected = true;
    return own;
  }

  void add_flags(CLI::App& command) override {
    add_parsed(command, "--jobs", jobs_, roster::detail::parse_job_sizes,
               "Share a step's ranks among jobs, as in ps=2,worker=6")
        ->type_name("JOB=N,...")
        ->group("Slurm");
  }

  roster::any_policy make(const source_string& source, const source_flags& flags) const override {
    if (!source.argument.empty()) refuse_source(source, "write slurm alone, for the current step");
    if (!source.job.empty() && !jobs_.empty()) {
      refuse_source(source, "--jobs names the jobs, so this source cannot have a JOB= prefix");
    }
    return roster::slurm{options_for(source, flags)};
  }

  // If --jobs were ignored, every task would be a worker. With no SOURCE, a step may yet be
  // detected.
  void refuse_unused_flags(const source_flags& flags) const override {
    if (jobs_.empty() || flags.sources.empty()) return;
    throw CLI::ValidationError{"--jobs", "it applies only to the slurm source"};
  }

  void prepare_detection(roster::detect_options& options,
                         const source_flags& flags) const override {
    options.step = options_for({}, flags);
  }

 private:
  roster::slurm_options options_for(const source_string& source, const source_flags& flags) const {
    return {source.job_or_worker(), jobs_, flags.default_ports(0)};
  }

  std::vector<roster::job_size> jobs_;
};

const registered_source<slurm_source> slurm_is_registered;

}  // namespace
}  // namespace cli
