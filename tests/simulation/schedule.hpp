#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "job_progress.hpp"
#include "meeting_progress.hpp"

namespace simulation {

/// What came of one schedule.
struct outcome {
  std::string broken;  ///< The promise; empty if all were kept.
  std::size_t steps = 0;
  std::size_t starts = 0;
  std::size_t messages = 0;
};

/// One cluster, one stormy stretch of time, the calm after it and the job's end, all made from a
/// seed. Every fourth is of a membership. `log` is given each step.
inline outcome run_schedule(std::uint64_t seed, hazards allowed = all_hazards,
                            sabotage undone = sabotage::none,
                            void (*log)(duration now, const std::string& step) = nullptr) {
  timeline time{seed};
  world all{time, choose_settings(time, seed % 4 == 3, allowed, undone)};
  if (log != nullptr) all.log = [&](const std::string& step) { log(time.now(), step); };
  fleet ours{all};
  storm faults{all, ours};
  users people{all, ours};
  doctors care{all};
  stepper steps{all};

  const duration length = seconds{2} + time.evenly_up_to(seconds{all.job.in_rounds ? 16 : 6});
  faults.begin(length);
  people.act_in_storm(length);
  care.act_in_storm(length);
  steps.pass(length);
  faults.end();
  people.give_up();
  if (all.job.in_rounds) {
    job_progress{all, ours, faults, people, care, steps}.require();
  } else {
    meeting_progress{all, ours, steps}.require(faults.has_left_a_bad_link());
  }
  return {all.checks.broken(), steps.steps(), all.starts, all.net.messages};
}

}  // namespace simulation
