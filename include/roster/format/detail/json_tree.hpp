#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <boost/json/basic_parser_impl.hpp>

#include <roster/format/detail/plain_text.hpp>

// boost::json::value forgets line numbers and silently drops a repeated key. Errors about
// hand-written files need both, so they are read through Boost.JSON's event parser into this tree.
namespace roster::detail {

struct json_node {
  enum class type : unsigned char { object, array, string, number, null, boolean };

  type kind = type::null;
  std::size_t line = 0;
  std::string key;   // Within the enclosing object.
  std::string text;  // Of a string or a number.
  std::vector<json_node> children;

  /// The member of an object, unless it is missing or null.
  const json_node* find(std::string_view name) const {
    for (const json_node& child : children) {
      if (child.key == name && child.kind != type::null) return &child;
    }
    return nullptr;
  }
};

class json_tree_builder {
  using status = boost::system::error_code;
  using view = boost::json::string_view;

 public:
  static constexpr std::size_t max_object_size = SIZE_MAX;
  static constexpr std::size_t max_array_size = SIZE_MAX;
  static constexpr std::size_t max_key_size = SIZE_MAX;
  static constexpr std::size_t max_string_size = SIZE_MAX;

  std::size_t line = 0;
  std::optional<error> refusal;

  json_node take_root() { return std::move(open_.front().children.front()); }

  bool on_document_begin(status&) { return true; }
  bool on_document_end(status&) { return true; }
  bool on_comment_part(view, status&) { return true; }
  bool on_comment(view, status&) { return true; }

  bool on_object_begin(status&) { return open(json_node::type::object); }
  bool on_array_begin(status&) { return open(json_node::type::array); }
  bool on_object_end(std::size_t, status& s) { return keys_differ(s) && close(s); }
  bool on_array_end(std::size_t, status& s) { return close(s); }

  bool on_key_part(view part, std::size_t, status&) { return append(next_.key, part); }
  bool on_key(view part, std::size_t, status&) { return append(next_.key, part); }
  bool on_string_part(view part, std::size_t, status&) { return append(next_.text, part); }
  bool on_number_part(view part, status&) { return append(next_.text, part); }

  bool on_string(view part, std::size_t, status& s) {
    return leaf(json_node::type::string, part, s);
  }
  bool on_int64(std::int64_t, view part, status& s) { return number(part, s); }
  bool on_uint64(std::uint64_t, view part, status& s) { return number(part, s); }
  bool on_double(double, view part, status& s) { return number(part, s); }
  bool on_bool(bool, status& s) { return leaf(json_node::type::boolean, {}, s); }
  bool on_null(status& s) { return leaf(json_node::type::null, {}, s); }

 private:
  static bool append(std::string& text, view part) {
    text.append(part.data(), part.size());
    return true;
  }

  bool refuse(const error& why, status& s) {
    refusal = why;
    s = boost::json::error::syntax;
    return false;
  }

  bool open(json_node::type kind) {
    next_.kind = kind;
    next_.line = line;
    open_.push_back(std::exchange(next_, {}));
    return true;
  }

  bool close(status& s) {
    json_node done = std::move(open_.back());
    open_.pop_back();
    open_.back().children.push_back(std::move(done));
    if (++nodes_ <= limits::tasks + limits::jobs) return true;
    return refuse(too_many_tasks(), s);
  }

  bool leaf(json_node::type kind, view part, status& s) {
    return append(next_.text, part) && open(kind) && close(s);
  }

  bool number(view part, status& s) { return leaf(json_node::type::number, part, s); }

  bool keys_differ(status& s) {
    std::vector<std::pair<std::string_view, std::size_t>> keys;
    for (const json_node& child : open_.back().children) keys.emplace_back(child.key, child.line);
    std::sort(keys.begin(), keys.end());
    for (std::size_t i = 1; i < keys.size(); ++i) {
      const auto [key, key_line] = keys[i];
      if (key != keys[i - 1].first) continue;
      return refuse(invalid("line ", key_line, ": the key ", quote(key), " is given twice"), s);
    }
    return true;
  }

  std::vector<json_node> open_{1};
  json_node next_;
  std::size_t nodes_ = 0;
};

/// A hint about what the text may be, given that it stops being JSON at `rest`.
inline std::string_view json_syntax_hint(std::string_view text, std::string_view rest) {
  if (starts_with(rest, "'") || starts_with(rest, "(")) {
    return "it looks like a Python dict or list; print it with json.dumps, which uses double "
           "quotes";
  }
  if (starts_with(rest, "\xe2\x80")) return "replace the curly quotes with straight ones";
  if (contains(text, "\"") || rest.empty() || !is_alphanumeric(rest.front())) return {};
  return "it has no quotes, so it may be YAML, or a shell may have removed them; put each name and "
         "address in double quotes";
}

// A template, so that a program which only writes JSON does not compile the parser.
template <class Builder = json_tree_builder>
result<json_node> parse_json_tree(std::string_view bytes) {
  const auto text = plain_text(bytes);
  if (!text) return text.error();
  boost::json::parse_options options;
  options.max_depth = limits::nesting;
  options.allow_comments = true;
  options.allow_trailing_commas = true;
  boost::json::basic_parser<Builder> parser{options};
  json_tree_builder& tree = parser.handler();

  // Fed a line at a time, so that the handler knows where it is.
  std::string_view rest = *text;
  do {
    const std::size_t size = std::min(rest.find('\n'), rest.size() - 1) + 1;
    const bool more = size < rest.size();
    ++tree.line;
    boost::system::error_code status;
    std::size_t used = parser.write_some(more, rest.data(), size, status);
    if (used > size) used = 0;  // Boost 1.81 gives no true count after a broken comment.
    if (tree.refusal) return *tree.refusal;
    if (status == boost::json::error::too_deep) {
      return fail(errc::limit_exceeded, "line ", tree.line, ": JSON nested more than ",
                  limits::nesting, " deep");
    }
    if (status || used < size) {
      return invalid("line ", tree.line, ", column ", used + 1,
                     ": not valid JSON: ", status ? status.message() : "text follows the document")
          .with_hint(status ? json_syntax_hint(*text, rest.substr(used)) : "");
    }
    rest.remove_prefix(size);
  } while (!rest.empty());
  return tree.take_root();
}

}  // namespace roster::detail
