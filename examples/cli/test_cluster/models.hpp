#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "test_cluster/test_cluster.hpp"

// The Python programs of examples/models, and how they are called.
namespace cli {

/// Their folder: `../share/roster/models` from the command's own. A build has a link there.
roster::result<std::filesystem::path> models_folder();

/// The arguments of train.py, with the data at `data` if that is not empty.
roster::result<std::vector<std::string>> training_arguments(const roster::cluster_spec& servers,
                                                            const training_plan& training,
                                                            const std::string& data);

/// The failure of a server that `ending`, such as `exited with status 1`, with the end of its log.
roster::error server_died(std::string_view server, std::string_view ending, std::string_view log);

/// Fails unless train.py's `output` has the line that it prints on success. The exit status alone
/// may be that of a wrapper around Python.
roster::result<void> require_verdict(std::string_view output);

}  // namespace cli
