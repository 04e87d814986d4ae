#pragma once

#include <csignal>
#include <string>

#include <roster/detail/message.hpp>
#include <roster/run/detail/process/process_habits.hpp>
#include <roster/run/detail/process/reaper_message.hpp>

namespace roster::detail {

/// What a user is told of the reaper's news; empty for what is no cause for a warning.
inline std::string warning_for(const reaper_message& news) {
  const auto grace = option_name{"run_options::grace"};
  switch (news.kind) {
    case reaper_message::type::expired:
      return "killed this host's workers without a grace period: it has been out of touch with the "
             "job for too long, and others may take their ranks";
    case reaper_message::type::awaited:
      return cat("waiting up to ", grace, " for what is still running: ", news.reason);
    case reaper_message::type::unhandled:
      return cat("did not pass SIG", signal_word(news.signal),
                 " on to what has no handler for it: ", news.reason);
    case reaper_message::type::killed:
      return news.signal == SIGKILL
                 ? cat("killed what was still running when ", grace, " ran out: ", news.reason,
                       "; if it needs longer, raise ", grace)
                 : cat("stopped what a worker had left running in the background: ", news.reason,
                       "; have the worker wait for it, or raise ", grace);
    default:
      return {};
  }
}

}  // namespace roster::detail
