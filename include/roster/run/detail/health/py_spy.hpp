#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

#include <roster/format/detail/json_value.hpp>
#include <roster/os/process.hpp>
#include <roster/run/detail/health/python_stack.hpp>

namespace roster::detail {

/// The main thread's stack in what `py-spy dump --json` prints. If no thread has the process's id,
/// as in another namespace, it is the oldest, which comes last.
inline python_stack parse_py_spy(std::string_view printed) {
  const auto parsed = parse_json_object(cat("{\"threads\":", printed, "}"));
  if (!parsed) return {};
  const json_object* main = nullptr;
  for (const auto& each : json_list(*parsed, "threads")) {
    main = &json_child(each);
    if (json_digits(*main, "os_thread_id") == json_digits(*main, "pid")) break;
  }
  python_stack stack;
  if (main == nullptr) return stack;
  for (const auto& each : json_list(*main, "frames")) {
    const json_object& frame = json_child(each);
    stack.push_back({std::string{json_text(frame, "name")},
                     std::string{json_text(frame, "filename")}, json_digits(frame, "line")});
  }
  return stack;
}

/// Reads a live process without pausing it. The error says what is lacking, and names no process,
/// so that it is the same on every host.
inline result<python_stack> ask_py_spy(pid_t python, const context& ctx) {
  const os::command dump{"py-spy", {"dump", "--json", "--nonblocking", "--pid", cat(python)}};
  std::string said;
  // A read fails now and then while the stack changes.
  for (int tries = 0; tries < 3; ++tries) {
    const auto ran = os::run(dump, ctx);
    if (!ran && ran.error().code() == errc::absent) {
      return fail(errc::absent, "Python's stacks need py-spy on the agent's PATH")
          .with_hint("install it from conda-forge or with pip");
    }
    if (!ran) return fail(ran.error().code(), "py-spy could not be run, or took too long");
    python_stack stack = parse_py_spy(ran->out);
    if (!stack.empty()) return stack;
    said = ran->err;
    if (contains_any(to_lower(said), {"permission denied", "not permitted"})) {
      return fail(errc::permission_denied, "py-spy may not read the workers")
          .with_hint("give the agent CAP_SYS_PTRACE, or set kernel.yama.ptrace_scope to 0");
    }
  }
  std::string_view lines = said;
  return fail(errc::io,
              "py-spy has found no stack: ", printable(std::string{take_field(lines, "\n")}));
}

}  // namespace roster::detail
