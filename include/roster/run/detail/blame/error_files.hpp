#pragma once

#include <unistd.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>

#include <roster/format/detail/json_value.hpp>
#include <roster/os/read_file.hpp>

// The files that TORCHELASTIC_ERROR_FILE names, in which PyTorch's `@record` leaves a traceback.
namespace roster::detail {

/// Empty if there is no folder. Only those who are given the name can open the file.
inline std::string new_error_file(const std::string& scratch) {
  std::uint64_t random = 0;
  if (scratch.empty() || ::getentropy(&random, sizeof random) != 0) return {};
  return cat(scratch, "/error-", std::to_string(random), ".json");
}

/// The traceback, or else the message; empty if nothing was recorded.
inline std::string read_error_file(const std::string& path) {
  constexpr std::size_t longest = std::size_t{1} << 20U;
  if (path.empty()) return {};
  const auto text = os::read_file(path, context{}.with_timeout(std::chrono::seconds{1}), longest);
  const auto record = text ? parse_json_object(*text) : text.error();
  if (!record) return {};
  const json_object& details = json_child(*record, "message");
  for (const auto each : {json_text(json_child(details, "extraInfo"), "py_callstack"),
                          json_text(details, "message"), json_text(*record, "message")}) {
    if (!each.empty()) return std::string{each};
  }
  return {};
}

}  // namespace roster::detail
