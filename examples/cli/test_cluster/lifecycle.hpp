#pragma once

#include <functional>
#include <memory>

#include "output/formats.hpp"
#include "source_flags.hpp"
#include "test_cluster/test_cluster.hpp"

// What `up`, `down` and `dist-test` share.
namespace cli {

/// The flags of a test cluster.
struct cluster_flags {
  source_flags shared;
  cluster_plan plan;
  const output_format* format = &format_named("table");
  bool dry_run = false;

  /// The time for starting the cluster, or for removing it.
  roster::clock::duration patience() const;
};

/// Declares `--on` and `--name`, which say which cluster is meant.
void add_cluster_name_flags(CLI::App& command, cluster_flags& flags);

/// Declares what the cluster is made of, `--format` and `--dry-run`.
void add_cluster_shape_flags(CLI::App& command, cluster_flags& flags);

/// Completes the plan from the shared flags, and returns its cluster, which is not started.
std::unique_ptr<test_cluster> open_cluster(cluster_flags& flags);

/// Prints the manifests, for `--dry-run`.
roster::result<void> print_manifests(const cluster_flags& flags, const training_plan* training,
                                     const roster::context& ctx);

/// Checks, removes an earlier cluster of the name, starts the servers and calls `use`. The cluster
/// is then removed, unless all went well and there is no `training`.
roster::result<void> with_cluster(
    test_cluster& cluster, const cluster_flags& flags, const training_plan* training,
    const roster::context& ctx,
    const std::function<roster::result<void>(const roster::resolution&)>& use);

/// Prints the cluster in `--format`.
roster::result<void> print_servers(const roster::resolution& servers, const cluster_flags& flags,
                                   const roster::context& ctx);

/// The whole of `roster up`.
roster::result<void> bring_up(cluster_flags& flags, const roster::context& ctx);

}  // namespace cli
