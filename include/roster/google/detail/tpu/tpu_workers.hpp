#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include <roster/context.hpp>
#include <roster/format/detail/host_words.hpp>
#include <roster/limits.hpp>
#include <roster/listing.hpp>

// What variables and a TPU VM's metadata say of a TPU's workers.
namespace roster::detail {

/// The port of a worker that has none.
inline constexpr std::uint16_t usual_tpu_port = 8470;

/// JAX's choice, just above the ports that the TPU's runtime usually has.
inline constexpr std::uint16_t tpu_coordinator_port = 8482;

/// libtpu's word for a TPU that is all on this machine.
inline constexpr std::string_view lone_tpu_host = "local";

/// Whether a word in one of libtpu's lists stands in for a host.
inline bool is_no_tpu_host(std::string_view host) {
  return is_missing_value(host) || may_be_missing_value(host) || to_lower(host) == lone_tpu_host;
}

/// What an entry of a list may be, besides an address.
enum class worker_form {
  address,
  metadata,  // `name:id:ip`
  libtpu,    // `name:port:ip`; or a host without a port, once for each of its workers.
};

/// A list of workers in rank order, and where it was found.
struct worker_list {
  std::string origin;
  std::string text;
  worker_form form = worker_form::address;
};

/// Reads the entries of one list in turn.
class worker_reader {
 public:
  worker_reader(worker_form form, std::uint16_t port) : form_{form}, port_{port} {}

  result<address> read(std::string_view entry) {
    if (form_ == worker_form::libtpu && is_no_tpu_host(host_as_written(entry))) {
      return invalid(quote(entry), " is a placeholder, not a host")
          .with_hint("put the worker's address in its place");
    }
    if (form_ == worker_form::address || is_ipv6(entry)) return parse_address(entry, port_);
    std::string_view last = entry;
    const std::string_view name = take_field(last, ":");
    const std::string_view middle = take_field(last, ":");
    if (!starts_with(name, "[") && !starts_with(middle, "//") && is_host(last)) {
      const bool has_port = form_ == worker_form::libtpu && !middle.empty() && middle != "unknown";
      const auto port = has_port ? parse_port(middle) : port_;
      if (!port) return port.error();
      return parse_address(last, *port);
    }
    if (form_ != worker_form::libtpu || name != entry) return parse_address(entry, port_);
    const std::size_t port = port_ + times_listed_[std::string{entry}]++;
    if (port > UINT16_MAX) return bad_port(cat(port));
    return parse_address(entry, static_cast<std::uint16_t>(port));
  }

 private:
  worker_form form_;
  std::uint16_t port_;
  std::map<std::string, std::size_t> times_listed_;
};

/// Whether the TPU's runtime holds the port of `entry`, which was read as `port`.
inline bool is_runtimes_port(std::string_view entry, worker_form form, std::uint16_t port) {
  if (port >= usual_tpu_port && port < tpu_coordinator_port) return true;
  // Any port that libtpu's list spells out is its own.
  const auto spelt = worker_reader{form, usual_tpu_port}.read(entry);
  return form == worker_form::libtpu && spelt && spelt->port != usual_tpu_port;
}

inline result<resolution> read_workers(const worker_list& list, std::string_view job_name,
                                       std::uint16_t port) {
  listing workers{list.origin};
  worker_reader reader{list.form, port};
  bool port_is_taken = false;
  std::size_t size = 0;
  for (std::string_view rest = trim(list.text); !rest.empty(); ++size) {
    if (size == limits::tasks) {
      return fail(errc::limit_exceeded, list.origin, " lists over ", limits::tasks, " workers");
    }
    // An empty entry is refused: dropping it would shift the ranks after it.
    const std::string_view entry = trim(take_field(rest, ","));
    const auto where = reader.read(entry);
    if (!where) return where.error().within(cat(list.origin, ", worker ", size));
    if (size == 0) port_is_taken = is_runtimes_port(entry, list.form, where->port);
    workers.add({to_string(*where), {}, {}, false, std::string{job_name}});
  }
  if (size == 0) return invalid(list.origin, " lists no workers");
  workers.expect(std::string{job_name}, size);
  auto found = workers.finish();
  if (!found) return found;
  found->set_rpc_layer("grpc");
  if (port_is_taken) found->set_coordinator_port(tpu_coordinator_port);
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
  // Without its own id, every slice would assume that it is the first.
  const auto id = read_number_below("MEGASCALE_SLICE_ID",
                                    tpu_setting("MEGASCALE_SLICE_ID", tpu_env, ctx), count);
  if (!id) return id.error();

  const auto size = static_cast<std::int32_t>(workers.size());
  slice part{*id * size, static_cast<std::int32_t>(count) * size};
  std::string leader = tpu_setting("MEGASCALE_COORDINATOR_ADDRESS", tpu_env, ctx);
  if (leader.empty() && *id == 0) leader = *found.spec().task_address(workers.name(), 0);
  if (!leader.empty()) {
    const auto where = parse_address(leader, tpu_coordinator_port);
    if (!where) return where.error().within("MEGASCALE_COORDINATOR_ADDRESS");
    part.coordinator = to_string(address{where->host, tpu_coordinator_port});
  }
  found.set_origin(cat(found.origin(), " (slice ", *id, " of ", count, ": ranks ", part.first_rank,
                       " to ", part.first_rank + size - 1, " of ", part.world_size, ")"));
  found.set_slice(std::move(part));
  return {};
}

/// The attributes of a TPU VM.
struct tpu_attributes {
  std::string endpoints;
  std::string worker_number;
  std::string tpu_env;
};

inline result<resolution> read_vm_workers(const tpu_attributes& vm, std::string_view job_name,
                                          std::uint16_t port, const context& ctx) {
  auto found =
      read_workers({"this TPU VM's metadata", vm.endpoints, worker_form::metadata}, job_name, port);
  if (!found) return found;
  auto sound = set_own_worker(*found, "agent-worker-number", vm.worker_number);
  if (sound) sound = place_slice(*found, vm.tpu_env, ctx);
  if (!sound) return sound.error();
  return found;
}

}  // namespace roster::detail
