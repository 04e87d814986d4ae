#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <roster/detail/duration_text.hpp>
#include <roster/format/detail/json_value.hpp>
#include <roster/meeting/detail/wire/control_messages.hpp>
#include <roster/run/detail/agent/worker_failure.hpp>
#include <roster/run/detail/output/last_lines.hpp>

// The parts of events. docs/operating.md fixes their keys and values.
namespace roster::detail {

/// Text from another process or host need not be UTF-8, as JSON must.
inline std::string event_text(std::string_view text) {
  std::string lines;
  while (!text.empty())
    lines += cat(lines.empty() ? "" : "\n", harmless_line(take_field(text, "\n")));
  return lines;
}

inline const char* cause_of(const protocol::leaving& why) {
  if (why.reason == protocol::leave_reason::drained) return "drain";
  if (why.reason == protocol::leave_reason::job_stopped) return "stop";
  return why.reason == protocol::leave_reason::notice ? "notice" : "host-left";
}

inline const char* cause_of(const protocol::stop& why) {
  using protocol::stop_cause;
  switch (why.cause) {
    case stop_cause::failed:
      return protocol::unpack<worker_failure>(why.failure).kind == failure_kind::hang
                 ? "hang"
                 : "worker-failed";
    case stop_cause::left:
      return cause_of(why.left.value_or(protocol::leaving{}));
    case stop_cause::gone:
    case stop_cause::silent:
      return "host-lost";
    case stop_cause::grows:
      return "growth";
    case stop_cause::stop_asked:
      return "stop";
    case stop_cause::restart_asked:
      return "restart";
    case stop_cause::lease_lost:
      return "lease-lost";
    default:
      return "out-of-touch";
  }
}

inline bool is_planned(std::string_view cause) {
  return cause == "stop" || cause == "restart" || cause == "drain" || cause == "notice" ||
         cause == "growth" || cause == "host-left";
}

inline json_object details_of(const worker_failure& failure) {
  json_object details{{"round", failure.round},
                      {"rank", nullptr},
                      {"host", event_text(failure.host)},
                      {"status", failure.status},
                      {"reason", event_text(describe(failure))},
                      {"last_lines", event_text(failure.last_lines)},
                      {"others", event_text(failure.others)}};
  if (failure.rank) details["rank"] = *failure.rank;
  return details;
}

inline json_object details_of_hang(const worker_failure& hang, bool ends_round) {
  json_object details{{"round", hang.round},
                      {"silent_ms", whole_milliseconds(hang.silence)},
                      {"ends_round", ends_round},
                      {"ranks", boost::json::array(hang.outliers.begin(), hang.outliers.end())},
                      {"host", nullptr},
                      {"reason", event_text(describe(hang))},
                      {"evidence", event_text(hang.last_lines)}};
  if (!hang.host.empty()) details["host"] = event_text(hang.host);
  return details;
}

inline boost::json::array ranks_of(const protocol::host_view& host) {
  boost::json::array ranks;
  for (const protocol::rank_range& range : host.ranks) {
    for (std::uint32_t i = 0; i < range.count; ++i) ranks.emplace_back(range.first + i);
  }
  return ranks;
}

}  // namespace roster::detail
