#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "test_cluster/test_cluster.hpp"

// The training client as a process of this machine.
namespace cli {

/// Checks that `python` has TensorFlow, and that the data can be read, downloading it if need be.
roster::result<void> check_training_here(const std::string& python, const training_plan& training,
                                         const roster::context& ctx);

/// What ties the client to servers that this process started.
struct own_servers {
  /// Variables by which `down` finds the client too.
  std::vector<std::pair<std::string, std::string>> labels{};
  /// Asked throughout; its failure ends the run.
  std::function<roster::result<void>()> all_alive{};
};

/// Trains on `servers`, and shows the client's output.
roster::result<void> train_here(const std::string& python, const roster::cluster_spec& servers,
                                const training_plan& training, const roster::context& ctx,
                                const own_servers& own = {});

}  // namespace cli
