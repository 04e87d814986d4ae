#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/google/detail/tpu/queued_resources.hpp>

// The Cloud TPU API, version 2.
namespace roster::detail {

inline constexpr api_service tpu_service{"tpu", "", "CLOUDSDK_API_ENDPOINT_OVERRIDES_TPU"};

struct tpu_ref {
  std::string project;
  std::string zone;
  std::string name;

  std::string label() const { return cat("the TPU ", project, "/", zone, "/", name); }

  std::string gcloud(std::string_view verb) const {
    return cat("`gcloud compute tpus tpu-vm ", verb, " ", name, " --zone=", zone,
               " --project=", project, "`");
  }
};

struct tpu_endpoint {
  std::string internal_ip;
  std::string external_ip;
  std::string port;  // Empty if there is none.
};

struct tpu_node {
  std::string state;
  std::string health;  // Empty if not reported, as TPU VMs often leave it.
  std::string health_description;
  std::string accelerator;
  std::string runtime;
  bool multislice = false;
  std::vector<tpu_endpoint> endpoints{};

  bool ready() const { return state == "READY"; }
  bool unhealthy() const { return !health.empty() && health != "HEALTHY"; }
  bool beyond_recovery() const {
    return state == "PREEMPTED" || state == "TERMINATED" || state == "DELETING";
  }

  std::string condition() const {
    return cat(state, ", and its health is ", health.empty() ? "not reported" : health,
               health_description.empty() ? "" : cat(" (", health_description, ")"));
  }

  /// What to do about a node that is not ready, or not healthy.
  std::string advice(const tpu_ref& ref) const {
    if (beyond_recovery()) return "it cannot recover: delete it and create it again";
    if (state == "STOPPED" || state == "STOPPING") return "start it with " + ref.gcloud("start");
    if (!ready())
      return cat("wait until it is READY, as ", option_name{"roster::wait_for"}, " does");
    if (health == "UNHEALTHY_MAINTENANCE") return "wait for the maintenance to end";
    return cat("restart it with ", ref.gcloud("stop"), " and then `start`");
  }
};

inline result<tpu_node> read_tpu_node(const json_object& fields) {
  const auto text = [&fields](std::string_view key) {
    return printable(std::string{json_text(fields, key)});
  };
  if (text("name").empty()) return error{errc::bad_reply, "the reply describes no TPU"};
  tpu_node node{text("state"), text("health"), text("healthDescription"), text("acceleratorType"),
                text("runtimeVersion")};
  if (node.state.empty()) node.state = "STATE_UNSPECIFIED";
  if (node.health == "HEALTH_UNSPECIFIED") node.health.clear();
  node.multislice = json_flag(fields, "multisliceNode");
  for (const auto& each : json_list(fields, "networkEndpoints")) {
    const json_object& worker = json_child(each);
    const std::string port = json_digits(worker, "port");
    node.endpoints.push_back(
        {std::string{json_text(worker, "ipAddress")},
         std::string{json_text(json_child(worker, "accessConfig"), "externalIp")},
         port == "0" ? "" : port});
  }
  return node;
}

inline api_request tpu_request(std::string purpose, const std::string& project,
                               std::string_view zone, std::string_view path,
                               std::string permission) {
  return {std::move(purpose),
          {project, std::move(permission), "roles/tpu.viewer"},
          "GET",
          cat("v2/projects/", project, "/locations/", zone, "/", path)};
}

/// Such as `us-central1-a/oak (READY), europe-west4-a/fir (STOPPED)`. The zone `-` is all zones.
inline result<std::string> list_tpus(api_client& api, const std::string& project,
                                     std::string_view zone, const context& ctx) {
  api_request wanted = tpu_request("listing the TPUs", project, zone, "nodes", "tpu.nodes.list");
  wanted.query = {{"fields", "nextPageToken,nodes(name,state)"}};
  short_list names;
  http_batch calls = api.new_batch(ctx);
  api.add_listing(calls, std::move(wanted), "nodes", [&](result<api_page> page) -> result<bool> {
    if (!page) return page.error();
    for (const auto& each : json_list(page->body, "nodes")) {
      const std::string_view path = json_text(json_child(each), "name");
      names.add(
          printable(cat(last_segment(path.substr(0, path.rfind("/nodes/"))), "/",
                        last_segment(path), " (", json_text(json_child(each), "state"), ")")));
    }
    return true;
  });
  if (auto ran = calls.run(); !ran) return ran.error();
  return names.str();
}

/// Why the TPU is missing, if a queued resource tells.
inline std::optional<error> queued_tpu(api_client& api, const tpu_ref& ref, const context& ctx) {
  const auto queued =
      find_queued_resource(api,
                           tpu_request("listing the queued resources", ref.project, ref.zone,
                                       "queuedResources", "tpu.nodes.list"),
                           ref.name, ctx);
  if (!queued) {
    // A temporary fault must not end a wait that may have taken hours.
    if (ctx.waiting() && queued.error().retryable()) return queued.error();
    ctx.log(log_level::debug, queued.error().message());
  }
  if (!queued || !*queued) return std::nullopt;
  if (!(*queued)->other_nodes.empty()) {
    return fail(errc::not_found, ref.label(), " does not exist: ", ref.name,
                " is a queued resource, which is ", (*queued)->state)
        .with_hint("name a node that it asks for: " + (*queued)->other_nodes);
  }
  const std::string why = cat("its queued resource, ", (*queued)->name, ", is ", (*queued)->state);
  if ((*queued)->may_make_nodes()) {
    return fail(errc::not_ready, ref.label(), " does not exist yet: ", why)
        .with_hint("wait until it is READY, as ", option_name{"roster::wait_for"}, " does");
  }
  return fail(errc::not_found, ref.label(), " does not exist: ", why)
      .with_hint("delete the queued resource and create it again");
}

inline error missing_tpu(api_client& api, const tpu_ref& ref, const context& ctx) {
  constexpr std::chrono::seconds patience{5};
  if (auto queued = queued_tpu(api, ref, ctx.with_timeout(patience))) return std::move(*queued);
  const std::string label = ref.label() + api.note_of_defaults();
  // A wrong zone is the likeliest mistake, so the search covers all zones first.
  for (const std::string& zone : {std::string{"-"}, ref.zone}) {
    const auto others = list_tpus(api, ref.project, zone, ctx.with_timeout(patience));
    if (others) {
      return fail(errc::not_found, label, " does not exist; the TPUs in ",
                  zone == "-" ? ref.project : zone, ": ", *others);
    }
    ctx.log(log_level::debug, others.error().message());
  }
  return fail(errc::not_found, label, " does not exist, and the others cannot be listed");
}

inline result<tpu_node> get_tpu(api_client& api, const tpu_ref& ref, const context& ctx) {
  api_request wanted = tpu_request("reading " + ref.label(), ref.project, ref.zone,
                                   "nodes/" + ref.name, "tpu.nodes.get");
  json_object fields;
  http_batch calls = api.new_batch(ctx);
  api.add(calls, std::move(wanted), [&fields](result<json_object> reply) -> result<void> {
    if (!reply) return reply.error();
    fields = std::move(*reply);
    return {};
  });
  if (auto ran = calls.run(); !ran) {
    return ran.error().code() == errc::not_found ? missing_tpu(api, ref, ctx) : ran.error();
  }
  auto node = read_tpu_node(fields);
  if (!node) return node.error().within(ref.label());
  return node;
}

}  // namespace roster::detail
