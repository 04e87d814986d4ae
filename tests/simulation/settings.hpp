#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "timeline.hpp"

namespace simulation {

/// What a schedule may bring besides delay, loss, crashes, partitions and stale listings.
enum class hazard {
  batches,
  stalls,
  rejections,
  bad_links,
  lasting_bad_link,
  lasting_lease_outage,
  narrow_links,
  other_command,
  stranger,
  spares,
  cut_at_the_end,
  loss_after_failure,
  second_agents,
  latecomers,
  lone_fault,
  all_leave,
  requests,
  set_aside,
};

inline constexpr std::array<std::string_view, 18> hazard_names{
    "batches",       "stalls",           "rejections",
    "bad_links",     "lasting_bad_link", "lasting_lease_outage",
    "narrow_links",  "other_command",    "stranger",
    "spares",        "cut_at_the_end",   "loss_after_failure",
    "second_agents", "latecomers",       "lone_fault",
    "all_leave",     "requests",         "set_aside"};

using hazards = std::bitset<hazard_names.size()>;

inline constexpr hazards all_hazards{~0ULL};

/// A part of the protocol that the simulation can undo, to show that the checks would notice.
enum class sabotage {
  none,
  no_accept_step,
  no_order_of_leaders,
  no_deadlines,
  no_dial_back,
  no_commands,
  no_memory_of_success,
  no_record_of_success,
  no_telling_resets_apart
};

/// The flags that a job is started with, and what awaits it.
struct settings {
  std::size_t size = 1;    ///< The most members that a round takes.
  std::size_t fewest = 1;  ///< The fewest.
  std::size_t spares = 0;
  bool states_size = false;  ///< With `--wait-for`. Otherwise the source does.
  bool in_rounds = false;    ///< As under `run`, or with `joins`.
  bool joins = false;        ///< As after `join`, where members are tasks and have no reaper.
  bool execs = false;    ///< As under `exec`, where members hold their ports and offer the list.
  bool gathers = false;  ///< As a program may after `meet`.
  bool metered = false;
  bool has_secret = false;
  bool leased = false;
  bool checks_hosts = false;
  std::uint32_t max_restarts = 0;
  duration heartbeat_timeout = seconds{2};
  duration settle{};
  duration grace{};  ///< With `joins`, the longest that a program stays busy.
  duration longest_wait_to_lead = duration::max();
  hazards present{};
  sabotage undone = sabotage::none;

  bool has_hosts() const { return in_rounds && !joins; }
  bool has(hazard one) const { return present[static_cast<std::size_t>(one)]; }
};

/// Each schedule has only some of the `allowed` hazards, so that the rest do not drown them.
inline settings choose_settings(timeline& chance, bool joins, hazards allowed, sabotage undone) {
  settings chosen;
  for (std::size_t i = 0; i < allowed.size(); ++i) {
    // Without these, the seeds of the rare cases that tests have pinned keep their meaning.
    if (i >= static_cast<std::size_t>(hazard::requests) && !allowed[i]) continue;
    chosen.present[i] = chance.one_in(allowed.count() > 3 ? 4 : 1) && allowed[i];
  }
  chosen.undone = undone;
  chosen.fewest = chosen.size = 1 + chance.below(6);
  chosen.joins = joins;
  chosen.in_rounds = joins || !chance.one_in(3);
  chosen.execs = !chosen.in_rounds && chance.one_in(2);
  chosen.gathers = !chosen.in_rounds && !chosen.execs;
  chosen.metered = chance.one_in(2);
  chosen.has_secret = chance.one_in(2);
  chosen.settle = chance.up_to(seconds{2});
  chosen.longest_wait_to_lead = chance.up_to(seconds{4});
  if (joins) {
    chosen.settle = chance.up_to(seconds{5});
    chosen.grace = chance.up_to(seconds{6});
    chosen.max_restarts = 100;
  } else if (chosen.in_rounds) {
    chosen.leased = chance.one_in(3);
    chosen.grace = chance.up_to(seconds{6});
    chosen.max_restarts = chance.one_in(4) ? static_cast<std::uint32_t>(chance.below(2)) : 100;
  }
  if (chosen.has(hazard::spares)) {
    chosen.fewest = chosen.size = 1 + chance.below(4);
    chosen.spares = 1 + chance.below(3);
  }
  if (chance.one_in(2)) chosen.fewest = 1 + chance.below(chosen.size);
  chosen.states_size = chosen.fewest < chosen.size || chosen.spares > 0 || chance.one_in(4);
  chosen.checks_hosts = chosen.has(hazard::set_aside) && chosen.has_hosts() && !chance.one_in(3);
  return chosen;
}

}  // namespace simulation
