#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/doctor/detail/check_outcome.hpp>
#include <roster/doctor/detail/python_program.hpp>
#include <roster/format/detail/json_value.hpp>
#include <roster/os/process.hpp>

namespace roster::detail {

/// One check in the user's Python.
struct python_check {
  const char* name;
  const char* fix;
  option_name option{};  // The end of the fix, if that is an option.
};

inline constexpr python_check cpu_hello_world{
    "cpu_hello_world", "reinstall the framework, or name another Python with ",
    option_name{"diagnose_options::python"}};
inline constexpr python_check tpu_initialization{
    "tpu_initialization",
    "check that the workers belong to a TPU, that no other process is using the TPU, and that its "
    "runtime "
    "version matches the framework's"};
inline constexpr python_check tpu_computation{"tpu_computation",
                                              "check that a TensorFlow server of the same version "
                                              "listens on the workers' port, or restart the TPU"};

inline constexpr const char* local_tpu_fix =
    "check that the framework is built for TPUs and that no other process is using this TPU; with "
    "several workers, run doctor on all of them at once";

struct python_setup {
  std::string program;
  clock::duration timeout;
  bool on_worker = false;
  bool has_jax = false;  // Learnt from the first check.
  bool local = false;    // The framework drives this machine's TPU, without a server.
  std::vector<std::string> workers{};

  const char* place() const {
    if (local) return "local";
    return on_worker ? "worker" : "client";
  }
};

inline std::string last_words(const os::process_outcome& ended) {
  const std::string_view text = trim(ended.err);
  std::string line{text.substr(text.rfind('\n') + 1)};
  std::replace_if(
      line.begin(), line.end(), [](char c) { return static_cast<unsigned char>(c) > 0x7f; }, '?');
  return line.empty() ? "" : ": " + line;
}

inline json_object read_python_report(std::string_view out) {
  const std::size_t start = out.rfind(python_report_mark);
  if (start == std::string_view::npos) return {};
  out.remove_prefix(start + python_report_mark.size());
  return parse_json_object(take_field(out, "\n")).value_or({});
}

inline check_outcome run_python_check(const python_check& check, python_setup& python,
                                      diagnostics_report& report, const context& ctx) {
  const std::string choose =
      cat("name the Python that the job uses with ", option_name{"diagnose_options::python"});
  const std::string fix = python.local ? local_tpu_fix : cat(check.fix, check.option);
  os::command wanted{python.program,
                     {"-c", std::string{python_program}, std::string{python_report_mark},
                      check.name, python.place()}};
  wanted.arguments.insert(wanted.arguments.end(), python.workers.begin(), python.workers.end());
  const auto ended = os::run(wanted, ctx.with_timeout(python.timeout));
  if (!ended && ended.error().code() == errc::absent) {
    return skipped("there is no Python: " + ended.error().message(), choose);
  }
  if (!ended && ended.error().code() == errc::timeout) {
    return failed(cat(python.program, " was still running after ", describe_time(python.timeout),
                      ", and was killed"),
                  cat("raise ", option_name{"diagnose_options::python_timeout"},
                      " if it is only slow; otherwise ", fix));
  }
  if (!ended) return failed(ended.error().message(), hint_or(ended.error(), choose));

  const json_object said = read_python_report(ended->out);
  python.has_jax = python.has_jax || said.contains("jax");
  if (auto version = if_known(json_text(said, "tensorflow"))) report.tensorflow_version = version;
  if (auto why = if_known(json_text(said, "failed"))) return failed(std::move(*why), fix);
  if (auto why = if_known(json_text(said, "skipped"))) {
    return skipped(cat(python.program, " ", *why), choose);
  }
  if (auto seen = if_known(json_text(said, "passed")); seen && ended->ok()) return passed(*seen);
  return failed(cat(python.program, " ", ended->ending(), " without a result", last_words(*ended)),
                fix);
}

}  // namespace roster::detail
