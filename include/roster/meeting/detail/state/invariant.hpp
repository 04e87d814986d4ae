#pragma once

#include <cstdio>
#include <cstdlib>

namespace roster::detail::protocol {

/// Ends the process if the protocol's own state is wrong, since going on could give two workers one
/// rank. Nothing that a peer sends may break one. docs/protocol.md lists them.
inline void invariant(bool holds, const char* what) {
  if (holds) return;
  std::fputs("roster: a meeting's invariant is broken: ", stderr);
  std::fputs(what, stderr);
  std::fputs("\n", stderr);
  std::abort();
}

}  // namespace roster::detail::protocol
