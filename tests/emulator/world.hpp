#pragma once

#include <random>

#include "crypto.hpp"
#include "message.hpp"
#include "pattern.hpp"

namespace roster_emulator {

inline constexpr const char* scope_prefix = "https://www.googleapis.com/auth/";

struct nic {
  std::string ip, external_ip, ipv6, external_ipv6;
};

/// What a VM's metadata says of its end.
struct vm_notices {
  bool preempted = false;
  std::string maintenance_event = "NONE";
  std::string on_host_maintenance = "MIGRATE";
  std::optional<wall_clock::time_point> window_start;
  std::string maintenance_status = "PENDING";
  std::string stop_state;  ///< Empty for a VM without graceful shutdown.
};

struct vm {
  std::string name;
  std::string status = "RUNNING";
  bool created = true;  ///< False while only its managed group knows of it.
  std::string zone;
  std::uint64_t id = 0;
  std::string hostname;
  std::string physical_host;
  std::vector<nic> nics;
  string_map labels, metadata, topology;
  std::string action = "NONE";
  std::string target_status, health;
  std::string service_account;
  strings scopes{"cloud-platform"};
  std::string operation_error;
  vm_notices notices;
  std::string token;             ///< The one its metadata server last gave out.
  mutable json::value document;  ///< Its Instance resource; null until asked for, or once stale.
};

using vms_by_name = std::map<std::string, vm>;

struct group {
  std::string name, location;
  bool managed = false;
  bool paginated = false;
  bool repairs = true;
  long long target_size = -1;  ///< Negative: the number of members.
  json::array named_ports;
  string_map members;  ///< The zone of each name.
};

/// What a token may do. Scopes are held without their common prefix.
struct grant {
  std::string principal = "user@example.com";
  strings scopes{"cloud-platform"};
  strings denied;
  wall_clock::time_point expires = wall_clock::time_point::max();
};

struct account {
  std::map<std::string, key_pointer> keys;
  strings denied;
  strings impersonators;
};

struct operation {
  json::object finished;
  long long polls_left = 0;
  wall_clock::time_point done_at;
};

struct quota {
  long long limit = -1;  ///< Negative: none.
  long long used = 0;
};

struct fault {
  std::string method, vm;
  std::optional<pattern> target;
  long long nth = 1, count = 1, seen = 0;
  bool serves = true;  ///< Whether the request takes effect.
  std::optional<reply> replacement;
  delivery how = delivery::whole;
  long long delay_ms = 0, interval_ms = 50;
  json::object before, after;
};

/// All that a scenario describes, and all that requests have done to it.
struct world {
  world();

  /// Null if there is none. `name` may be an id.
  vm* find_vm(const std::string& in_zone, const std::string& name);
  /// Looks `NAME` up in every zone, or `ZONE/NAME` in one. Throws if there is none.
  vm& vm_called(const std::string& name);
  bool is_project(const std::string& name) const;
  std::string account_email(const std::string& name) const;
  /// Lower-case letters and digits; the same on every run.
  std::string random_text(std::size_t size);
  wall_clock::time_point metadata_now() const {
    return wall_clock::now() + std::chrono::seconds{metadata_skew};
  }

  std::string project = "demo-project";
  long long project_number = 123456789012;
  string_map project_metadata;
  std::string zone = "us-central1-a";
  std::map<std::string, vms_by_name> zones;
  std::map<std::string, group> groups;                   ///< By `LOCATION/NAME`.
  std::map<std::string, json::object> tpus;              ///< By `ZONE/NAME`.
  std::map<std::string, json::object> queued_resources;  ///< Likewise.
  strings unreachable;
  long long delay_ms = 0, page_cap = 500;
  bool empty_pages = false;

  std::string self, universe_domain;
  bool external_ip_404 = false;
  long long metadata_skew = 0;

  std::map<std::string, grant> tokens;
  std::map<std::string, account> accounts;
  string_map refresh_tokens, subject_tokens;  ///< The principal of each.
  strings denied;
  long long token_lifetime = 3600;

  quota requests, filtered_lists;
  long long window_ms = 60000;
  wall_clock::time_point window_start = wall_clock::now();

  std::map<std::string, operation> operations;  ///< By name.
  string_map operation_of_request;
  long long operation_polls = 1, operation_ms = 0;
  bool conflict_in_operation = false;

  std::vector<fault> faults;
  std::uint64_t serial = 0;
  std::mt19937 random{1};
};

/// A zone's region; a region's own name.
std::string region_of(const std::string& location);
/// `zones/ZONE` or `regions/REGION`.
std::string location_path(const std::string& location);
bool is_resource_name(std::string_view name);

}  // namespace roster_emulator
