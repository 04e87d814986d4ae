#pragma once

#include <string>

#include <roster/context.hpp>
#include <roster/detail/text.hpp>

namespace roster::detail {

/// Where roster keeps what outlasts a run: `roster` under `XDG_STATE_HOME`, or else under
/// `~/.local/state`. The folder may not exist yet.
inline result<std::string> state_folder(const context& ctx = {}) {
  // The XDG specification has relative paths ignored.
  const auto state = ctx.env("XDG_STATE_HOME");
  if (state && starts_with(*state, "/")) return *state + "/roster";
  if (const auto home = ctx.env("HOME")) return *home + "/.local/state/roster";
  return error{errc::absent, "there is no folder to keep state in"}.with_hint(
      "set XDG_STATE_HOME or HOME");
}

}  // namespace roster::detail
