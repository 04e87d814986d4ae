#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <roster/aws/detail/xml_text.hpp>
#include <roster/limits.hpp>
#include <roster/result.hpp>

namespace roster::detail {

/// Called at the end of each element. `path` leads to it from below the root, as in
/// `reservationSet/item`, and `text` is what it holds after its last child.
using xml_handler = std::function<void(std::string_view path, std::string_view text)>;

/// Reads the XML of AWS's replies in one pass, and keeps nothing of it: UTF-8, with names in ASCII
/// and no DOCTYPE. Attributes are passed over. Errors never quote the text, which may hold secrets.
///
/// Boost.PropertyTree's parser is no substitute: it needs exceptions, which the JSON tier may lack,
/// and its tree takes several times the memory of the reply.
class xml_reader {
 public:
  xml_reader(std::string_view document, const xml_handler& handler)
      : document_{document}, rest_{document}, handler_{handler} {}

  /// The root's name, if the whole document is sound.
  result<std::string_view> read() {
    if (document_.size() > limits::document_bytes) {
      return fail(errc::limit_exceeded, "the XML is over ", limits::document_bytes, " bytes");
    }
    if (!is_xml_text(document_)) return fail(errc::bad_reply, "the reply is not text in UTF-8");
    consume(rest_, "\xef\xbb\xbf");
    if (consume(rest_, "<?xml ") && !skip_past("?>")) return malformed("it has no root");
    while (!rest_.empty()) {
      if (auto taken = rest_.front() == '<' ? markup() : characters(); !taken) return taken.error();
    }
    if (root_.empty()) return malformed("it has no root");
    if (!open_.empty()) return malformed("it ends early");
    return root_;
  }

 private:
  static constexpr std::string_view blanks = " \t\r\n";

  error refuse(errc code, std::string_view cause) const {
    return fail(code, "cannot read the reply as XML, at byte ", document_.size() - rest_.size(),
                ": ", cause);
  }

  error malformed(std::string_view cause) const { return refuse(errc::bad_reply, cause); }

  std::string_view take(std::size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  bool skip_past(std::string_view end) {
    take(rest_.find(end));
    return consume(rest_, end);
  }

  bool skip_blanks() { return !take(rest_.find_first_not_of(blanks)).empty(); }

  std::string_view take_name() {
    const auto begins = [](char c) { return is_letter(c) || c == '_' || c == ':'; };
    const auto goes_on = [&](char c) { return begins(c) || is_digit(c) || c == '-' || c == '.'; };
    if (rest_.empty() || !begins(rest_.front())) return {};
    const auto end = std::find_if_not(rest_.begin(), rest_.end(), goes_on);
    return take(static_cast<std::size_t>(end - rest_.begin()));
  }

  result<void> characters() {
    if (open_.empty()) {
      if (skip_blanks()) return {};
      return malformed("there is text outside the root");
    }
    const std::string_view text = take(rest_.find('<'));
    if (!contains(text, "]]>") && append_xml_text(text_, text)) return {};
    return malformed("a text has a bad reference");
  }

  result<void> markup() {
    if (consume(rest_, "</")) return end_tag();
    if (consume(rest_, "<!--")) {
      if (skip_past("--") && consume(rest_, ">")) return {};
      return malformed("a comment does not end");
    }
    if (!open_.empty() && consume(rest_, "<![CDATA[")) {
      append_xml_literal(text_, take(rest_.find("]]>")));
      consume(rest_, "]]>");
      return {};
    }
    if (starts_with(rest_, "<!") || starts_with(rest_, "<?")) {
      return malformed(
          "it has a DOCTYPE or a processing instruction, which AWS's replies never have");
    }
    take(1);
    return start_tag();
  }

  result<void> start_tag() {
    const std::string_view name = take_name();
    if (name.empty()) return malformed("a tag has no name");
    if (open_.size() == limits::nesting) {
      return refuse(errc::limit_exceeded, cat("it nests deeper than ", limits::nesting, " levels"));
    }
    if (!open_.empty()) {
      path_.append(path_.empty() ? "" : "/").append(name);
    } else if (root_.empty()) {
      root_ = name;
    } else {
      return malformed("there is a second root");
    }
    open_.push_back(name);
    text_.clear();
    for (;;) {
      const bool set_apart = skip_blanks();
      if (consume(rest_, ">")) return {};
      if (consume(rest_, "/>")) return close();
      if (!set_apart || !skip_attribute()) return malformed("a tag is malformed");
    }
  }

  bool skip_attribute() {
    if (take_name().empty()) return false;
    skip_blanks();
    if (!consume(rest_, "=")) return false;
    skip_blanks();
    const std::string_view mark = take(1);
    if (mark != "\"" && mark != "'") return false;
    const std::string_view value = take(rest_.find(mark));
    std::string unused;
    return consume(rest_, mark) && !contains(value, "<") && append_xml_text(unused, value);
  }

  result<void> end_tag() {
    const std::string_view name = take_name();
    skip_blanks();
    if (!open_.empty() && name == open_.back() && consume(rest_, ">")) return close();
    return malformed("an end tag does not match its start");
  }

  result<void> close() {
    handler_(path_, text_);
    text_.clear();
    path_.resize(path_.size() - std::min(path_.size(), open_.back().size() + 1));
    open_.pop_back();
    return {};
  }

  std::string_view document_;
  std::string_view rest_;
  const xml_handler& handler_;
  std::string_view root_;
  std::vector<std::string_view> open_;
  std::string path_;
  std::string text_;
};

/// Reads a document, and returns its root's name. On failure, discard whatever `handler` has
/// received.
inline result<std::string_view> read_xml(std::string_view document, const xml_handler& handler) {
  return xml_reader{document, handler}.read();
}

}  // namespace roster::detail
