#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <roster/error.hpp>
#include <roster/meeting/detail/wire/control_messages.hpp>
#include <roster/meeting/detail/wire/health_messages.hpp>
#include <roster/run/detail/agent/worker_failure.hpp>

// What a client and its host's agent say to each other; see `wire/fields.hpp`. The client sends one
// `client_request`, and shuts its side. The agent sends an `agent_reply` that has only `patience`
// at once, and a whole one later. Read end to end, the two are one reply.
namespace roster::detail {

struct client_request {
  protocol::request_kind kind{};
  std::string host{};         // To drain; empty for the agent's own.
  bool wants_stacks = false;  // In place of the status.
  bool is_whole = false;      // It is the last field, so a request that is cut short lacks it.

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.kind);
    field(2, x.host);
    field(3, x.wants_stacks);
    field(15, x.is_whole);
  }
};

struct agent_reply {
  duration patience{};     // The rest comes within this time.
  std::string refusal{};   // Why it was not done; empty if it was.
  std::uint32_t code = 0;  // The refusal's `errc`.
  std::string warning{};
  protocol::job_view view{};
  // What the agent adds to a leader's view.
  std::string run_id{};
  std::uint32_t max_restarts = 0;
  std::optional<worker_failure> last_failure{};
  std::string last_end{};
  protocol::survey_result stacks{};
  bool is_whole = false;

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.patience);
    field(2, x.refusal);
    field(3, x.code);
    field(4, x.warning);
    field(5, x.view);
    field(6, x.run_id);
    field(7, x.max_restarts);
    field(8, x.last_failure);
    field(9, x.last_end);
    field(10, x.stacks);
    field(15, x.is_whole);
  }
};

template <class... Parts>
agent_reply refusal_with(errc code, const Parts&... parts) {
  return {{}, cat(parts...), static_cast<std::uint32_t>(code)};
}

}  // namespace roster::detail
