#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/scheduler/detail/slurm_distribution.hpp>
#include <roster/scheduler/detail/slurm_step.hpp>

// Slurm tells a task the ranks of its own node only. The rest follow from the distribution, which
// is judged by variables that all tasks share, so that all of them accept it or none does.
namespace roster::detail {

using slurm_nodes = std::vector<const slurm_node*>;

struct slurm_layout {
  slurm_nodes order;    // By SLURM_NODEID.
  slurm_nodes of_rank;  // By SLURM_PROCID.

  /// Deals the next ranks to `nodes`, `turn` at a time, until each has its count.
  void deal(const slurm_nodes& nodes, std::size_t turn) {
    order.insert(order.end(), nodes.begin(), nodes.end());
    slurm_nodes open = nodes;
    for (std::size_t dealt = 0; !open.empty(); dealt += turn) {
      slurm_nodes still_open;
      for (const slurm_node* node : open) {
        of_rank.insert(of_rank.end(), std::min(turn, node->tasks - dealt), node);
        if (node->tasks - dealt > turn) still_open.push_back(node);
      }
      open = std::move(still_open);
    }
  }
};

inline constexpr std::size_t block_turn = limits::tasks;

inline error unknown_layout(std::string_view why, std::string_view fix) {
  return fail(errc::unsupported, "Slurm's variables do not say which node has each rank: ", why)
      .with_hint(fix);
}

/// Whether block, cyclic and plane distributions all give the same layout.
inline bool has_one_layout(const slurm_nodes& nodes) {
  return std::all_of(nodes.begin(), nodes.end() - 1,
                     [](const slurm_node* node) { return node->tasks <= 1; });
}

inline bool overcommits_unevenly(const context& ctx) {
  return ctx.env("SLURM_OVERCOMMIT") &&
         contains(ctx.env("SLURM_JOB_CPUS_PER_NODE").value_or(","), ",");
}

/// How many ranks in a row each node gets. `mixed` is for one component among several.
inline result<std::size_t> slurm_turn(const slurm_nodes& nodes, bool mixed, const context& ctx) {
  if (nodes.size() == 1) return block_turn;
  const auto [text, method, plane_size] = read_slurm_distribution(ctx);
  if (method != "block" && method != "cyclic" && method != "plane") {
    return unknown_layout(cat("the distribution is ", quote(text)),
                          "use block, cyclic or plane, or list the hosts in a file");
  }
  if (has_one_layout(nodes)) return block_turn;
  if (mixed) {
    return unknown_layout("SLURM_DISTRIBUTION holds the distribution of only one component",
                          "give each component one node, or one task a node");
  }
  if (method == "block") return block_turn;
  // Slurm then deals by free CPUs, which a task is not told.
  if (overcommits_unevenly(ctx)) {
    return unknown_layout(cat("a ", method, " distribution overcommits nodes of unequal size"),
                          "use --distribution=block");
  }
  if (method == "cyclic") return std::size_t{1};
  if (const auto turn = parse_index(plane_size).value_or(0)) return static_cast<std::size_t>(turn);
  return invalid("the size of the plane, in SLURM_DISTRIBUTION or SLURM_DIST_PLANESIZE, is ",
                 quote(plane_size), ", not a number from 1 up");
}

inline result<std::vector<std::string>> component_nodes(std::size_t group, const context& ctx) {
  for (const char* spelling : {"HET", "PACK"}) {
    const std::string name = cat("SLURM_JOB_NODELIST_", spelling, "_GROUP_", group);
    const auto list = ctx.env(name);
    if (!list) continue;
    auto nodes = expand_slurm_nodes(*list);
    if (!nodes) return nodes.error().within(name);
    return nodes;
  }
  return unknown_layout(
      cat("the step is heterogeneous, and SLURM_JOB_NODELIST_HET_GROUP_", group, " is not set"),
      "ask for the components when allocating the job");
}

/// The step's nodes by component. srun sorts the list of a heterogeneous step, but not its ranks.
inline result<std::vector<slurm_nodes>> slurm_components(const slurm_step& step,
                                                         const context& ctx) {
  std::map<std::string, std::vector<std::size_t>> groups_of;
  const bool heterogeneous = step.nodes.size() > 1 && ctx.env("SLURM_HET_SIZE");
  const auto count = heterogeneous ? slurm_number(ctx, "SLURM_HET_SIZE") : 0U;
  if (!count) return count.error();
  for (std::size_t group = 0; group < *count; ++group) {
    const auto names = component_nodes(group, ctx);
    if (!names) return names.error();
    for (const std::string& name : *names) groups_of[name].push_back(group);
  }
  std::vector<slurm_nodes> components(std::max(*count, 1U));
  for (const slurm_node& node : step.nodes) {
    if (heterogeneous && groups_of[node.name].size() != 1) {
      return unknown_layout(
          cat(node.name, " is in ", groups_of[node.name].size(), " components of the job"),
          "give each component nodes of its own");
    }
    components[heterogeneous ? groups_of[node.name].front() : 0].push_back(&node);
  }
  components.erase(std::remove(components.begin(), components.end(), slurm_nodes{}),
                   components.end());
  return components;
}

/// Since 26.05 a topology plugin reorders the blocks, and leaves the node list in name order. No
/// variable tells the version, and one plugin does so without an address of its own.
inline error explain_moved_ranks(const error& mismatch, const slurm_layout& layout,
                                 const context& ctx) {
  if (layout.order.size() == 1 || read_slurm_distribution(ctx).method != "block") {
    return mismatch.with_hint("list the hosts in a file");
  }
  return fail(mismatch.code(), mismatch.message(),
              ", as Slurm 26.05 and later do when a topology plugin ranks the nodes in topology "
              "order")
      .with_hint(
          "give srun `-m cyclic`, have CR_NO_DIST_TOPO_BLOCK added to SelectTypeParameters in "
          "slurm.conf, or list the hosts in a file");
}

/// Checks the layout against all that Slurm told this task about its own node.
inline result<void> verify_layout(const slurm_layout& layout, std::size_t rank,
                                  const context& ctx) {
  const slurm_node* own = layout.of_rank[rank];
  std::string ranks;
  std::size_t earlier = 0;
  for (std::size_t each = 0; each < layout.of_rank.size(); ++each) {
    if (layout.of_rank[each] != own) continue;
    ranks += cat(ranks.empty() ? "" : ",", each);
    if (each < rank) ++earlier;
  }
  const auto place = std::find(layout.order.begin(), layout.order.end(), own);
  const std::pair<const char*, std::string> expected[] = {
      {"SLURMD_NODENAME", own->name},
      {"SLURM_GTIDS", ranks},
      {"SLURM_NODEID", cat(place - layout.order.begin())},
      {"SLURM_LOCALID", cat(earlier)}};
  for (const auto& [name, value] : expected) {
    const auto told = ctx.env(name);
    if (!told || trim(*told) == value) continue;
    const error mismatch =
        fail(errc::conflict, "according to the step's distribution, rank ", rank, " would have ",
             name, "=", quote(value), ", but it has ", quote(*told),
             ", so Slurm did not place the ranks as its variables say");
    return explain_moved_ranks(mismatch, layout, ctx);
  }
  return {};
}

/// The node of each rank, as pointers into `step`.
inline result<slurm_nodes> lay_out(const slurm_step& step, const context& ctx) {
  const auto components = slurm_components(step, ctx);
  if (!components) return components.error();
  slurm_layout layout;
  for (const slurm_nodes& nodes : *components) {
    const auto turn = slurm_turn(nodes, components->size() > 1, ctx);
    if (!turn) return turn.error();
    layout.deal(nodes, *turn);
  }
  if (auto sound = verify_layout(layout, step.rank, ctx); !sound) return sound.error();
  return std::move(layout.of_rank);
}

}  // namespace roster::detail
