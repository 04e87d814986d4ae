#pragma once

#include <string_view>

#include <roster/detail/text.hpp>
#include <roster/result.hpp>

// What Google takes as the name of a project or of a resource.
namespace roster::detail {

/// Whether `name` can name a VM, a group, a zone or a region. Such a name is safe in a URL and in a
/// filter.
constexpr bool is_resource_name(std::string_view name) {
  for (const char c : name) {
    if (!is_digit(c) && c != '-' && (c < 'a' || c > 'z')) return false;
  }
  return !name.empty() && name.size() <= 63 && is_letter(name.front()) && name.back() != '-';
}

inline result<void> check_resource_name(std::string_view kind, std::string_view name) {
  if (is_resource_name(name)) return {};
  return invalid(
      quote(name), " cannot be the name of ", kind,
      ": a name has up to 63 lower-case letters, digits and hyphens, and begins with a letter");
}

inline result<void> check_project(std::string_view project) {
  if (!project.empty() && is_alphanumeric(project.front()) && made_of(project, "-.:_")) return {};
  return invalid(quote(project), " cannot be a project's id or number");
}

}  // namespace roster::detail
