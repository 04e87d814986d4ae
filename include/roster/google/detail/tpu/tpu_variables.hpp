#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <roster/google/detail/tpu/tpu_workers.hpp>
#include <roster/os/read_file.hpp>

// The variables that name a TPU or list its workers.
namespace roster::detail {

/// The first set of TensorFlow's variables that hold a TPU's name or its addresses.
inline std::optional<worker_list> tensorflow_tpu_variable(const context& ctx) {
  for (const char* name : {"KUBE_GOOGLE_CLOUD_TPU_ENDPOINTS", "TPU_NAME"}) {
    if (const auto text = ctx.env(name)) return worker_list{name, std::string{trim(*text)}};
  }
  return std::nullopt;
}

constexpr bool is_grpc_list(std::string_view tpu_name) {
  return starts_with(tpu_name, "grpc://");
}

/// Whether a list holds no host: it is `local`, or the complaint that libtpu leaves in a
/// variable which it could not fill.
constexpr bool is_tpu_placeholder(std::string_view list) {
  return trim(list) == lone_tpu_host || starts_with(trim(list), "WARNING:");
}

inline constexpr const char* tpu_list_file_variable = "TPU_PROCESS_ADDRESSES_PATH";
inline constexpr const char* tpu_list_variables[] = {"TPU_PROCESS_ADDRESSES",
                                                     "TPU_WORKER_HOSTNAMES"};

/// The first of libtpu's variables that lists hosts itself.
inline std::optional<worker_list> listed_tpu_hosts(const context& ctx) {
  for (const char* name : tpu_list_variables) {
    const auto text = ctx.env(name);
    if (text && !is_tpu_placeholder(*text)) return worker_list{name, *text, worker_form::libtpu};
  }
  return std::nullopt;
}

inline result<worker_list> find_tpu_host_list(const context& ctx) {
  if (const auto path = ctx.env(tpu_list_file_variable)) {
    auto text = os::read_file(*path, ctx);
    if (text) {
      return worker_list{cat(tpu_list_file_variable, " (", printable(*path), ")"), std::move(*text),
                         worker_form::libtpu};
    }
    // The source is there, so first_of must not pass over it; the file may be on its way.
    const bool missing = text.error().code() == errc::absent;
    return (missing ? recoded(text.error(), errc::not_found, true) : text.error())
        .within(tpu_list_file_variable);
  }
  if (auto listed = listed_tpu_hosts(ctx)) return std::move(*listed);
  for (const char* name : tpu_list_variables) {
    if (trim(ctx.env(name).value_or("")) != lone_tpu_host) continue;
    return worker_list{cat(name, "=", lone_tpu_host), "localhost"};
  }
  return error{errc::absent, "TPU_PROCESS_ADDRESSES and TPU_WORKER_HOSTNAMES list no hosts"};
}

/// Whether libtpu's list has, or will have, a host that another machine could reach.
inline bool variables_list_tpu_hosts(const context& ctx) {
  const auto list = find_tpu_host_list(ctx);
  if (!list) return list.error().code() != errc::absent;
  for (std::string_view rest = list->text; !rest.empty();) {
    const std::string host = to_lower(host_as_written(trim(take_field(rest, ","))));
    if (!host.empty() && !is_loopback(host) && !is_no_tpu_host(host)) return true;
  }
  return false;
}

/// The workers in GKE's variables, their slice not placed yet; `errc::absent` if they list none.
inline result<resolution> read_gke_workers(std::string_view job_name, std::uint16_t port,
                                           const context& ctx) {
  const auto list = find_tpu_host_list(ctx);
  if (!list) return list.error();
  auto found = read_workers(*list, job_name, port);
  const auto id = ctx.env("TPU_WORKER_ID");
  if (!found || !id || is_tpu_placeholder(*id)) return found;
  if (auto set = set_own_worker(*found, "TPU_WORKER_ID", *id); !set) return set.error();
  // A Job numbers pods, and a pod may hold several workers.
  if (ctx.env("JOB_COMPLETION_INDEX")) found->set_rank_variable("JOB_COMPLETION_INDEX");
  return found;
}

/// Whether the variables leave nothing to learn from the metadata about this machine's slice.
inline bool variables_place_slice(const context& ctx) {
  const auto slices = ctx.env("MEGASCALE_NUM_SLICES");
  if (!slices) return ctx.env("TPU_SKIP_MDS_QUERY") && ctx.env("TPU_WORKER_ID");
  return *slices == "1" ||
         (ctx.env("MEGASCALE_SLICE_ID") && ctx.env("MEGASCALE_COORDINATOR_ADDRESS"));
}

}  // namespace roster::detail
