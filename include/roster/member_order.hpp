#pragma once

namespace roster {

/// How members are sorted to get their indices, when the source has no order of its own.
enum class member_order {
  address,  ///< By `host:port` as text, as TensorFlow does: 10.0.0.10 before 10.0.0.2.
  name,     ///< By name, with numbers by value: elm2 before elm10.
  /// By place in the network, so that machines under one switch are neighbours; then by name.
  /// Those whose place is unknown come last.
  topology,
};

}  // namespace roster
