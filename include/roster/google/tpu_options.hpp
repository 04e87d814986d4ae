#pragma once

#include <cstdint>
#include <string>

#include <roster/google/address_kind.hpp>
#include <roster/google/client_options.hpp>

namespace roster {

/// Which Cloud TPU to resolve, and how.
struct tpu_options {
  /// Id or number. If empty: from the environment, the credentials or the metadata server.
  std::string project{};
  /// If empty: `CLOUDSDK_COMPUTE_ZONE`, or this VM's.
  std::string zone{};
  /// The node's name, a list of `grpc://` addresses, or `local` for this machine's own TPU. If
  /// empty: what TensorFlow's variables name, else `local`.
  std::string name{};
  /// The port of workers that have none.
  std::uint16_t port = 8470;
  /// The job that the workers form.
  std::string job = "worker";
  /// Which of the API's addresses: `internal` or `external`.
  google::address_kind address = google::address_kind::internal;
  /// Token, endpoint, trust and retries.
  google::client_options client{};
};

}  // namespace roster
