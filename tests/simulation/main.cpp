// See `run` in this folder.

#include <malloc.h>

#include <algorithm>
#include <cinttypes>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

#include "crowd.hpp"
#include "schedule.hpp"

namespace {

std::uint64_t current_seed = 0;

// The protocol aborts if one of its invariants is broken.
void name_seed(int) {
  std::fprintf(stderr, "at the seed %" PRIu64 "\n", current_seed);
  std::fflush(stdout);
}

void print_step(simulation::duration now, const std::string& step) {
  std::printf("%8s  %s\n", simulation::in_seconds(now).c_str(), step.c_str());
}

int run_schedules(std::uint64_t count, std::uint64_t first, simulation::hazards allowed) {
  std::signal(SIGABRT, name_seed);
  simulation::outcome total;
  std::map<std::string, std::vector<std::uint64_t>> broken;
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    current_seed = seed;
    const auto one = simulation::run_schedule(seed, allowed, simulation::sabotage::none,
                                              count == 1 ? print_step : nullptr);
    total.steps += one.steps;
    total.starts += one.starts;
    if (!one.broken.empty()) broken[one.broken].push_back(seed);
  }
  for (const auto& [promise, seeds] : broken) {
    std::printf("%zu break \"%s\":", seeds.size(), promise.c_str());
    for (std::size_t i = 0; i < seeds.size() && i < 8; ++i) std::printf(" %" PRIu64, seeds[i]);
    std::puts("");
  }
  std::printf("%" PRIu64 " schedules, %zu steps, %zu starts, %zu promises broken\n", count,
              total.steps, total.starts, broken.size());
  return broken.empty() ? 0 : 1;
}

std::size_t heap_in_use() {
  const auto heap = ::mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

// What only the leader holds, and the listing and the list, which each process has a copy of.
std::size_t free_leader(simulation::crowd& met) {
  simulation::process& leader = met.leader();
  const std::size_t with_leader = heap_in_use();
  leader.member.reset();
  const std::size_t without = heap_in_use();
  const auto listed = *met.state().listings.read({}, nullptr);
  const std::vector lists{*listed.entries, *leader.running->entries};
  return (with_leader - without) + (heap_in_use() - without);
}

double mebibytes(std::size_t bytes) {
  return static_cast<double>(bytes) / (1 << 20);
}

bool print_row(std::size_t size) {
  using simulation::crowd;
  crowd sent_all{crowd::holding_no_listing(size)};
  crowd sent_patch{crowd::holding_the_listing(size)};
  simulation::settings in_rounds = crowd::holding_no_listing(size);
  in_rounds.in_rounds = true;
  crowd restarted{in_rounds};
  const std::size_t restart_bytes = restarted.restart() / size;
  if (!sent_all.has_started(1) || !sent_patch.has_started(1) || !restarted.has_started(2)) {
    return false;
  }
  const simulation::world& state = sent_all.state();
  std::printf("| %zu | %zu | %.1f | %.1f MiB | %.1f MiB | %.1f MiB | %zu |\n", size,
              state.listings_made,
              static_cast<double>(state.net.messages) / static_cast<double>(size),
              mebibytes(free_leader(sent_all)), mebibytes(sent_all.leader().bytes_sent),
              mebibytes(sent_patch.leader().bytes_sent), restart_bytes);
  return true;
}

int print_scale() {
  std::puts(
      "| Members | Listings | Messages for each | The leader's memory | Its bytes sent "
      "| If members hold the listing | Bytes of a restart, for each |");
  std::puts("|--:|--:|--:|--:|--:|--:|--:|");
  return print_row(100) && print_row(1'000) && print_row(10'000) ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words{argv + 1, argv + argc};
  if (!words.empty() && words[0] == "scale") return print_scale();
  simulation::hazards allowed = words.size() > 2 ? simulation::hazards{} : simulation::all_hazards;
  for (std::size_t i = 2; i < words.size(); ++i) {
    const auto& names = simulation::hazard_names;
    const auto found = std::find(names.begin(), names.end(), words[i]);
    if (found != names.end()) {
      allowed.set(static_cast<std::size_t>(found - names.begin()));
    } else if (words[i] != "none") {
      std::fprintf(stderr, "%s is not a hazard of settings.hpp\n", words[i].c_str());
      return 2;
    }
  }
  return run_schedules(words.empty() ? 10'000 : std::stoull(words[0]),
                       words.size() > 1 ? std::stoull(words[1]) : 0, allowed);
}
