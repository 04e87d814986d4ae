#pragma once

#include <chrono>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <roster/format/detail/json_value.hpp>
#include <roster/net/batch.hpp>
#include <roster/net/detail/status.hpp>
#include <roster/net/url.hpp>
#include <roster/os/detail/first_variable.hpp>
#include <roster/os/read_file.hpp>

namespace roster::detail {

inline std::string metadata_override(const context& ctx) {
  return first_variable(ctx, {"GCE_METADATA_HOST", "GCE_METADATA_ROOT", "GCE_METADATA_IP"});
}

inline constexpr std::string_view gce_check_is_disabled =
    "NO_GCE_CHECK is set, so the metadata server is not asked";

inline bool gce_check_disabled(const context& ctx) {
  return to_lower(ctx.env("NO_GCE_CHECK").value_or("")) == "true";
}

inline bool has_google_firmware(const context& ctx) {
  return !gce_check_disabled(ctx) &&
         starts_with(os::read_file("/sys/class/dmi/id/product_name", ctx).value_or({}), "Google");
}

/// A new pod's server starts after the pod. google-auth gives it 15 seconds, and up to a tenth
/// more.
inline constexpr std::chrono::seconds metadata_start_up{17};

inline bool is_from_metadata_server(const net::response& reply) {
  return reply.find_header("Metadata-Flavor") == "Google";
}

/// The error for a reply's status. It includes the server's own text, unless that is a web page.
inline error metadata_refusal(const net::response& reply) {
  const errc code = code_of_status(reply.status);
  const std::string_view said = trim(reply.body);
  // The server throttles only this VM, so there is no reason to hold back other calls.
  return fail(code == errc::rate_limited ? errc::unavailable : code,
              describe_status(reply.status, std::string{starts_with(said, "<") ? "" : said}));
}

inline result<void> check_metadata_reply(const net::response& reply) {
  constexpr const char* stranger =
      "the server that answered is not a metadata server, so this is not a GCE VM";
  if (reply.ok()) {
    if (is_from_metadata_server(reply)) return {};
    return fail(errc::absent, stranger);
  }
  const error refused = metadata_refusal(reply);
  if (is_from_metadata_server(reply) || refused.code() == errc::unavailable) return refused;
  return fail(errc::absent, stranger, " (", refused.message(), ")");
}

/// Checks the reply for a key that may be unset. GKE's server has been known to leave its header
/// out of such replies, so another call must show that this is a metadata server.
inline result<void> check_optional_metadata_reply(const net::response& reply) {
  if (reply.status == 404) return metadata_refusal(reply);
  return check_metadata_reply(reply);
}

/// Whether a metadata server is to be expected: a variable names one, or the firmware is Google's.
/// It uses no network.
inline bool expects_metadata_server(const context& ctx) {
  return !metadata_override(ctx).empty() || has_google_firmware(ctx);
}

/// Receives a metadata value. The code is `errc::absent` off GCE, and `errc::not_found` for a key
/// that is not set.
using metadata_handler = std::function<result<void>(result<std::string>)>;

/// The call that reads `path`, such as `instance/zone`, from the metadata server.
inline net::call metadata_call(std::string_view path, const context& ctx, metadata_handler done) {
  std::string host = metadata_override(ctx);
  net::call wanted{cat("asking the metadata server for ", path.substr(0, path.find('?')))};
  if (host.empty() && gce_check_disabled(ctx)) {
    wanted.prepare = [](net::request&) -> result<void> {
      return fail(errc::absent, gce_check_is_disabled);
    };
  } else if (const auto server = parse_address(host, 80); !host.empty() && !server) {
    wanted.prepare = [fault = server.error()](net::request&) -> result<void> {
      return fault.within("GCE_METADATA_HOST");
    };
  }
  // Outside GCE nothing answers, and we need to find that out quickly. On GCE the network may still
  // be coming up.
  const bool on_gce = host.empty() && has_google_firmware(ctx);
  if (!on_gce) {
    wanted.connect_attempts = 1;
    wanted.request.connect_timeout = std::chrono::milliseconds{1500};
  }
  const bool named_in_pod = !host.empty() && ctx.env("KUBERNETES_SERVICE_HOST");
  if (has_google_firmware(ctx) || (named_in_pod && !gce_check_disabled(ctx))) {
    wanted.connect_patience = metadata_start_up;
  }
  if (host.empty()) host = "metadata.google.internal";
  wanted.request.url = cat("http://", host, "/computeMetadata/v1/", path);
  wanted.request.headers = {{"Metadata-Flavor", "Google"}};
  wanted.attempt_timeout = std::chrono::seconds{10};
  wanted.check = check_metadata_reply;
  wanted.done = [on_gce, done = std::move(done)](result<net::response> reply) {
    if (reply) return done(std::move(reply->body));
    if (on_gce || reply.error().code() != errc::unreachable) return done(reply.error());
    return done(fail(errc::absent, "this is not a GCE VM (", reply.error().message(), ")"));
  };
  return wanted;
}

/// Reads one value from the metadata server, with the error codes of `metadata_handler`.
inline result<std::string> read_metadata(const net::any_transport& transport, std::string_view path,
                                         const context& ctx, const net::retry_policy& policy = {}) {
  std::string value;
  http_batch calls{transport, ctx, policy};
  calls.add(metadata_call(path, ctx, [&value](result<std::string> got) -> result<void> {
    if (!got) return got.error();
    value = std::move(*got);
    return {};
  }));
  if (auto ran = calls.run(); !ran) return ran.error();
  return value;
}

/// Who this VM is.
struct vm_identity {
  std::string id;          ///< In decimal.
  std::string name;        ///< As the Compute API knows it.
  std::string zone;        ///< Such as `us-central1-a`.
  std::string created_by;  ///< The `created-by` attribute, unchecked; or empty.
};

/// The metadata path whose value `parse_vm_identity` reads.
inline constexpr std::string_view vm_identity_path = "instance/?recursive=true";

/// Reads the value at `vm_identity_path`.
inline result<vm_identity> parse_vm_identity(std::string_view json) {
  const json_object vm = parse_json_object(json).value_or({});
  vm_identity self{json_digits(vm, "id"), std::string{json_text(vm, "name")},
                   std::string{last_segment(json_text(vm, "zone"))},
                   std::string{json_text(json_child(vm, "attributes"), "created-by")}};
  if (!self.name.empty() && !self.zone.empty()) return self;
  return error{errc::bad_reply, "the metadata server does not give this VM's name and zone"};
}

}  // namespace roster::detail
