#pragma once

#include <functional>

#include "field_mask.hpp"

namespace roster_emulator {

/// What a filter is applied to. The document is built only if another field is asked for.
struct candidate {
  std::string_view name;
  std::string_view status;
  std::function<const json::value&()> document;
};

/// The `filter` parameter: comparisons (AIP-160), or regular expressions with `eq` and `ne`.
struct filter {
  std::function<bool(const candidate&)> matches;
  std::string name_prefix;  ///< What the name of every match starts with.
  bool present = false;
  bool has_comparisons = false;
};

/// Refuses a malformed filter, and fields that `schema` lacks.
filter parse_filter(const std::string& text, const field_mask& schema);

}  // namespace roster_emulator
