#pragma once

#include <string>
#include <string_view>

#include <roster/context.hpp>
#include <roster/detail/text.hpp>

namespace roster::detail {

/// What `SLURM_DISTRIBUTION` says of how ranks are dealt to nodes.
struct slurm_distribution {
  std::string text;    // For messages.
  std::string method;  // In small letters: `block`, `cyclic`, `plane`, or one that is not known.
  std::string plane_size;  // As it was written.
};

/// Reads `METHOD[:SOCKETS[:CORES]][,pack|,nopack]`, `plane[=SIZE]`, or `pack` or `nopack` alone.
/// Packing changes only how many tasks a node gets, which another variable tells.
inline slurm_distribution read_slurm_distribution(const context& ctx) {
  const std::string unless_named = ctx.env("SLURM_HOSTFILE") ? "arbitrary" : "block";
  const std::string text = ctx.env("SLURM_DISTRIBUTION").value_or(unless_named);
  std::string_view parts = trim(text);
  std::string_view first_part = take_field(parts, ":,");
  const std::string method = to_lower(take_field(first_part, "="));
  if (method == "pack" || method == "nopack") return {unless_named, unless_named, {}};
  return {
      text, method == "*" ? "block" : method,
      first_part.empty() ? ctx.env("SLURM_DIST_PLANESIZE").value_or("") : std::string{first_part}};
}

}  // namespace roster::detail
