#pragma once

#include <string>

#include <roster/address.hpp>

namespace roster {

/// Supplies what a document leaves out. A format, the policy that `env` and `file` take, is any
/// type with `result<resolution> read(std::string_view bytes, const read_options&) const`.
struct read_options {
  /// The job of a plain list of addresses; `worker` if empty. A document that names its own jobs
  /// is refused when this is set.
  std::string job{};
  /// For addresses without a port.
  default_ports ports{};
};

}  // namespace roster
