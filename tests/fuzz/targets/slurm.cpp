#include <roster/format/detail/job_sizes.hpp>
#include <roster/source/slurm.hpp>

#include "fuzz/target.hpp"

namespace fuzz::slurm {

// One variable a line, and then the argument of --jobs.
void run(std::string_view text) {
  std::map<std::string, std::string, std::less<>> variables{
      {"SLURM_JOB_ID", "7"}, {"SLURM_STEP_ID", "0"}, {"SLURM_PROCID", "0"}};
  for (const char* name : {"SLURM_STEP_NODELIST", "SLURM_STEP_TASKS_PER_NODE",
                           "SLURM_STEP_NUM_TASKS", "SLURM_DISTRIBUTION", "SLURM_HET_SIZE",
                           "SLURM_JOB_NODELIST_HET_GROUP_0", "SLURM_JOB_NODELIST_HET_GROUP_1"}) {
    variables[name] = roster::detail::take_field(text, "\n");
  }
  const auto ctx = roster::context{}.with_env([&](std::string_view name) {
    const auto found = variables.find(name);
    return found != variables.end() ? found->second : std::string{};
  });
  const auto jobs = roster::detail::parse_job_sizes(text);
  const auto found =
      roster::slurm{{"worker", accepted(jobs) ? *jobs : std::vector<roster::job_size>{}}}.resolve(
          ctx);
  if (!accepted(found)) return;
  require_checked_addresses(found->spec());
  require(found->spec().num_tasks() == *roster::detail::slurm_number(ctx, "SLURM_STEP_NUM_TASKS"),
          "every rank is a task");
}

const target self{"slurm",
                  {"r[1-2]n[08,9]-ib\n2(x3),1\n7\nplane=2\n\n\n\nps=2,worker=5",
                   "a[1-2],y\n1(x2),2\n4\ncyclic\n2\ny\na[1-2]"},
                  run};

}  // namespace fuzz::slurm
