#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include <roster/doctor/credentials_check.hpp>
#include <roster/google/token.hpp>
#include <roster/google/tpu_options.hpp>
#include <roster/net/probe_result.hpp>
#include <roster/ops/find_self.hpp>

namespace roster {

/// What kind of source a diagnosed cluster has.
enum class cluster_kind {
  none,      ///< There is no cluster to examine.
  detected,  ///< The `detected` policy, which may find nothing.
  google,    ///< One that needs Google's credentials.
  other,     ///< Any other.
};

/// What `diagnose` examines, and for how long.
struct diagnose_options {
  /// The TPU. With no name, the environment's or this machine's own, if there is one.
  tpu_options tpu{};
  /// Resolves the cluster. If empty, `detected` does.
  std::function<result<resolution>(const context&)> cluster{};
  /// What `cluster` asks.
  cluster_kind kind = cluster_kind::detected;
  /// For `check_cluster`.
  self_options self{};
  /// The user's Python: a path, or a name on the `PATH`.
  std::string python = "python3";
  /// For each check that asks a server.
  clock::duration request_timeout = std::chrono::seconds{20};
  /// For each connection; they are made at once.
  clock::duration connect_timeout = std::chrono::seconds{5};
  /// For each program in Python.
  clock::duration python_timeout = std::chrono::seconds{120};
  /// Whether to skip the two checks that run on the TPU, and so would end a job there.
  bool spare_tpu = false;
  /// Whether it is a fault if no TPU is named and this machine belongs to none.
  bool require_tpu = false;
  /// For the parts of `cluster` whose credentials are not Google's.
  std::vector<credentials_check> other_credentials{};
};

/// How `diagnose` reaches the network.
struct diagnose_tools {
  /// For the metadata server and Google's APIs.
  net::any_transport transport;
  /// For those APIs.
  google::any_tokens tokens;
  /// Does what `net::probe` does.
  std::function<result<std::vector<net::probe_result>>(const std::vector<address>&, clock::duration,
                                                       const context&)>
      probe;
};

}  // namespace roster
