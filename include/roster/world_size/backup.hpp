#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/format/detail/plain_text.hpp>
#include <roster/google/detail/compute/resources.hpp>
#include <roster/os/read_file.hpp>
#include <roster/world_size/plan.hpp>

namespace roster {

/// One key in a backup. No value means that the key is absent.
struct saved_key {
  std::optional<std::string> before;                  ///< What restoring puts back.
  std::vector<std::optional<std::string>> written{};  ///< What roster wrote, or was about to.

  /// Whether `value` is one of those, which means that nobody else wrote it.
  bool explains(const std::optional<std::string>& value) const {
    return value == before || std::find(written.begin(), written.end(), value) != written.end();
  }
};

/// One VM in a backup.
struct saved_vm {
  std::string zone;                         ///< Where it is.
  std::string name;                         ///< What it is called.
  std::string id;                           ///< Distinguishes it from a later VM of the same name.
  std::map<std::string, saved_key> keys{};  ///< Only those that were to change.
};

/// The values that a change of world size replaced. docs/world-size.md describes the file.
struct world_size_backup {
  /// The version of the file that this release writes.
  static constexpr int version = 1;

  std::string project;          ///< Of every VM.
  std::string fleet;            ///< As in the plan.
  std::vector<saved_vm> vms{};  ///< Only those that were to change.
};

namespace detail {

inline constexpr std::string_view backup_format = "roster-world-size-backup";

inline boost::json::value json_or_null(const std::optional<std::string>& text) {
  if (!text) return nullptr;
  return boost::json::string{*text};
}

inline bool read_saved_value(const boost::json::value& value, std::optional<std::string>& out) {
  if (value.is_string()) out = json_text(value);
  return value.is_string() || value.is_null();
}

inline result<saved_key> read_saved_key(std::string_view key, const json_object& fields) {
  namespace keys = metadata_keys;
  if (key != keys::rank && key != keys::world_size && key != keys::coordinator &&
      key != keys::startup_script) {
    return invalid(quote(key), " is not a key that roster writes");
  }
  saved_key saved;
  // A missing "before" must not read as null, which would delete the key.
  const auto* before = fields.if_contains("before");
  bool sound = before != nullptr && read_saved_value(*before, saved.before);
  for (const auto& each : json_list(fields, "written")) {
    sound = sound && read_saved_value(each, saved.written.emplace_back());
  }
  if (sound && !saved.written.empty()) return saved;
  return invalid(key, R"( needs "before", a string or null, and "written", a list of such values)");
}

inline result<saved_vm> read_saved_vm(const json_object& fields) {
  saved_vm vm{std::string{json_text(fields, "zone")}, std::string{json_text(fields, "name")},
              json_digits(fields, "id")};
  if (auto sound = check_resource_name("a VM", vm.name); !sound) return sound.error();
  if (auto sound = check_resource_name("a zone", vm.zone); !sound) return sound.error();
  for (const auto& each : json_child(fields, "keys")) {
    const std::string key{each.key()};
    auto saved = read_saved_key(key, json_child(each.value()));
    if (!saved) return saved.error();
    vm.keys.emplace(key, std::move(*saved));
  }
  if (vm.id.empty() || vm.keys.empty()) return invalid(vm.name, R"( needs "id" and "keys")");
  return vm;
}

inline result<json_object> read_backup_envelope(std::string_view bytes) {
  const auto text = plain_text(bytes);
  if (!text) return text.error();
  auto root = parse_json_object(*text);
  if (!root) return root;
  if (json_text(*root, "format") != backup_format) {
    return invalid(R"(not a backup of roster world-size: its "format" is not )", backup_format);
  }
  const auto version = json_count(*root, "version");
  if (!version) return invalid(R"(the backup's "version" is not a whole number)");
  if (*version == world_size_backup::version) return root;
  return fail(errc::unsupported, "the backup's version is ", *version, ", and this roster reads ",
              world_size_backup::version)
      .with_hint("use a later release");
}

/// A backup's file: JSON, with a line for each VM.
inline std::string encode_world_size_backup(const world_size_backup& backup) {
  using boost::json::serialize;
  using boost::json::string;
  std::string text =
      cat(R"({"format":")", backup_format, R"(","version":)", world_size_backup::version,
          R"(,"project":)", serialize(string{backup.project}), R"(,"fleet":)",
          serialize(string{backup.fleet}), R"(,"vms":[)");
  for (const saved_vm& vm : backup.vms) {
    json_object entry{{"zone", vm.zone}, {"name", vm.name}, {"id", vm.id}};
    auto& keys = entry["keys"].emplace_object();
    for (const auto& [key, saved] : vm.keys) {
      auto& fields = keys[key].emplace_object();
      fields["before"] = json_or_null(saved.before);
      auto& written = fields["written"].emplace_array();
      for (const auto& value : saved.written) written.push_back(json_or_null(value));
    }
    text += (&vm == &backup.vms.front() ? "\n" : ",\n") + serialize(entry);
  }
  return text + "\n]}\n";
}

/// Reads the text of a backup.
inline result<world_size_backup> decode_world_size_backup(std::string_view bytes) {
  const auto root = read_backup_envelope(bytes);
  if (!root) return root.error();
  world_size_backup backup{std::string{json_text(*root, "project")},
                           std::string{json_text(*root, "fleet")}};
  if (auto sound = check_project(backup.project); !sound) return sound.error();
  std::set<resource_ref> seen;
  for (const auto& each : json_list(*root, "vms")) {
    auto vm = read_saved_vm(json_child(each));
    if (!vm) return vm.error().within(cat("vms[", backup.vms.size(), "]"));
    if (!seen.insert({{}, vm->zone, vm->name}).second) {
      return invalid("the VM ", vm->name, " is listed twice");
    }
    backup.vms.push_back(std::move(*vm));
  }
  if (backup.vms.empty()) return invalid(R"(the backup lists no VM under "vms")");
  return backup;
}

}  // namespace detail

/// Reads a backup's file.
inline result<world_size_backup> read_world_size_backup(const std::string& path,
                                                        const context& ctx = {}) {
  const auto bytes = os::read_file(path, ctx);
  if (!bytes) return bytes.error();
  auto backup = detail::decode_world_size_backup(*bytes);
  if (!backup) return backup.error().within(path);
  return backup;
}

}  // namespace roster
