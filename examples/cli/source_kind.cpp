#include "source_kind.hpp"

#include <algorithm>

#include <CLI/Error.hpp>

#include "text.hpp"

namespace cli {

std::vector<source_kind_maker>& source_kind_makers() {
  static std::vector<source_kind_maker> makers;
  return makers;
}

std::vector<std::unique_ptr<source_kind>> make_source_kinds() {
  std::vector<std::unique_ptr<source_kind>> kinds;
  for (const source_kind_maker make : source_kind_makers()) kinds.push_back(make());
  // They were registered in whatever order the linker chose.
  std::sort(kinds.begin(), kinds.end(),
            [](const auto& a, const auto& b) { return a->traits().name < b->traits().name; });
  return kinds;
}

void refuse_source(const source_string& source, std::string_view advice) {
  throw CLI::ValidationError{cat(source.kind, source.argument.empty() ? "" : ":", source.argument),
                             std::string{advice}};
}

void split_path(const source_string& source, std::string_view syntax,
                std::initializer_list<std::string*> from_right) {
  if (source.argument.empty()) return;
  std::string_view rest = source.argument;
  for (std::string* part : from_right) {
    const std::string_view last = rest.substr(rest.rfind('/') + 1);
    if (last.empty()) break;
    *part = last;
    if (last.size() == rest.size()) return;
    rest.remove_suffix(last.size() + 1);
  }
  refuse_source(source, cat("write ", syntax));
}

}  // namespace cli
