#pragma once

#include <roster/context.hpp>

namespace cli {

/// A context that Ctrl-C, SIGTERM or a hang-up cancels. The same signal again ends the process.
roster::context cancel_on_signals();

/// From now on a repeated signal only cancels, so that a clean-up gets to its end.
void outlast_repeated_signals();

/// Puts back the dispositions that the process began with, for a program that replaces it.
void restore_signals();

}  // namespace cli
