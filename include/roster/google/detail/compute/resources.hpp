#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <roster/google/detail/api_client.hpp>
#include <roster/google/detail/names.hpp>

// Names and paths of the Compute Engine API.
namespace roster::detail {

inline constexpr api_service compute_service{"compute", "compute/v1/",
                                             "CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE"};

/// The most entries that Compute puts on a page.
inline constexpr std::size_t compute_page_size = 500;

inline api_access viewer_access(std::string project, std::string permission) {
  return {std::move(project), std::move(permission), "roles/compute.viewer"};
}

/// A region's name ends in a digit (`us-central1`), a zone's in a letter (`us-central1-a`).
constexpr bool is_region(std::string_view location) {
  return !location.empty() && is_digit(location.back());
}

inline std::string location_path(std::string_view project, std::string_view location) {
  return cat("projects/", project, is_region(location) ? "/regions/" : "/zones/", location);
}

/// A resource of a zone or a region.
struct resource_ref {
  std::string project;
  std::string location;
  std::string name;

  std::string path(std::string_view collection) const {
    return cat(location_path(project, location), "/", collection, "/", name);
  }

  // A project can be named by its id or by its number, so the project is not compared.
  friend bool operator<(const resource_ref& a, const resource_ref& b) {
    return a.location == b.location ? a.name < b.name : a.location < b.location;
  }
};

/// Reads `.../projects/P/zones/Z/COLLECTION/NAME`. Links are only ever parsed, never fetched.
inline std::optional<resource_ref> parse_link(std::string_view link, std::string_view collection) {
  constexpr std::string_view start = "projects/";
  const std::size_t at = link.find(start);
  if (at == std::string_view::npos) return std::nullopt;
  link.remove_prefix(at + start.size());
  resource_ref ref;
  ref.project = take_field(link, "/");
  const std::string_view scope = take_field(link, "/");
  ref.location = take_field(link, "/");
  if ((scope != "zones" && scope != "regions") || take_field(link, "/") != collection ||
      !is_resource_name(ref.location) || !is_resource_name(link) || !check_project(ref.project)) {
    return std::nullopt;
  }
  ref.name = link;
  return ref;
}

}  // namespace roster::detail
