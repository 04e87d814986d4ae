#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <roster/format/detail/plain_text.hpp>
#include <roster/os/detail/first_variable.hpp>
#include <roster/os/read_file.hpp>

// The two files that AWS's tools share: ~/.aws/config and ~/.aws/credentials.
namespace roster::detail {

/// A section's settings. One that is indented under `ec2 =` has a key such as `ec2.endpoint_url`.
using aws_section = std::map<std::string, std::string, std::less<>>;
using aws_sections = std::map<std::string, aws_section, std::less<>>;

/// `profile  "a b"` as `profile a b`.
inline std::string aws_section_name(std::string_view title) {
  std::string_view name = trim(title);
  const std::string_view kind = take_word(name);
  name = trim(name);
  if (name.size() >= 2 && (name.front() == '"' || name.front() == '\'') &&
      name.back() == name.front()) {
    name = name.substr(1, name.size() - 2);
  }
  return name.empty() ? std::string{kind} : cat(kind, " ", name);
}

/// Errors never quote the text, which holds secrets.
inline result<aws_sections> parse_aws_file(std::string_view bytes) {
  const auto text = plain_text(bytes);
  if (!text) return text.error();
  aws_sections sections;
  aws_section* current = nullptr;
  std::string parent;  // The last key without a value, which deeper lines belong to.
  std::size_t parent_indent = 0;
  std::size_t number = 0;
  for (std::string_view rest = *text; !rest.empty();) {
    const std::string_view whole = take_field(rest, "\n");
    std::string_view line = trim(whole);
    ++number;
    if (line.empty() || line.front() == '#' || line.front() == ';') continue;
    if (line.front() == '[' && contains(line, "]")) {
      current = &sections[aws_section_name(line.substr(1, line.find(']') - 1))];
      parent.clear();
      continue;
    }
    if (line.find_first_of("=:") == std::string_view::npos) {
      return invalid("line ", number, " is neither a [section] nor KEY = VALUE");
    }
    if (current == nullptr) return invalid("line ", number, " comes before any [section]");
    std::string key = to_lower(trim(take_field(line, "=:")));
    const std::size_t indent = whole.find_first_not_of(spaces);
    if (!parent.empty() && indent > parent_indent) {
      key = cat(parent, ".", key);
    } else {
      parent = trim(line).empty() ? key : "";
      parent_indent = indent;
    }
    if (!current->emplace(std::move(key), trim(line)).second) {
      return invalid("line ", number, " repeats a key of its section");
    }
  }
  return sections;
}

/// One of the two files.
struct aws_file {
  std::string path;
  aws_sections sections{};

  /// Reads the file that `variable` names, else `~/.aws/NAME`. A missing one is empty.
  static result<aws_file> load(const char* variable, std::string_view name, const context& ctx) {
    std::string path = ctx.env(variable).value_or(cat("~/.aws/", name));
    if (starts_with(path, "~/")) {
      const auto home = ctx.env("HOME");
      if (!home) return aws_file{path};
      path.replace(0, 1, *home);
    }
    const auto bytes = os::read_file(path, ctx, std::size_t{16} << 20U);
    if (!bytes && bytes.error().code() == errc::absent) {
      if (!contains(path, "$")) return aws_file{path};
      // `aws` would expand it, and going on without the file could mean acting as somebody else.
      return invalid(variable, " holds a variable, in ", quote(path))
          .with_hint("write the path out");
    }
    if (!bytes) return bytes.error();
    auto parsed = parse_aws_file(*bytes);
    if (!parsed) return parsed.error().within(path);
    return aws_file{path, std::move(*parsed)};
  }

  bool has(std::string_view section) const { return sections.count(section) != 0; }

  /// Empty if it is not set. As in Python's files, every section inherits from `[DEFAULT]`.
  std::string value(std::string_view section, std::string_view key) const {
    for (const std::string_view name : {section, std::string_view{"DEFAULT"}}) {
      const auto found = sections.find(name);
      if (found == sections.end()) break;
      const auto setting = found->second.find(key);
      if (setting != found->second.end()) return setting->second;
    }
    return {};
  }
};

/// The profile in use.
struct aws_profile {
  std::string name;
  aws_file keys;
  aws_file config;
  std::string config_section;

  static result<aws_profile> load(std::string chosen, const context& ctx) {
    if (chosen.empty()) chosen = first_variable(ctx, {"AWS_PROFILE", "AWS_DEFAULT_PROFILE"});
    auto key_file = aws_file::load("AWS_SHARED_CREDENTIALS_FILE", "credentials", ctx);
    if (!key_file) return key_file.error();
    auto config_file = aws_file::load("AWS_CONFIG_FILE", "config", ctx);
    if (!config_file) return config_file.error();

    const std::string wanted = chosen.empty() ? "default" : chosen;
    std::string section = "profile " + wanted;
    if (wanted == "default" && !config_file->has(section)) section = wanted;
    if (wanted != "default" && !key_file->has(wanted) && !config_file->has(section)) {
      return fail(errc::not_found, "there is no AWS profile ", quote(wanted), ": ", key_file->path,
                  " has no section of that name, and ", config_file->path, " has no section named ",
                  quote(section));
    }
    return aws_profile{wanted, std::move(*key_file), std::move(*config_file), section};
  }

  /// A setting from either file, or empty.
  std::string value(std::string_view key) const {
    const std::string own = keys.value(name, key);
    return own.empty() ? config.value(config_section, key) : own;
  }

  /// A variable's value, or else that of the profile's setting for the same thing.
  std::string setting(const char* variable, std::string_view key, const context& ctx) const {
    const std::string given = first_variable(ctx, {variable});
    return given.empty() ? value(key) : given;
  }

  /// The same, for one that is true or false.
  bool is_on(const char* variable, std::string_view key, const context& ctx) const {
    return to_lower(setting(variable, key, ctx)) == "true";
  }
};

}  // namespace roster::detail
