#pragma once

#include <string_view>

#include <roster/format/detail/json_value.hpp>
#include <roster/google/detail/metadata.hpp>
#include <roster/net/detail/notice_key.hpp>
#include <roster/os/detail/utc_time.hpp>

// The values of the keys by which a VM learns of its end.
namespace roster::detail {

inline result<announced_end> parse_preempted(const net::response& reply) {
  if (auto sound = check_metadata_reply(reply); !sound) return sound.error();
  const std::string_view value = trim(reply.body);
  if (value != "TRUE" && value != "FALSE") return unknown_value(value);
  return at_any_moment_if(value == "TRUE");
}

/// Only a VM with graceful shutdown has this key.
inline result<announced_end> parse_stop_state(const net::response& reply) {
  if (reply.status == 404) return announced_end{};
  if (auto sound = check_metadata_reply(reply); !sound) return sound.error();
  const std::string_view value = trim(reply.body);
  if (!made_of(value, "_")) return unknown_value(value);
  return at_any_moment_if(value == "PENDING_STOP" || value == "STOPPING");
}

inline result<announced_end> parse_maintenance_event(const net::response& reply) {
  if (auto sound = check_metadata_reply(reply); !sound) return sound.error();
  const std::string_view value = trim(reply.body);
  const bool ends = starts_with(value, "TERMINATE") && ends_with(value, "_ON_HOST_MAINTENANCE");
  if (!ends && value != "NONE" && !starts_with(value, "MIGRATE")) return unknown_value(value);
  return at_any_moment_if(ends);
}

/// Whether maintenance would end this VM, rather than move it.
inline result<announced_end> parse_maintenance_policy(const net::response& reply) {
  if (reply.status == 404) return announced_end{};
  if (auto sound = check_metadata_reply(reply); !sound) return sound.error();
  const std::string_view value = trim(reply.body);
  if (value != "TERMINATE" && value != "MIGRATE") return unknown_value(value);
  return at_any_moment_if(value == "TERMINATE");
}

inline result<announced_end> parse_maintenance_window(const net::response& reply) {
  // A VM that has never had a window gets an error that says so.
  if (reply.status == 404 || contains(reply.body, "no notifications have been received")) {
    return announced_end{};
  }
  if (auto sound = check_metadata_reply(reply); !sound) return sound.error();
  const std::string_view value = trim(reply.body);
  if (value == "NONE" || value == "\"NONE\"" || value == "{}") return announced_end{};
  const json_object window = parse_json_object(value).value_or({});
  const auto field = [&window](std::string_view name, std::string_view other_spelling) {
    return json_text(window, window.contains(name) ? name : other_spelling);
  };
  const auto start = parse_utc_time(field("windowStartTime", "window_start_time"));
  if (!start) return unknown_value(value);
  if (is_before_boot(*start, reply)) return announced_end{};
  const std::string_view status = field("maintenanceStatus", "maintenance_status");
  if (status.empty() || status == "PENDING") return start;
  return at_any_moment_if(status == "ONGOING");
}

}  // namespace roster::detail
