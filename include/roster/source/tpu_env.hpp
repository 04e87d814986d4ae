#pragma once

#include <utility>

#include <roster/format/detail/listed_job.hpp>
#include <roster/google/detail/tpu/tpu_variables.hpp>

namespace roster {

/// The policy for the TPU variables that list hosts, which needs no network: `grpc://` addresses in
/// `KUBE_GOOGLE_CLOUD_TPU_ENDPOINTS` or `TPU_NAME`, else GKE's `TPU_PROCESS_ADDRESSES_PATH`,
/// `TPU_PROCESS_ADDRESSES` or `TPU_WORKER_HOSTNAMES`.
class tpu_env {
 public:
  /// `options` give the job, and the port of hosts without one.
  explicit tpu_env(read_options options = {{}, {8470}}) : options_{std::move(options)} {}

  /// The workers in the order listed; `errc::absent` if no variable lists any.
  result<resolution> resolve(const context& ctx) const {
    const auto job_name = detail::job_or_worker(options_);
    const auto port = options_.ports.of(job_name);
    const auto list = detail::tensorflow_tpu_variable(ctx);
    auto found = list && detail::is_grpc_list(list->text)
                     ? detail::read_workers(*list, job_name, port)
                     : detail::read_gke_workers(job_name, port, ctx);
    if (!found) return found;
    if (auto placed = detail::place_slice(*found, {}, ctx); !placed) return placed.error();
    return found;
  }

 private:
  read_options options_;
};

}  // namespace roster
