#pragma once

#include <string>
#include <string_view>

#include <roster/detail/text.hpp>
#include <roster/format/detail/ini.hpp>
#include <roster/os/read_file.hpp>

// The files in which gcloud keeps what `gcloud config set` is told.
namespace roster::detail {

/// Empty if there is no home to look in.
inline std::string gcloud_folder(const context& ctx) {
  if (const auto folder = ctx.env("CLOUDSDK_CONFIG")) return *folder;
  const auto home = ctx.env("HOME");
  return home ? *home + "/.config/gcloud" : "";
}

/// A property of gcloud's active configuration; empty if it, or the configuration, is not there.
inline result<std::string> gcloud_property(std::string_view section, std::string_view key,
                                           const context& ctx) {
  const std::string folder = gcloud_folder(ctx);
  if (folder.empty()) return "";
  const auto read = [&](const std::string& name) -> result<std::string> {
    auto text = os::read_file(cat(folder, "/", name), ctx);
    if (!text && text.error().code() == errc::absent) return "";
    return text;
  };
  const auto chosen = ctx.env("CLOUDSDK_ACTIVE_CONFIG_NAME");
  const auto active = chosen ? *chosen : read("active_config");
  if (!active) return active.error();
  const std::string_view name = trim(*active).empty() ? "default" : trim(*active);
  if (name == "NONE") return "";
  if (!made_of(name, "-"))
    return invalid(quote(name), " is not a valid name for a gcloud configuration");
  const std::string file = cat("configurations/config_", name);
  const auto text = read(file);
  if (!text) return text.error();
  const auto sections = parse_ini(*text, ini_dialect::gcloud);
  if (!sections) return sections.error().within(cat(folder, "/", file));
  return ini_value(*sections, section, key);
}

}  // namespace roster::detail
