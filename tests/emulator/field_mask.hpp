#pragma once

#include "message.hpp"

namespace roster_emulator {

/// The `fields` parameter. The same syntax describes which fields a reply can have.
class field_mask {
 public:
  /// An empty text selects everything. Refuses a malformed one.
  explicit field_mask(std::string_view text = {});

  /// Refuses names that `schema` lacks. Below a leaf of the schema, anything goes.
  void check(const field_mask& schema) const;
  /// The mask for the field `name`, or null if that is not selected.
  const field_mask* find(std::string_view name) const;
  /// A copy of the selected parts.
  json::value select(const json::value& from) const;
  /// Removes the other parts, which is quicker than a copy where they are few.
  void prune(json::value& from) const;

 private:
  void parse_list(std::string_view& text, int depth);
  void parse_path(std::string_view& text, int depth);

  std::string name_;
  bool whole_ = true;
  std::vector<field_mask> children_;
};

/// The `fields` of a request, checked against `schema`.
field_mask mask_of(const request& in, const field_mask& schema);
/// A reply that obeys `mask` and the request's `prettyPrint`.
reply masked_reply(const request& in, const field_mask& mask, json::value body);

}  // namespace roster_emulator
