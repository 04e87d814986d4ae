#pragma once

#include <functional>
#include <string>

#include "test_cluster/test_cluster.hpp"

// The training client as a process of this machine.
namespace cli {

/// Checks that `python` has TensorFlow, and that the data can be read, downloading it if need be.
roster::result<void> check_training_here(const std::string& python, const training_plan& training,
                                         const roster::context& ctx);

/// Trains on `servers`. `watch_servers` is asked throughout, and its failure ends the run.
roster::result<void> train_here(const std::string& python, const roster::cluster_spec& servers,
                                const training_plan& training, const roster::context& ctx,
                                const std::function<roster::result<void>()>& watch_servers = {});

}  // namespace cli
