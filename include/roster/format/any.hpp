#pragma once

#include <algorithm>
#include <string_view>

#include <roster/format/binary.hpp>
#include <roster/format/hosts.hpp>
#include <roster/format/json.hpp>
#include <roster/format/text.hpp>

namespace roster {
namespace detail {

// A ClusterDef begins with the byte of a line feed, as a text with a blank first line does.
inline bool looks_binary(std::string_view bytes) {
  if (!starts_with(bytes, "\n")) return false;
  if (std::any_of(bytes.begin(), bytes.end(),
                  [](char c) { return is_control(c) && !is_space(c); })) {
    return true;
  }
  // Only jobs without tasks can be written in printable bytes alone.
  const auto spec = decode_cluster_def(bytes);
  return spec && !spec->begin()->name().empty() && !trim(bytes).empty();
}

inline bool looks_like_json(std::string_view text) {
  // Open MPI's host files have the same comments as JSON.
  for (text = trim(text); starts_with(text, "//") || starts_with(text, "/*"); text = trim(text)) {
    const std::string_view close = text[1] == '/' ? "\n" : "*/";
    const std::size_t end = text.find(close, 2);
    if (end == std::string_view::npos) return true;
    text.remove_prefix(end + close.size());
  }
  if (text == "null") return true;  // jq prints this for a missing key. It is not a host.
  if (starts_with(text, "{")) return !starts_with(text, "{{");
  if (is_ansible_line(trim(text.substr(0, text.find_first_of("#\n"))))) return false;
  if (!consume(text, "[")) return false;
  // A host file may begin with an IPv6 address in brackets.
  return text.empty() || (digit_value(text.front()) == 16 && text.front() != ':');
}

inline bool looks_like_text_format(std::string_view text) {
  text_scanner in{text};
  if (!in.accept_word("job")) return false;
  const bool colon = in.accept(":");
  return in.accept("{") || in.accept("<") || (colon && in.accept("["));
}

}  // namespace detail

namespace format {

/// Any of `binary`, `json`, `text` and `hosts`, chosen by looking at the content.
struct any {
  /// Reads the document in the format that it appears to have.
  result<resolution> read(std::string_view bytes, const read_options& options = {}) const {
    if (detail::looks_binary(bytes)) return binary{}.read(bytes, options);
    const auto content = detail::plain_text(bytes);
    if (!content) return content.error();
    const bool is_json = detail::looks_like_json(*content);
    if (!is_json && !detail::looks_like_text_format(*content))
      return hosts{}.read(*content, options);
    if (!options.column.empty() || options.read_as == host_dialect::mpich) {
      detail::add_warning(options,
                          detail::cat(options.column.empty() ? option_name{"host_dialect::mpich"}
                                                             : option_name{"read_options::column"},
                                      " has no effect, since this is not a list of hosts"));
    }
    return is_json ? json{}.read(*content, options) : text{}.read(*content, options);
  }
};

}  // namespace format
}  // namespace roster
