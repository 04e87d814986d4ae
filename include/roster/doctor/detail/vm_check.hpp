#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <roster/doctor/detail/check_outcome.hpp>
#include <roster/google/detail/metadata.hpp>

namespace roster::detail {

/// Asks whether there is a metadata server. It asks once and briefly, unless a source would also
/// wait for the server to start. A busy server counts as present.
inline result<void> find_metadata_server(const net::any_transport& transport,
                                         const net::retry_policy& retry, const context& ctx) {
  if (has_google_firmware(ctx) && metadata_override(ctx).empty()) return {};
  bool answered = false;
  net::call wanted = metadata_call("instance/id", ctx, {});
  if (wanted.connect_patience == clock::duration::zero()) wanted.max_attempts = 1;
  wanted.attempt_timeout = std::chrono::milliseconds{1500};
  wanted.check = [&answered](const net::response& reply) {
    auto sound = check_metadata_reply(reply);
    answered = sound || sound.error().code() != errc::absent;
    return sound;
  };
  const auto reply = net::fetch(transport, std::move(wanted), ctx, retry);
  if (answered) return {};
  return reply.error();
}

inline result<void> describe_vm(diagnostics_report& report, const net::any_transport& transport,
                                const net::retry_policy& retry, const context& ctx) {
  const auto text = read_metadata(transport, vm_identity_path, ctx, retry);
  if (!text) return text.error();
  const auto vm = parse_vm_identity(*text);
  if (!vm) return vm.error();
  report.gce_vm_id = if_known(vm->id);
  report.gce_vm_name = vm->name;
  report.gce_vm_zone = vm->zone;
  const json_object fields = *parse_json_object(*text);
  const json_object& nic = json_first(fields, "networkInterfaces");
  report.gce_vm_internal_ip = if_known(json_text(nic, "ip"));
  report.gce_vm_ip = if_known(json_text(json_first(nic, "accessConfigs"), "externalIp"));

  const auto project = read_metadata(transport, "project/project-id", ctx, retry);
  if (!project) return project.error();
  report.project_id = if_known(trim(*project));
  return {};
}

inline check_outcome check_vm(diagnostics_report& report, const net::any_transport& transport,
                              const net::retry_policy& retry, const context& ctx) {
  const auto present = find_metadata_server(transport, retry, ctx);
  if (!present && present.error().code() == errc::invalid_input) {
    return failed(present.error().message(), "set GCE_METADATA_HOST to HOST:PORT, or unset it");
  }
  report.is_running_on_gce = present.has_value();
  if (!present) {
    return skipped(cat("this is not a GCE VM (", present.error().message(), ")"),
                   "roster does not need a VM, but without one you must give the project, the zone "
                   "and the credentials");
  }
  if (auto described = describe_vm(report, transport, retry, ctx); !described) {
    return failed(described.error().message(),
                  "try again in a minute, as the server is busy while a VM boots or migrates; if "
                  "it lasts, look for a firewall rule or a proxy on this VM");
  }
  return passed(cat("this is the VM ", *report.gce_vm_name, " in ", *report.gce_vm_zone,
                    report.gce_vm_ip ? "" : ", without an external address"));
}

/// A context under which nothing waits for the metadata server again.
inline context without_metadata_server(const context& ctx) {
  return ctx.with_env([ctx](std::string_view name) -> std::optional<std::string> {
    if (name == "NO_GCE_CHECK") return "true";
    return starts_with(name, "GCE_METADATA_") ? std::nullopt : ctx.env(name);
  });
}

}  // namespace roster::detail
