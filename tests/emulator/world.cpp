#include "world.hpp"

#include "emulator.hpp"

namespace roster_emulator {

world::world() {
  for (const char* known : {"us-central1-a", "us-central1-b", "us-central1-c", "europe-west4-a"}) {
    zones[known];
  }
  tokens[default_token];
}

vm* world::find_vm(const std::string& in_zone, const std::string& name) {
  const auto vms = zones.find(in_zone);
  if (vms == zones.end()) return nullptr;
  if (const auto id = to_integer(name)) {
    for (auto& entry : vms->second) {
      if (entry.second.id == static_cast<std::uint64_t>(*id)) return &entry.second;
    }
  }
  const auto found = vms->second.find(name);
  return found == vms->second.end() ? nullptr : &found->second;
}

vm& world::vm_called(const std::string& name) {
  const auto parts = split(name, '/');
  for (const auto& entry : zones) {
    if (parts.empty() || (parts.size() > 1 && parts.front() != entry.first)) continue;
    if (auto* found = find_vm(entry.first, parts.back())) return *found;
  }
  throw std::runtime_error{"no VM is called '" + name + "'"};
}

bool world::is_project(const std::string& name) const {
  return name == project || name == std::to_string(project_number);
}

std::string world::account_email(const std::string& name) const {
  return name + '@' + project + ".iam.gserviceaccount.com";
}

std::string world::random_text(std::size_t size) {
  constexpr std::string_view alphabet = "0123456789bcdfghjklmnpqrstvwxz";
  std::string text(size, ' ');
  for (char& c : text) c = alphabet[random() % alphabet.size()];
  return text;
}

std::string region_of(const std::string& location) {
  const auto size = location.size();
  return size > 2 && location[size - 2] == '-' ? location.substr(0, size - 2) : location;
}

std::string location_path(const std::string& location) {
  return (region_of(location) == location ? "regions/" : "zones/") + location;
}

bool is_resource_name(std::string_view name) {
  return !name.empty() && name.size() <= 63 && name.front() >= 'a' && name.back() != '-' &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string_view::npos;
}

}  // namespace roster_emulator
