#pragma once

#include <thread>
#include <utility>

#include <roster/os/detail/signal_block.hpp>

namespace roster::detail {

/// A thread that takes no signals, which are for the program's own threads.
template <class Work>
std::thread start_quiet_thread(Work work) {
  const signal_block while_it_starts;
  return std::thread{std::move(work)};
}

}  // namespace roster::detail
