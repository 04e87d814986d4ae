#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/listing.hpp>
#include <roster/scheduler/detail/slurm_layout.hpp>
#include <roster/scheduler/slurm_options.hpp>

// How the ranks of a Slurm step become tasks, each with a job and a port.
namespace roster::detail {

/// Hands out a port to each task of a node.
class slurm_ports {
 public:
  explicit slurm_ports(const slurm_step& step)
      // Strides near 0.618 and 0.414 of the span keep neighbouring ids far apart. With up to 64
      // tasks on a node, a hundred consecutive steps of one job never share a port, and neither do
      // the first steps of a hundred consecutive jobs.
      : offset_{std::uint64_t{step.job_id} * 12'361 + std::uint64_t{step.step_id} * 8'284} {}

  result<std::uint16_t> next(const slurm_node& node, std::uint16_t first) {
    const std::uint64_t place = taken_[{&node, first}]++;
    const std::uint64_t port = first != 0 ? first + place : lowest + (offset_ + place) % span;
    if (port <= 65'535 && (first != 0 || place < span)) return static_cast<std::uint16_t>(port);
    return invalid("the ", node.tasks, " tasks of ", node.name, " run out of ports")
        .with_hint("give a lower ", option_name{"slurm_options::ports"});
  }

 private:
  // Below the ports that Linux gives to outgoing connections.
  static constexpr std::uint64_t lowest = 10'000;
  static constexpr std::uint64_t span = 20'000;

  std::uint64_t offset_;
  std::map<std::pair<const slurm_node*, std::uint16_t>, std::uint64_t> taken_;
};

inline result<std::vector<job_size>> slurm_shares(const slurm_options& options, std::size_t tasks) {
  std::vector<job_size> sizes = options.jobs;
  if (sizes.empty()) sizes.push_back({options.job, tasks});
  std::size_t total = 0;
  std::set<std::string_view> seen;
  for (const job_size& each : sizes) {
    if (auto named = check_job_name(each.job); !named) return named.error();
    if (!seen.insert(each.job).second) return invalid("two jobs are named ", quote(each.job));
    total += std::min<std::size_t>(each.size, INT32_MAX);
  }
  if (total == tasks) return sizes;
  return fail(errc::conflict, option_name{"slurm_options::jobs"}, " adds up to ", total,
              " tasks, but the Slurm step has ", tasks);
}

inline result<resolution> slurm_tasks(const slurm_step& step, const slurm_options& options,
                                      const context& ctx) {
  const auto shares = slurm_shares(options, step.size);
  if (!shares) return shares.error();
  const auto nodes = lay_out(step, ctx);
  if (!nodes) return nodes.error();

  listing tasks{cat("the Slurm step ", step.job_id, ".", step.step_id)};
  slurm_ports ports{step};
  std::size_t rank = 0;
  for (const job_size& share : *shares) {
    tasks.expect(share.job, share.size);
    for (const std::size_t end = rank + share.size; rank < end; ++rank) {
      const slurm_node& node = *(*nodes)[rank];
      const auto port = ports.next(node, options.ports.of(share.job));
      if (!port) return port.error();
      tasks.add(
          {to_string(address{node.name, *port}), node.name, {}, rank == step.rank, share.job});
    }
  }
  auto found = tasks.finish();
  if (found) found->set_rank_variable("SLURM_PROCID");
  return found;
}

}  // namespace roster::detail
