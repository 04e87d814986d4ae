#pragma once

#include <cstddef>
#include <string_view>

#include <roster/format/detail/hosts/lines.hpp>

// Documents that hold hosts in a form that roster does not read. The error names the form, and says
// how to convert it.
namespace roster::detail {

inline bool is_ansible_line(std::string_view text) {
  if (contains(text, "ansible_") && contains(text, "=")) return true;
  if (!consume(text, "[") || !ends_with(text, "]")) return false;
  text.remove_suffix(1);
  return !text.empty() && is_letter(text.front()) && made_of(text, "_-.:") && !is_ipv6(text);
}

constexpr bool is_yaml_line(std::string_view text) {
  if (starts_with(text, "- ")) return true;
  const std::size_t colon = text.find(": ");
  const std::string_view key = trim(text.substr(0, colon));
  if (colon != std::string_view::npos) return made_of(key, "_-.\"");
  return ends_with(key, ":") && !ends_with(key, "::") && made_of(key, "_-.:");
}

inline result<void> refuse_foreign(line_reader lines) {
  std::size_t seen = 0;
  std::size_t yaml = 0;
  bool ssh_host = false;
  for (auto line = lines.next(); line && seen < 50; line = lines.next(), ++seen) {
    std::string_view text = line->text();
    if (is_ansible_line(text)) {
      return invalid("line ", line->number, ": it looks like an Ansible inventory")
          .with_hint(
              "convert it with: ansible-inventory -i FILE --list | jq '. as $all | "
              "[.GROUP.hosts[] | $all._meta.hostvars[.].ansible_host // .]'");
    }
    if (is_yaml_line(text)) ++yaml;
    const std::string keyword = to_lower(take_word(text));
    if (count_words(text) != 1) continue;
    if (ssh_host && is_one_of(keyword, "hostname user port identityfile proxyjump")) {
      return invalid("line ", line->number, ": it looks like ssh's configuration")
          .with_hint(
              "list its addresses, as with: awk 'tolower($1) == \"hostname\" { print $2 }' FILE");
    }
    ssh_host = ssh_host || keyword == "host";
  }
  if (2 * yaml <= seen) return {};
  return invalid("it looks like YAML, or another list of KEY: VALUE")
      .with_hint("write one host a line, or convert a cluster to JSON with: yq -o json FILE");
}

}  // namespace roster::detail
