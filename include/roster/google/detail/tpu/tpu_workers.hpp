#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <roster/context.hpp>
#include <roster/limits.hpp>
#include <roster/listing.hpp>

// What variables and a TPU VM's metadata say of a TPU's workers.
namespace roster::detail {

/// JAX's choice. The port in `MEGASCALE_COORDINATOR_ADDRESS` is the TPU runtime's own.
inline constexpr std::uint16_t slice_coordinator_port = 8482;

/// A list of workers in rank order, and where it was found.
struct worker_list {
  std::string origin;
  std::string text;
  /// Whether an entry may be `name:id:ip`, as in the metadata.
  bool triples = false;
};

constexpr std::string_view host_of_triple(std::string_view entry) {
  std::string_view rest = entry;
  take_field(rest, ":");
  take_field(rest, ":");
  return rest.empty() || contains(rest, ":") || is_ipv6(entry) ? entry : rest;
}

inline result<resolution> read_workers(const worker_list& list, std::string_view job_name,
                                       std::uint16_t port) {
  listing workers{list.origin};
  std::size_t size = 0;
  for (std::string_view rest = trim(list.text); !rest.empty(); ++size) {
    if (size == limits::tasks) {
      return fail(errc::limit_exceeded, list.origin, " lists over ", limits::tasks, " workers");
    }
    // An empty entry is refused: dropping it would shift the ranks after it.
    const std::string_view entry = trim(take_field(rest, ","));
    const auto where = parse_address(list.triples ? host_of_triple(entry) : entry, port);
    if (!where) return where.error().within(cat(list.origin, ", worker ", size));
    workers.add({to_string(*where), {}, {}, false, std::string{job_name}});
  }
  if (size == 0) return invalid(list.origin, " lists no workers");
  workers.expect(std::string{job_name}, size);
  auto found = workers.finish();
  if (found) found->set_rpc_layer("grpc");
  return found;
}

inline result<std::int32_t> read_number_below(std::string_view name, std::string_view text,
                                              std::size_t end) {
  const auto number = parse_index(trim(text));
  if (number && static_cast<std::size_t>(*number) < end) return *number;
  return invalid(name, " is ", quote(text), ", not a whole number from 0 to ", end - 1);
}

/// Marks this process in what `read_workers` gave.
inline result<void> set_own_worker(resolution& found, std::string_view name,
                                   std::string_view text) {
  const job& workers = *found.spec().begin();
  const auto index = read_number_below(name, text, workers.size());
  if (!index) return index.error().within(found.origin());
  found.set_self({workers.name(), *index});
  return {};
}

/// A variable, else its value among the `KEY: 'value'` lines of the `tpu-env` metadata; or empty.
inline std::string tpu_setting(std::string_view key, std::string_view tpu_env, const context& ctx) {
  if (const auto set = ctx.env(key)) return std::string{trim(*set)};
  std::string_view found;
  while (!tpu_env.empty()) {
    std::string_view line = take_field(tpu_env, "\r\n");
    if (trim(take_field(line, ":")) != key) continue;
    line = trim(line);
    found = take_word(line, "'\"");
  }
  return std::string{found};
}

/// Places what `read_workers` gave among the job's slices, if it has several.
inline result<void> place_slice(resolution& found, std::string_view tpu_env, const context& ctx) {
  const std::string count_text = tpu_setting("MEGASCALE_NUM_SLICES", tpu_env, ctx);
  if (count_text.empty()) return {};
  const job& workers = *found.spec().begin();
  const std::size_t most = limits::tasks / workers.size();
  const auto count = parse_unsigned(count_text, static_cast<std::uint32_t>(most)).value_or(0);
  if (count == 0) {
    return invalid("MEGASCALE_NUM_SLICES is ", quote(count_text), ", not a number from 1 to ",
                   most);
  }
  if (count == 1) return {};
  // Without its own id every slice would take itself for the first.
  const auto id = read_number_below("MEGASCALE_SLICE_ID",
                                    tpu_setting("MEGASCALE_SLICE_ID", tpu_env, ctx), count);
  if (!id) return id.error();

  const auto size = static_cast<std::int32_t>(workers.size());
  slice part{*id * size, static_cast<std::int32_t>(count) * size};
  std::string leader = tpu_setting("MEGASCALE_COORDINATOR_ADDRESS", tpu_env, ctx);
  if (leader.empty() && *id == 0) leader = *found.spec().task_address(workers.name(), 0);
  if (!leader.empty()) {
    const auto where = parse_address(leader, slice_coordinator_port);
    if (!where) return where.error().within("MEGASCALE_COORDINATOR_ADDRESS");
    part.coordinator = to_string(address{where->host, slice_coordinator_port});
  }
  found.set_origin(cat(found.origin(), " (slice ", *id, " of ", count, ": ranks ", part.first_rank,
                       " to ", part.first_rank + size - 1, " of ", part.world_size, ")"));
  found.set_slice(std::move(part));
  return {};
}

/// The workers in GKE's variables, their slice not placed yet; `errc::absent` if they are not set.
inline result<resolution> read_gke_workers(std::string_view job_name, std::uint16_t port,
                                           const context& ctx) {
  for (const char* name : {"TPU_PROCESS_ADDRESSES", "TPU_WORKER_HOSTNAMES"}) {
    const auto text = ctx.env(name);
    if (!text) continue;
    auto found = read_workers({name, *text}, job_name, port);
    if (!found) return found;
    if (const auto id = ctx.env("TPU_WORKER_ID")) {
      if (auto set = set_own_worker(*found, "TPU_WORKER_ID", *id); !set) return set.error();
    }
    return found;
  }
  return error{errc::absent, "TPU_PROCESS_ADDRESSES and TPU_WORKER_HOSTNAMES are not set"};
}

/// The attributes of a TPU VM.
struct tpu_attributes {
  std::string endpoints;
  std::string worker_number;
  std::string tpu_env;
};

inline result<resolution> read_vm_workers(const tpu_attributes& vm, std::string_view job_name,
                                          std::uint16_t port, const context& ctx) {
  auto found = read_workers({"this TPU VM's metadata", vm.endpoints, true}, job_name, port);
  if (!found) return found;
  auto sound = set_own_worker(*found, "agent-worker-number", vm.worker_number);
  if (sound) sound = place_slice(*found, vm.tpu_env, ctx);
  if (!sound) return sound.error();
  return found;
}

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

}  // namespace roster::detail
