// See `run` in this folder.

#include <malloc.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

#include "crowd.hpp"
#include "schedule.hpp"

namespace {

int run_schedules(std::uint64_t count, std::uint64_t first, simulation::hazards allowed) {
  simulation::outcome total;
  std::map<std::string, std::vector<std::uint64_t>> broken;
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    const auto one =
        simulation::schedule{seed, allowed, simulation::sabotage::none, count == 1}.run();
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
  return (with_leader - without) + (heap_in_use() - without);
}

int print_scale() {
  std::puts("| Members | Listings | Messages | For each | The leader's memory | Its bytes sent |");
  std::puts("|--:|--:|--:|--:|--:|--:|");
  for (const std::size_t size : {100U, 1'000U, 10'000U}) {
    simulation::crowd met{size, 1};
    const simulation::world& state = met.state();
    if (state.starts != size || !state.checks.broken().empty()) return 1;
    const auto mebibytes = [](std::size_t bytes) { return static_cast<double>(bytes) / (1 << 20); };
    std::printf("| %zu | %zu | %zu | %.1f | %.1f MiB | %.1f MiB |\n", size, state.listings_made,
                state.net.messages,
                static_cast<double>(state.net.messages) / static_cast<double>(size),
                mebibytes(free_leader(met)), mebibytes(met.leader().bytes_sent));
  }
  return 0;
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
