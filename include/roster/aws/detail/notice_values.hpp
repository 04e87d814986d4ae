#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include <roster/aws/detail/imds.hpp>
#include <roster/format/detail/json_value.hpp>
#include <roster/net/detail/notice_key.hpp>
#include <roster/os/detail/utc_time.hpp>

// The values of the keys by which an instance learns of its end.
namespace roster::detail {

inline bool is_any_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

inline result<announced_end> parse_spot_action(const net::response& reply) {
  if (reply.status == 404) return announced_end{};
  if (auto sound = check_imds_reply(reply); !sound) return sound.error();
  const json_object fields = parse_json_object(reply.body).value_or({});
  const std::string_view action = json_text(fields, "action");
  if (!is_any_of(action, {"terminate", "stop", "hibernate"})) return unknown_value(reply.body);
  // Hibernation begins at once.
  if (action == "hibernate") return announced_end{any_moment};
  return announced_end{parse_utc_time(json_text(fields, "time")).value_or(any_moment)};
}

inline result<announced_end> parse_target_state(const net::response& reply) {
  if (reply.status == 404) return announced_end{};
  if (auto sound = check_imds_reply(reply); !sound) return sound.error();
  std::string_view state = trim(reply.body);
  consume(state, "Warmed:");
  if (is_any_of(state, {"Terminated", "Stopped", "Hibernated"})) return announced_end{any_moment};
  if (is_any_of(state, {"InService", "Standby", "Detached", "Running"})) return announced_end{};
  return unknown_value(reply.body);
}

/// An instance goes on running through the one other code, `system-maintenance`.
inline bool ends_instance(const json_object& event) {
  return is_any_of(json_text(event, "Code"),
                   {"instance-stop", "instance-retirement", "instance-reboot", "system-reboot"}) &&
         !is_any_of(to_lower(json_text(event, "State")), {"completed", "canceled", "cancelled"});
}

inline result<announced_end> parse_scheduled_events(const net::response& reply) {
  if (reply.status == 404) return announced_end{};
  if (auto sound = check_imds_reply(reply); !sound) return sound.error();
  const auto whole = parse_json_object(cat(R"({"events":)", reply.body, "}"));
  if (!whole || !starts_with(trim(reply.body), "[")) return unknown_value(reply.body);
  announced_end earliest;
  bool has_unread_time = false;
  for (const auto& each : json_list(*whole, "events")) {
    if (!ends_instance(json_child(each))) continue;
    const auto start = parse_gmt_time(json_text(json_child(each), "NotBefore"));
    has_unread_time = has_unread_time || !start;
    if (!start || is_before_boot(*start, reply)) continue;
    earliest = std::min(earliest.value_or(*start), *start);
  }
  // Such an event may be weeks away, so it is not taken for one that is due.
  if (!earliest && has_unread_time) return unknown_value(reply.body);
  return earliest;
}

}  // namespace roster::detail
