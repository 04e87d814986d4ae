#include "scenario.hpp"

#include "options.hpp"

namespace roster_emulator {
namespace {

void apply_settings(world& state, const options& in) {
  in.read("project", state.project);
  in.read("project_number", state.project_number);
  in.read("project_metadata", state.project_metadata);
  in.read("zone", state.zone);
  state.zones[state.zone];
  in.read("unreachable", state.unreachable);
  in.read("delay_ms", state.delay_ms);
  in.read("page_cap", state.page_cap);
  if (state.page_cap < 1) in.fail("'page_cap' must be positive");
  in.read("empty_pages", state.empty_pages);
  in.read("self", state.self);
  in.read("universe_domain", state.universe_domain);
  in.read("external_ip_404", state.external_ip_404);
  in.read("metadata_skew", state.metadata_skew);
  in.read("refresh_tokens", state.refresh_tokens);
  in.read("subject_tokens", state.subject_tokens);
  in.read("denied", state.denied);
  in.read("token_lifetime", state.token_lifetime);
  in.read("operation_polls", state.operation_polls);
  in.read("operation_ms", state.operation_ms);
  in.read("conflict_in_operation", state.conflict_in_operation);
}

void apply_quota(world& state, const json::value& entry) {
  const options in{entry, "quota", "requests filtered_lists window_ms"};
  state.requests = {in.get("requests", -1LL)};
  state.filtered_lists = {in.get("filtered_lists", -1LL)};
  const auto window_ms = in.get("window_ms", 60000LL);
  if (window_ms < 1) in.fail("'window_ms' must be positive");
  state.window_ms = window_ms;
  state.window_start = wall_clock::now();
}

void apply_token(world& state, const std::string& token, const json::value& entry) {
  if (entry.is_null()) {
    state.tokens.erase(token);
    return;
  }
  const options in{entry, "tokens", "principal scopes denied expires_in"};
  auto& given = state.tokens[token];
  in.read("principal", given.principal);
  in.read("scopes", given.scopes);
  in.read("denied", given.denied);
  if (in.find("expires_in")) {
    given.expires = wall_clock::now() + std::chrono::seconds{in.get("expires_in", 0LL)};
  }
}

void apply_account(account& changed, const json::value& entry) {
  const options in{entry, "accounts", "keys denied impersonators"};
  for (const auto& [id, pem] : in.get<string_map>("keys")) changed.keys[id] = read_key(pem);
  in.read("denied", changed.denied);
  in.read("impersonators", changed.impersonators);
}

void apply_tpu(world& state, const json::value& entry) {
  const options in{entry, "tpus", "name zone node delete"};
  const auto name = in.get<std::string>("name");
  if (!is_resource_name(name)) in.fail("'" + name + "' is no valid name");
  const auto key = in.get("zone", state.zone) + '/' + name;
  if (in.get("delete", false)) {
    state.tpus.erase(key);
    return;
  }
  auto& node = state.tpus[key];
  if (node.empty()) {
    node = {{"id", std::to_string(7000000000000000000 + ++state.serial)},
            {"state", "READY"},
            {"health", "HEALTHY"},
            {"acceleratorType", "v3-8"},
            {"runtimeVersion", "tpu-vm-tf-2.19.0"},
            {"apiVersion", "V2"}};
  }
  for (const auto& member : in.get<json::object>("node")) {
    node[member.key()] = member.value();
    if (member.value().is_null()) node.erase(member.key());
  }
}

void apply_queued_resource(world& state, const json::value& entry) {
  const options in{entry, "queued_resources", "name zone state node_spec"};
  auto& made =
      state.queued_resources[in.get("zone", state.zone) + '/' + in.get<std::string>("name")];
  made["state"].emplace_object()["state"] = in.get<std::string>("state");
  const auto spec = in.get<json::object>("node_spec");
  if (!spec.empty()) made["tpu"].emplace_object()["nodeSpec"].emplace_array().push_back(spec);
}

void read_action(const options& in, fault& made) {
  static const std::map<std::string, std::pair<delivery, bool>> actions{
      {"", {delivery::whole, true}},           {"reset", {delivery::reset, false}},
      {"close", {delivery::close, false}},     {"close_after", {delivery::close_after, true}},
      {"lose_reply", {delivery::reset, true}}, {"stall", {delivery::stall, false}},
      {"trickle", {delivery::trickle, true}},  {"truncate", {delivery::truncate, true}},
      {"endless", {delivery::endless, false}}};
  const auto name = in.get<std::string>("action");
  const auto found = actions.find(name);
  if (found == actions.end()) in.fail("unknown action '" + name + "'");
  made.how = found->second.first;
  made.serves = in.get("serve", found->second.second && !made.replacement);
}

std::optional<reply> read_replacement(const options& in) {
  const auto* body = in.find("body");
  const bool redirects = in.find("redirect") != nullptr;
  if (!body && !redirects && !in.find("status")) return std::nullopt;
  const auto status = static_cast<int>(in.get("status", redirects ? 302LL : 200LL));
  auto made = in.get("html", redirects)
                  ? html_error(status)
                  : api_error(status, in.get<std::string>("reason", "backendError"),
                              in.get<std::string>("message", "A scripted fault."));
  if (body) made.body = body->is_string() ? in.get<std::string>("body") : json_reply(*body).body;
  in.read("content_type", made.content_type);
  in.read("headers", made.headers);
  if (redirects) in.read("redirect", made.headers["Location"]);
  return made;
}

}  // namespace

fault read_fault(const json::value& entry) {
  const options in{entry, "faults",
                   "method path vm nth count action serve status reason message body html "
                   "content_type headers redirect delay_ms interval_ms before after"};
  fault made;
  in.read("method", made.method);
  in.read("vm", made.vm);
  if (in.find("path")) made.target.emplace(".*(?:" + in.get<std::string>("path") + ").*");
  in.read("nth", made.nth);
  in.read("count", made.count);
  in.read("delay_ms", made.delay_ms);
  in.read("interval_ms", made.interval_ms);
  in.read("before", made.before);
  in.read("after", made.after);
  made.replacement = read_replacement(in);
  read_action(in, made);
  return made;
}

void apply_scenario(world& state, const json::value& scenario) {
  const options in{scenario, "scenario",
                   "project project_number project_metadata zone groups vms tpus unreachable "
                   "queued_resources metadata_skew "
                   "delay_ms page_cap empty_pages self universe_domain external_ip_404 tokens "
                   "revoke_tokens accounts refresh_tokens subject_tokens denied token_lifetime "
                   "quota operation_polls operation_ms conflict_in_operation faults clear_faults"};
  apply_settings(state, in);
  for (const auto& entry : in.get<json::array>("groups")) apply_group(state, entry);
  for (const auto& entry : in.get<json::array>("vms")) apply_vms(state, entry);
  for (const auto& entry : in.get<json::array>("tpus")) apply_tpu(state, entry);
  for (const auto& entry : in.get<json::array>("queued_resources")) {
    apply_queued_resource(state, entry);
  }
  if (in.get("revoke_tokens", false)) state.tokens.clear();
  for (const auto& entry : in.get<json::object>("tokens")) {
    apply_token(state, std::string{entry.key()}, entry.value());
  }
  for (const auto& entry : in.get<json::object>("accounts")) {
    apply_account(state.accounts[std::string{entry.key()}], entry.value());
  }
  if (const auto* entry = in.find("quota")) apply_quota(state, *entry);
  if (in.get("clear_faults", false)) state.faults.clear();
  for (const auto& entry : in.get<json::array>("faults")) state.faults.push_back(read_fault(entry));
}

}  // namespace roster_emulator
