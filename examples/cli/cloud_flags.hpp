#pragma once

#include <string>

#include <roster/google/gce_options.hpp>
#include <roster/google/tpu_options.hpp>
#include <roster/kube/client_options.hpp>

#include "source_string.hpp"

namespace CLI {
class App;
}

// The flags that say how to reach Google and Kubernetes. Several sources and subcommands share
// them.
namespace cli {

struct source_flags;

/// Their headings in `--help`.
///@{
inline constexpr const char* google_heading = "Google Cloud";
inline constexpr const char* clouds_heading = "Google Cloud and AWS";
inline constexpr const char* kubernetes_heading = "Kubernetes";
///@}

/// What the flags say of Google Cloud.
struct google_flags {
  std::string project;                                                            ///< `--project`.
  roster::google::address_kind address = roster::google::address_kind::internal;  ///< `--address`.
  roster::google::client_options client;  ///< `--quota-project` and `--ca-file`.
};

/// Declares `--project` and `--address`.
void add_google_source_flags(CLI::App& command, google_flags& flags);

/// Declares `--quota-project` and `--ca-file`.
void add_google_client_flags(CLI::App& command, roster::google::client_options& client);

/// Declares `--namespace`, `--kubeconfig` and `--context`.
void add_kube_client_flags(CLI::App& command, roster::kube::client_options& client);

/// For `world-size`, which works on an instance group. They are in sources/gce.cpp.
///@{
bool is_instance_group(const source_string& source);
roster::gce_options gce_options_for(const source_string& source, const source_flags& flags);
///@}

/// For `doctor`, which examines a TPU. They are in sources/tpu.cpp.
///@{
bool is_tpu(const source_string& source);
roster::tpu_options tpu_options_for(const source_string& source, const source_flags& flags);
///@}

}  // namespace cli
