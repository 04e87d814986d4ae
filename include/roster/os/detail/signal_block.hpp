#pragma once

#include <pthread.h>

#include <csignal>

namespace roster::detail {

/// Blocks every signal in this thread for a while. A thread or a fork that is made meanwhile is
/// born with them blocked, and so never runs the program's handlers.
class signal_block {
 public:
  signal_block() {
    sigset_t all;
    sigfillset(&all);
    ::pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  signal_block(const signal_block&) = delete;
  signal_block& operator=(const signal_block&) = delete;
  ~signal_block() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace roster::detail
