#pragma once

#include <unistd.h>

#include <memory>
#include <utility>
#include <vector>

#include <roster/context.hpp>
#include <roster/os/detail/wakeup_pipe.hpp>
#include <roster/result.hpp>

namespace roster::detail {

/// A flag keeps its pipe for life, since a signal's handler could be writing to it at any moment.
inline result<int> descriptor_of(cancellation_state& flag) {
  const pid_t self = ::getpid();
  const cancellation_waker* known = flag.waker.load();
  if (known != nullptr && known->process == self) return known->descriptor;
  auto pipe = wakeup_pipe::open();
  if (!pipe) return pipe.error();
  auto* const made = new cancellation_waker{{}, pipe->reader().get(), self, nullptr};
  // A fork has a flag of its own, but shares the pipe.
  made->wake.assign([self, pipe = std::move(*pipe)] {
    if (::getpid() == self) pipe.wake();
  });
  if (!flag.waker.compare_exchange_strong(known, made)) {
    delete made;  // Another thread was first.
    return known->descriptor;
  }
  made->inherited.reset(known);
  if (flag.raised) made->wake();
  return made->descriptor;
}

/// Descriptors for `poll`, of which one turns readable for good when `ctx` is cancelled. They are
/// valid for as long as `ctx` is, and must not be read.
inline result<std::vector<int>> cancellation_descriptors(const context& ctx) {
  std::vector<int> all;
  for (const auto* each = flags_of(ctx); each != nullptr; each = each->earlier.get()) {
    const auto number = descriptor_of(*each->flag);
    if (!number) return number.error();
    all.push_back(*number);
  }
  return all;
}

}  // namespace roster::detail
