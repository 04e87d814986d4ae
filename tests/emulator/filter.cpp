#include "filter.hpp"

#include <algorithm>
#include <boost/json/serialize.hpp>

#include "pattern.hpp"

namespace roster_emulator {
namespace {

using predicate = std::function<bool(const candidate&)>;
using value_test = std::function<bool(std::string_view)>;

constexpr int deepest_filter = 64;

/// Whether the field at `path` is there and passes. Lists cannot be filtered on.
predicate field_passes(const strings& path, const value_test& test) {
  if (path.front() == "name") return [test](const candidate& c) { return test(c.name); };
  if (path.front() == "status") return [test](const candidate& c) { return test(c.status); };
  return [path, test](const candidate& c) {
    const json::value* at = &c.document();
    for (const auto& key : path) {
      at = at->is_object() ? at->get_object().if_contains(key) : nullptr;
      if (!at) return false;
    }
    return at->is_string() ? test(at->get_string()) : test(json::serialize(*at));
  };
}

value_test comparison(const std::string& op, const std::string& wanted) {
  if (op.find_first_of("<>") == std::string::npos && !wanted.empty() && wanted.back() == '*') {
    return [stem = wanted.substr(0, wanted.size() - 1)](std::string_view value) {
      return starts_with(value, stem);
    };
  }
  return [op, wanted](std::string_view value) {
    if (value == wanted) return op != "<" && op != ">";
    return op[0] == (value < wanted ? '<' : '>');
  };
}

/// Both `AND` (`decisive` is false) and `OR`.
predicate combined(std::vector<predicate> terms, bool decisive) {
  if (terms.size() == 1) return terms.front();
  return [terms = std::move(terms), decisive](const candidate& c) {
    return decisive == std::any_of(terms.begin(), terms.end(),
                                   [&](const predicate& term) { return term(c) == decisive; });
  };
}

class filter_parser {
 public:
  filter_parser(const std::string& text, const field_mask& schema)
      : text_{text}, rest_{text}, schema_{schema} {}

  filter parse() {
    made_.matches = conjunction(0);
    if (!rest_.empty() || (has_regex_ && (made_.has_comparisons || has_keywords_))) fail();
    made_.present = true;
    return made_;
  }

 private:
  [[noreturn]] void fail() const { refuse_invalid("filter", text_, "Invalid list filter."); }

  void skip_spaces() {
    while (consume(rest_, " ")) continue;
  }

  bool accept(std::string_view token) {
    skip_spaces();
    return consume(rest_, token);
  }

  bool keyword(std::string_view word) {
    const bool found = accept(word);
    has_keywords_ = has_keywords_ || found;
    return found;
  }

  predicate conjunction(int depth) {
    std::vector<predicate> terms;
    do {
      terms.push_back(disjunction(depth));
    } while (keyword("AND") || (!rest_.empty() && rest_.front() != ')'));
    return combined(std::move(terms), false);
  }

  predicate disjunction(int depth) {
    std::vector<predicate> terms;
    do {
      terms.push_back(term(depth));
    } while (keyword("OR"));
    return combined(std::move(terms), true);
  }

  predicate term(int depth) {
    if (depth > deepest_filter) fail();
    if (keyword("NOT ")) return std::not_fn(term(depth + 1));
    if (!accept("(")) return restriction();
    auto inner = conjunction(depth + 1);
    if (!accept(")")) fail();
    return inner;
  }

  predicate restriction() {
    const auto path = split(take(rest_.find_first_of(" =!<>:()")), '.');
    if (path.empty() || path.front() == "metadata" || !schema_.find(path.front())) fail();
    if (accept("eq ")) return regex(path, true);
    if (accept("ne ")) return std::not_fn(regex(path, false));
    made_.has_comparisons = true;
    if (accept("!=")) return std::not_fn(field_passes(path, comparison("=", value(" )"))));
    for (const char* op : {"<=", ">=", "<", ">", "=", ":"}) {
      if (accept(op)) return field_passes(path, comparison(op, value(" )")));
    }
    fail();
  }

  predicate regex(const strings& path, bool wanted) {
    has_regex_ = true;
    const auto expression = value(")");
    try {
      const pattern compiled{expression};
      if (wanted && path.front() == "name") made_.name_prefix = compiled.prefix();
      return field_passes(path, [compiled](std::string_view v) { return compiled.matches(v); });
    } catch (const std::runtime_error&) {
      fail();
    }
  }

  /// A quoted value, or a bare one up to one of `ends` outside its own parentheses.
  std::string value(std::string_view ends) {
    for (const char* quote : {"\"", "'"}) {
      if (!accept(quote)) continue;
      auto quoted = take(rest_.find(quote));
      if (!consume(rest_, quote)) fail();
      return quoted;
    }
    std::size_t size = 0;
    for (int open = 0; size < rest_.size(); ++size) {
      if (open == 0 && ends.find(rest_[size]) != std::string_view::npos) break;
      open += (rest_[size] == '(') - (rest_[size] == ')');
    }
    if (size == 0) fail();
    return take(size);
  }

  std::string take(std::size_t size) {
    std::string taken{rest_.substr(0, size)};
    rest_.remove_prefix(taken.size());
    return taken;
  }

  const std::string& text_;
  std::string_view rest_;
  const field_mask& schema_;
  filter made_;
  bool has_regex_ = false;
  bool has_keywords_ = false;
};

}  // namespace

filter parse_filter(const std::string& text, const field_mask& schema) {
  if (text.empty()) return {[](const candidate&) { return true; }, ""};
  return filter_parser{text, schema}.parse();
}

}  // namespace roster_emulator
