#pragma once

#include <pthread.h>

#include <csignal>
#include <thread>
#include <utility>

namespace roster::detail {

/// A thread that takes no signals, which are for the program's own threads.
template <class Work>
std::thread start_quiet_thread(Work work) {
  struct all_blocked {
    all_blocked() {
      sigset_t all;
      sigfillset(&all);
      ::pthread_sigmask(SIG_SETMASK, &all, &before);
    }
    ~all_blocked() { ::pthread_sigmask(SIG_SETMASK, &before, nullptr); }
    sigset_t before{};
  } while_it_starts;
  return std::thread{std::move(work)};
}

}  // namespace roster::detail
