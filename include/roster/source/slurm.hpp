#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <roster/format/detail/listed_job.hpp>
#include <roster/scheduler/detail/slurm_layout.hpp>

namespace roster {

/// How a Slurm step's ranks become tasks.
struct slurm_options {
  /// The job of every task, unless `jobs` is given.
  std::string job = "worker";
  /// Shares the ranks among jobs, in this order. The sizes must add up to the step's.
  std::vector<job_size> jobs{};
  /// The first port on each node; further tasks there count up. 0 derives it from the step's ids.
  default_ports ports{0};
};

namespace detail {

/// Hands out a port to each task of a node.
class slurm_ports {
 public:
  explicit slurm_ports(const slurm_step& step)
      // Strides near 0.618 and 0.414 of the span keep neighbouring ids far apart.
      : offset_{std::uint64_t{step.job_id} * 12'361 + std::uint64_t{step.step_id} * 8'284} {}

  result<std::uint16_t> next(const slurm_node& node, std::uint16_t first) {
    const std::uint64_t place = taken_[{&node, first}]++;
    const std::uint64_t port = first != 0 ? first + place : lowest + (offset_ + place) % span;
    if (port <= 65'535 && (first != 0 || place < span)) return static_cast<std::uint16_t>(port);
    return invalid("the ", node.tasks, " tasks of ", node.name,
                   " run out of ports; give a lower --port");
  }

 private:
  // Below the ports that Linux gives to outgoing connections.
  static constexpr std::uint64_t lowest = 10'000;
  static constexpr std::uint64_t span = 20'000;

  std::uint64_t offset_;
  std::map<std::pair<const slurm_node*, std::uint16_t>, std::uint64_t> taken_;
};

}  // namespace detail

/// The policy for the Slurm step that this process is a task of. It reads variables, and runs
/// nothing.
class slurm {
 public:
  /// By default every task is a worker, on a port derived from the job's and the step's ids.
  explicit slurm(slurm_options options = {}) : options_{std::move(options)} {}

  /// The step's tasks, and which of them this is. The code is `errc::absent` outside a step, and
  /// `errc::unsupported` where the variables do not say which node has each rank.
  result<resolution> resolve(const context& ctx) const {
    const auto step = detail::read_slurm_step(ctx);
    if (!step) return step.error();
    const auto sizes = job_sizes(step->size);
    if (!sizes) return sizes.error();
    const auto nodes = detail::lay_out(*step, ctx);
    if (!nodes) return nodes.error();
    return assemble(*step, *nodes, *sizes);
  }

 private:
  result<std::vector<job_size>> job_sizes(std::size_t tasks) const {
    std::vector<job_size> sizes = options_.jobs;
    if (sizes.empty()) sizes.push_back({options_.job, tasks});
    std::size_t total = 0;
    for (const job_size& each : sizes) {
      if (auto named = detail::check_job_name(each.job); !named) return named.error();
      total += std::min<std::size_t>(each.size, INT32_MAX);
    }
    if (total == tasks) return sizes;
    return detail::fail(errc::conflict, "--jobs adds up to ", total,
                        " tasks, but the Slurm step has ", tasks);
  }

  result<resolution> assemble(const detail::slurm_step& step, const detail::slurm_nodes& nodes,
                              const std::vector<job_size>& sizes) const {
    detail::slurm_ports ports{step};
    std::vector<job> jobs;
    std::vector<member> members;
    for (const job_size& share : sizes) {
      job& tasks = jobs.emplace_back(share.job);
      while (tasks.size() < share.size) {
        const detail::slurm_node& node = *nodes[members.size()];
        const auto port = ports.next(node, options_.ports.of(share.job));
        if (!port) return port.error();
        members.push_back({{share.job, static_cast<std::int32_t>(tasks.size())}, node.name});
        tasks.add(to_string(address{node.name, *port}));
      }
    }
    auto found = detail::resolution_of(std::move(jobs));
    if (!found) return found;
    found->set_self(members[step.rank].task);
    found->set_members(std::move(members));
    found->set_expected_sizes(sizes);
    found->set_launcher("Slurm");
    found->set_origin(detail::cat("the Slurm step ", step.job_id, ".", step.step_id));
    return found;
  }

  slurm_options options_;
};

}  // namespace roster
