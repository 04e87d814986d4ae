#pragma once

// A user's own code may lead from a file with exceptions into roster's code built without, where no
// destructor runs. So a clean-up that other threads wait on goes through this function. Every file
// that has exceptions and includes context.hpp defines it; the rest call it if the program has it.
namespace roster::detail {

using erased_step = void (*)(void*);

#if defined(__cpp_exceptions)

/// Calls `run(data)`, and `undo(data)` if that throws.
#ifdef __ELF__
[[gnu::used, gnu::visibility("default")]]
#endif
inline void
run_or_undo(erased_step run, erased_step undo, void* data) {
  struct unless_done {
    ~unless_done() {
      if (step != nullptr) step(subject);
    }
    erased_step step;
    void* subject;
  } guard{undo, data};
  run(data);
  guard.step = nullptr;
}

#elif defined(__ELF__)

[[gnu::weak, gnu::visibility("default")]] void run_or_undo(erased_step run, erased_step undo,
                                                           void* data);

#endif

}  // namespace roster::detail
