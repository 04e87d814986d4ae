#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <string>
#include <string_view>

#include <roster/context.hpp>
#include <roster/os/detail/child.hpp>

#include "text.hpp"

namespace cli {

/// The errno with which `execve` would refuse this file, or 0.
inline int refusal_to_execute(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0 || ::access(path.c_str(), X_OK) != 0) return errno;
  return S_ISREG(status.st_mode) ? 0 : EACCES;
}

/// What follows `#!` at the start of a file; empty if it is no such script.
inline std::string interpreter_of(const std::string& path) {
  std::string start(256, '\0');
  std::ifstream{path}.read(start.data(), static_cast<std::streamsize>(start.size()));
  std::string_view rest = start.c_str();
  if (!roster::detail::consume(rest, "#!")) return {};
  while (roster::detail::consume(rest, " ") || roster::detail::consume(rest, "\t")) {
  }
  return std::string{roster::detail::take_field(rest, " \t\n")};
}

/// Fails if `program`, or the interpreter that it names, is missing or may not be run.
inline roster::result<void> check_runnable(const std::string& program, const roster::context& ctx) {
  const auto path = roster::detail::find_program(program, ctx);
  if (!path) return path.error();
  if (const int number = refusal_to_execute(*path)) return cannot("run", program, number);
  const std::string interpreter = interpreter_of(*path);
  const int number = interpreter.empty() ? 0 : refusal_to_execute(interpreter);
  if (number == 0) return {};
  return cannot("run", cat(program, " with ", roster::in_quotes(interpreter)), number);
}

}  // namespace cli
