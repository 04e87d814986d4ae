#include <cctype>
#include <cstdio>

#include "access.hpp"
#include "services.hpp"

namespace roster_emulator {
namespace {

json::object nic_tree(const world& state, const nic& card) {
  json::object tree{
      {"network", "projects/" + std::to_string(state.project_number) + "/networks/default"},
      {"mtu", 1460}};
  if (!card.ip.empty()) tree["ip"] = card.ip;
  const auto& ipv6 = card.ipv6.empty() ? card.external_ipv6 : card.ipv6;
  if (!ipv6.empty()) tree["ipv6s"] = array_of(json::string{ipv6});
  if (!card.external_ip.empty() || !state.external_ip_404) {
    tree["accessConfigs"] =
        array_of({{"externalIp", card.external_ip}, {"type", "ONE_TO_ONE_NAT"}});
  }
  return tree;
}

json::object accounts_tree(const vm& self) {
  if (self.service_account.empty()) return {};
  json::array scopes;
  for (const auto& scope : self.scopes) scopes.emplace_back(scope_prefix + scope);
  const json::object entry{
      {"aliases", array_of("default")}, {"email", self.service_account}, {"scopes", scopes}};
  return {{"default", entry}, {self.service_account, entry}};
}

json::object scheduling_tree(const vm& self) {
  return {{"automaticRestart", "TRUE"},
          {"onHostMaintenance", self.notices.on_host_maintenance},
          {"preemptible", "FALSE"}};
}

/// Everything, as `?recursive=true` shows it.
json::value metadata_tree(const world& state, const vm& self) {
  json::array nics;
  for (const auto& card : self.nics) nics.push_back(nic_tree(state, card));
  const auto project = "projects/" + std::to_string(state.project_number);
  const auto dns_name = self.name + '.' + self.zone + ".c." + state.project + ".internal";
  json::object tree;
  tree["instance"] = {{"attributes", to_object(self.metadata)},
                      {"hostname", self.hostname.empty() ? dns_name : self.hostname},
                      {"id", self.id},
                      {"machineType", project + "/machineTypes/n2-standard-4"},
                      {"maintenanceEvent", self.notices.maintenance_event},
                      {"name", self.name},
                      {"networkInterfaces", nics},
                      {"preempted", self.notices.preempted ? "TRUE" : "FALSE"},
                      {"scheduling", scheduling_tree(self)},
                      {"serviceAccounts", accounts_tree(self)},
                      {"tags", json::array{}},
                      {"zone", project + "/zones/" + self.zone}};
  if (!self.notices.stop_state.empty()) {
    tree["instance"].as_object()["shutdownDetails"].emplace_object()["stopState"] =
        self.notices.stop_state;
  }
  tree["project"] = {{"attributes", to_object(state.project_metadata)},
                     {"numericProjectId", state.project_number},
                     {"projectId", state.project}};
  if (!state.universe_domain.empty()) {
    tree["universe"].emplace_object()["universeDomain"] = state.universe_domain;
  }
  return tree;
}

/// Paths spell built-in keys with hyphens, and users' keys as they are.
std::string path_name(std::string_view key, const std::string& parent) {
  if (parent == "attributes") return std::string{key};
  std::string name;
  for (const char c : key) {
    const auto lower = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    if (lower != c) name += '-';
    name += lower;
  }
  return name;
}

bool is_directory(const json::value& node) {
  const auto* list = node.if_array();
  return node.is_object() || (list && !list->empty() && list->front().is_object());
}

std::map<std::string, const json::value*> children_of(const json::value& node,
                                                      const std::string& name) {
  std::map<std::string, const json::value*> children;
  if (const auto* members = node.if_object()) {
    for (const auto& member : *members) children[path_name(member.key(), name)] = &member.value();
  } else if (is_directory(node)) {
    for (const auto& element : node.get_array()) {
      children.emplace(std::to_string(children.size()), &element);
    }
  }
  return children;
}

reply plain_json(const json::value& body) {
  return {200, "application/json", json_reply(body).body};
}

std::string text_of(const json::value& node, const std::string& name) {
  if (node.is_string()) return std::string{node.get_string()};
  if (node.is_primitive()) return json_reply(node).body;
  std::string text;
  if (!is_directory(node)) {
    for (const auto& element : node.get_array()) text += text_of(element, name) + '\n';
  }
  for (const auto& child : children_of(node, name)) {
    text += child.first + (is_directory(*child.second) ? "/\n" : "\n");
  }
  return text;
}

/// The same token until five minutes of it remain.
reply vm_token(world& state, vm& self) {
  const auto seconds_left = [&]() -> long long {
    const auto found = state.tokens.find(self.token);
    if (found == state.tokens.end()) return 0;
    return std::chrono::round<std::chrono::seconds>(found->second.expires - wall_clock::now())
        .count();
  };
  if (seconds_left() <= 300) {
    self.token = issue_token(state, self.service_account, self.scopes, state.token_lifetime);
  }
  return plain_json(
      {{"access_token", self.token}, {"expires_in", seconds_left()}, {"token_type", "Bearer"}});
}

reply upcoming_maintenance(const vm_notices& notices) {
  if (!notices.window_start) return {200, "application/text", "NONE"};
  const auto text = [start = *notices.window_start](int hours_later) {
    auto time = rfc3339(start + std::chrono::hours{hours_later});
    time.pop_back();
    return time + "+00:00";
  };
  return plain_json({{"can_reschedule", "true"},
                     {"latest_window_start_time", text(0)},
                     {"maintenance_status", notices.maintenance_status},
                     {"type", "SCHEDULED"},
                     {"window_end_time", text(4)},
                     {"window_start_time", text(0)}});
}

reply read_metadata(world& state, vm& self, const request& in, std::string_view path) {
  const bool slash = path.empty() || path.back() == '/';
  if (slash && !path.empty()) path.remove_suffix(1);
  for (const auto& account : {std::string{"default"}, self.service_account}) {
    if (path == "instance/service-accounts/" + account + "/token" &&
        !self.service_account.empty()) {
      return vm_token(state, self);
    }
  }
  if (path == "instance/upcoming-maintenance") return upcoming_maintenance(self.notices);
  const auto tree = metadata_tree(state, self);
  const json::value* node = &tree;
  std::string name;
  for (const auto& step : split(path, '/')) {
    node = children_of(*node, name)[step];
    if (!node) return html_error(404);
    name = step;
  }
  if (slash && !is_directory(*node)) return html_error(404);
  if (!slash && is_directory(*node)) {
    return {301, "text/html", in.path + "/\n", {{"Location", in.path + '/'}}};
  }
  const bool recursive = contains({"true", "True"}, in.parameter("recursive"));
  if (slash ? recursive : in.parameter("alt") == "json" || name == "tags") return plain_json(*node);
  return {200, "application/text", text_of(*node, name)};
}

reply answer_metadata(world& state, const request& in) {
  if (in.method != "GET") return html_error(405);
  if (in.path == "/") return {200, "application/text", "computeMetadata/\n"};
  if (in.header("metadata-flavor") != "Google" || in.headers.count("x-forwarded-for") != 0) {
    return html_error(403);
  }
  if (in.query.count("wait_for_change") != 0) return html_error(501);
  std::string_view path = in.path;
  if (!consume(path, "/computeMetadata/v1/")) return html_error(404);
  return read_metadata(state, state.vm_called(in.vm.empty() ? state.self : in.vm), in, path);
}

}  // namespace

reply serve_metadata(world& state, const request& in) {
  if (in.vm.empty() && state.self.empty()) return html_error(404);  // not on GCE
  auto answer = answer_metadata(state, in);
  char tag[17];
  std::snprintf(tag, sizeof tag, "%016zx", std::hash<std::string>{}(answer.body));
  answer.headers.insert({{"Metadata-Flavor", "Google"},
                         {"Server", "Metadata Server for VM"},
                         {"ETag", tag},
                         {"Date", http_date(state.metadata_now())}});
  return answer;
}

}  // namespace roster_emulator
