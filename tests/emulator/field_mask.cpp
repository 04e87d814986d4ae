#include "field_mask.hpp"

#include <algorithm>

namespace roster_emulator {
namespace {

constexpr int deepest_mask = 32;

[[noreturn]] void refuse_mask(std::string_view at) {
  throw refusal{api_error(400, "invalidParameter", "Invalid field selection " + std::string{at})};
}

}  // namespace

field_mask::field_mask(std::string_view text) : whole_{text.empty()} {
  if (whole_) return;
  parse_list(text, 0);
  if (!text.empty()) refuse_mask(text);
}

void field_mask::parse_list(std::string_view& text, int depth) {
  do {
    parse_path(text, depth);
  } while (consume(text, ","));
}

void field_mask::parse_path(std::string_view& text, int depth) {
  while (consume(text, " ")) continue;
  const auto name = text.substr(0, text.find_first_of(",/.() "));
  if (name.empty() || depth > deepest_mask) refuse_mask(text);
  text.remove_prefix(name.size());
  auto child = std::find_if(children_.begin(), children_.end(),
                            [&](const field_mask& other) { return other.name_ == name; });
  if (child == children_.end()) {
    child = children_.emplace(child);
    child->name_ = name;
    child->whole_ = false;
  }
  if (consume(text, "/") || consume(text, ".")) {
    child->parse_path(text, depth + 1);
  } else if (consume(text, "(")) {
    child->parse_list(text, depth + 1);
    if (!consume(text, ")")) refuse_mask(name);
  } else {
    child->whole_ = true;
  }
}

void field_mask::check(const field_mask& schema) const {
  for (const auto& child : children_) {
    const auto* known = schema.find(child.name_);
    if (known) child.check(*known);
    if (!known && child.name_ != "*") refuse_mask(child.name_);
  }
}

const field_mask* field_mask::find(std::string_view name) const {
  if (whole_) return this;
  const field_mask* wildcard = nullptr;
  for (const auto& child : children_) {
    if (child.name_ == name) return &child;
    if (child.name_.size() == 1 && child.name_[0] == '*') wildcard = &child;
  }
  return wildcard;
}

json::value field_mask::select(const json::value& from) const {
  if (whole_ || !from.is_structured()) return from;
  if (const auto* elements = from.if_array()) {
    json::array selected;
    selected.reserve(elements->size());
    for (const auto& element : *elements) selected.push_back(select(element));
    return selected;
  }
  json::object selected;
  selected.reserve(children_.size());
  for (const auto& member : from.get_object()) {
    const auto* child = find(member.key());
    if (child) selected.emplace(member.key(), child->select(member.value()));
  }
  return selected;
}

void field_mask::prune(json::value& from) const {
  if (whole_) return;
  if (auto* elements = from.if_array()) {
    for (auto& element : *elements) prune(element);
  } else if (auto* members = from.if_object()) {
    for (auto* at = members->begin(); at != members->end();) {
      const auto* child = find(at->key());
      if (child) child->prune(at->value());
      at = child ? at + 1 : members->erase(at);
    }
  }
}

field_mask mask_of(const request& in, const field_mask& schema) {
  field_mask mask{in.parameter("fields")};
  mask.check(schema);
  return mask;
}

reply masked_reply(const request& in, const field_mask& mask, json::value body) {
  mask.prune(body);
  const auto pretty = in.parameter("prettyPrint");
  return json_reply(body, 200, pretty != "false" && pretty != "False");
}

}  // namespace roster_emulator
