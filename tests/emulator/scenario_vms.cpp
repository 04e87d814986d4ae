#include <arpa/inet.h>

#include <array>

#include "options.hpp"
#include "scenario.hpp"

namespace roster_emulator {
namespace {

/// The address `steps` after `first`, of either family.
std::string address_after(const std::string& first, std::uint64_t steps) {
  if (first.empty()) return first;
  const int family = first.find(':') == std::string::npos ? AF_INET : AF_INET6;
  std::array<unsigned char, 16> bytes{};
  if (inet_pton(family, first.c_str(), bytes.data()) != 1) {
    throw std::runtime_error{"vms: '" + first + "' is no IP address"};
  }
  for (std::size_t i = family == AF_INET ? 4 : 16; i-- > 0; steps >>= 8) {
    steps += bytes[i];
    bytes[i] = static_cast<unsigned char>(steps);
  }
  char text[INET6_ADDRSTRLEN];
  return inet_ntop(family, bytes.data(), text, sizeof text);
}

void read_nic(const options& in, std::uint64_t index, nic& changed) {
  const auto read = [&](const char* key, std::string& address) {
    if (in.find(key)) address = address_after(in.get<std::string>(key), index);
  };
  read("ip", changed.ip);
  read("external_ip", changed.external_ip);
  read("ipv6", changed.ipv6);
  read("external_ipv6", changed.external_ipv6);
}

std::string substituted(std::string text, std::string_view mark, const std::string& with) {
  const auto at = text.find(mark);
  return at == std::string::npos ? text : text.replace(at, mark.size(), with);
}

std::string name_of(world& state, const options& in, const std::string& zone, long long number) {
  auto digits = std::to_string(number);
  const auto width = static_cast<std::size_t>(in.get("digits", 0LL));
  if (digits.size() < width) digits.insert(0, width - digits.size(), '0');
  auto name = substituted(in.get<std::string>("name"), "{n}", digits);
  if (name.find("{random}") == std::string::npos) return name;
  for (;;) {
    auto drawn = substituted(name, "{random}", state.random_text(4));
    if (!state.find_vm(zone, drawn)) return drawn;
  }
}

/// The group of that name in the zone or its region; a new zonal one if there is none.
group& group_for(world& state, const std::string& zone, const std::string& name) {
  const auto regional = state.groups.find(region_of(zone) + '/' + name);
  if (regional != state.groups.end()) return regional->second;
  auto& zonal = state.groups[zone + '/' + name];
  zonal.name = name;
  zonal.location = zone;
  return zonal;
}

void leave_groups(world& state, const std::string& zone, const std::string& name) {
  for (auto& entry : state.groups) {
    if (value_of(entry.second.members, name) == zone) entry.second.members.erase(name);
  }
}

void join(const world& state, group& joined, vm& member) {
  joined.members[member.name] = member.zone;
  if (!joined.managed) return;
  member.metadata["created-by"] = "projects/" + std::to_string(state.project_number) + '/' +
                                  location_path(joined.location) + "/instanceGroupManagers/" +
                                  joined.name;
  member.document = nullptr;
}

vm& find_or_create(world& state, const std::string& zone, const std::string& name) {
  const auto [at, is_new] = state.zones[zone].try_emplace(name);
  auto& found = at->second;
  if (is_new) {
    found.name = name;
    found.zone = zone;
    found.id = 5000000000000000000 + ++state.serial;  // too large for a double, as real ids are
    found.nics.emplace_back().ip = address_after("10.128.0.1", state.serial);
    found.service_account = state.account_email("vm");
  }
  return found;
}

void read_notices(const world& state, const options& in, vm_notices& changed) {
  in.read("preempted", changed.preempted);
  in.read("maintenance_event", changed.maintenance_event);
  in.read("on_host_maintenance", changed.on_host_maintenance);
  in.read("maintenance_status", changed.maintenance_status);
  in.read("stop_state", changed.stop_state);
  const auto* window = in.find("maintenance_in");
  if (window && window->is_null()) {
    changed.window_start.reset();
  } else if (window) {
    changed.window_start =
        state.metadata_now() + std::chrono::seconds{in.get("maintenance_in", 0LL)};
  }
}

void change_vm(world& state, const options& in, std::uint64_t index, vm& changed) {
  changed.document = nullptr;
  if (in.find("group")) {
    const auto name = in.get<std::string>("group");
    if (name.empty()) leave_groups(state, changed.zone, changed.name);
    if (!name.empty()) join(state, group_for(state, changed.zone, name), changed);
  }
  read_nic(in, index, changed.nics.front());
  if (in.find("more_nics")) changed.nics.resize(1);
  for (const auto& entry : in.get<json::array>("more_nics")) {
    read_nic({entry, "more_nics", "ip external_ip ipv6 external_ipv6"}, index,
             changed.nics.emplace_back());
  }
  in.read("status", changed.status);
  in.read("created", changed.created);
  in.read("hostname", changed.hostname);
  changed.hostname = substituted(changed.hostname, "{name}", changed.name);
  in.read("topology", changed.topology);
  in.read("physical_host", changed.physical_host);
  in.read("labels", changed.labels);
  in.read("metadata", changed.metadata);
  if (in.find("created")) changed.action = changed.created ? "NONE" : "CREATING";
  in.read("action", changed.action);
  in.read("target_status", changed.target_status);
  in.read("health", changed.health);
  in.read("service_account", changed.service_account);
  in.read("scopes", changed.scopes);
  if (in.find("scopes") || in.find("service_account")) changed.token.clear();
  in.read("operation_error", changed.operation_error);
  read_notices(state, in, changed.notices);
}

}  // namespace

void apply_vms(world& state, const json::value& entry) {
  const options in{entry, "vms",
                   "name count first digits zone group delete ip external_ip ipv6 external_ipv6 "
                   "more_nics status created hostname labels metadata action target_status health "
                   "service_account scopes operation_error topology physical_host "
                   "preempted maintenance_event on_host_maintenance maintenance_in "
                   "maintenance_status stop_state"};
  const auto zone = in.get("zone", state.zone);
  const auto count = in.get("count", 1LL);
  if (count > 1 && in.get<std::string>("name").find('{') == std::string::npos) {
    in.fail("with a count, the name needs {n} or {random}");
  }
  for (long long i = 0; i < count; ++i) {
    const auto name = name_of(state, in, zone, in.get("first", 0LL) + i);
    if (!is_resource_name(name)) in.fail("'" + name + "' is no valid name");
    if (in.get("delete", false)) {
      if (state.zones[zone].erase(name) == 0) in.fail("there is no '" + name + "' to delete");
      leave_groups(state, zone, name);
    } else {
      change_vm(state, in, static_cast<std::uint64_t>(i), find_or_create(state, zone, name));
    }
  }
}

void apply_group(world& state, const json::value& entry) {
  const options in{
      entry, "groups",
      "name zone region managed paginated repairs target_size named_ports add remove delete"};
  const auto name = in.get<std::string>("name");
  if (!is_resource_name(name)) in.fail("'" + name + "' is no valid name");
  const auto location = in.get("region", in.get("zone", state.zone));
  if (in.get("delete", false)) {
    state.groups.erase(location + '/' + name);
    return;
  }
  state.zones[in.find("region") ? location + "-a" : location];
  auto& changed = state.groups[location + '/' + name];
  changed.name = name;
  changed.location = location;
  changed.managed = in.get("managed", changed.managed || in.find("region"));
  in.read("paginated", changed.paginated);
  in.read("repairs", changed.repairs);
  in.read("target_size", changed.target_size);
  in.read("named_ports", changed.named_ports);
  for (const auto& member : in.get<strings>("add")) join(state, changed, state.vm_called(member));
  for (const auto& member : in.get<strings>("remove")) changed.members.erase(member);
}

}  // namespace roster_emulator
