#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/address.hpp>
#include <roster/context.hpp>
#include <roster/google/address_kind.hpp>
#include <roster/kube/kubernetes_options.hpp>
#include <roster/member_order.hpp>
#include <roster/ops/quorum.hpp>
#include <roster/resolution.hpp>
#include <roster/source/dns_options.hpp>
#include <roster/task_id.hpp>

#include "sources/source_string.hpp"

namespace CLI {
class App;
}

namespace cli {

/// One `--port [JOB=]N`.
struct port_flag {
  std::string job;           ///< Empty for every job.
  std::uint16_t number = 0;  ///< 0 where a name is given.
  std::string name{};        ///< An instance group's named port.
};

/// The SOURCEs and the flags that every command over them shares.
struct source_flags {
  std::vector<source_string> sources;
  std::vector<port_flag> ports;
  std::optional<roster::task_id> task;
  std::int32_t tasks_per_host = 1;
  std::vector<std::pair<std::string, std::string>> renames;
  std::optional<roster::member_order> order;
  std::string expected_fingerprint;

  std::vector<roster::quorum> quorums;
  std::optional<roster::clock::duration> settle;
  std::optional<roster::clock::duration> interval;
  std::optional<roster::clock::duration> timeout;
  bool verbose = false;

  std::string project;
  std::size_t nic = 0;
  roster::google::address_kind address = roster::google::address_kind::internal;
  std::string quota_project;
  std::string ca_file;

  roster::kubernetes_options pods;  ///< All but what a SOURCE and the shared flags give.
  std::vector<roster::job_size> slurm_jobs;
  roster::dns_record dns_record = roster::dns_record::automatic;

  /// The `--port` that applies to a job, or null.
  const port_flag* port_for(std::string_view job) const;

  /// The numbered `--port`s, with `fallback` for the jobs that have none.
  roster::default_ports default_ports(std::uint16_t fallback = 2222) const;

  /// Whether any SOURCE is of this kind.
  bool has_source(std::string_view kind) const;
};

/// Declares the SOURCEs and all of their flags.
void add_source_flags(CLI::App& command, source_flags& flags);

/// Declares `--timeout` and `--verbose` alone.
void add_common_flags(CLI::App& command, source_flags& flags);

/// Declares `--namespace`, `--kubeconfig` and `--context` alone.
void add_kube_client_flags(CLI::App& command, roster::kube::client_options& client);

/// Declares `--quota-project` and `--ca-file` alone.
void add_google_client_flags(CLI::App& command, source_flags& flags);

}  // namespace cli
