#pragma once

#include <optional>
#include <string>
#include <utility>

#include <roster/google/detail/compute/resources.hpp>
#include <roster/google/gce_options.hpp>

namespace roster::detail {

/// A group, with every default filled in.
struct located_group {
  resource_ref ref;
  /// Set if the group was found through this VM.
  std::optional<vm_identity> through;
};

inline result<located_group> locate_own_group(const api_client& api, const gce_options& options,
                                              const context& ctx) {
  const auto description = api.metadata(vm_identity_path, ctx);
  if (!description) return description.error().within("finding this VM's own group");
  auto self = parse_vm_identity(*description);
  if (!self) return self.error();
  auto ref = parse_link(self->created_by, "instanceGroupManagers");
  if (!ref) {
    return fail(errc::absent, "the VM ", self->name,
                " was not made by a managed instance group (its created-by metadata is ",
                quote(self->created_by), ")")
        .with_hint("name the group with ", option_name{"gce_options::group"});
  }
  // The link has the project's number; people and DNS names want its id.
  const auto project = api.metadata("project/project-id", ctx);
  if (!project) return project.error();
  const std::string number = std::exchange(ref->project, std::string{trim(*project)});
  const bool same_project =
      options.project.empty() || options.project == number || options.project == ref->project;
  if (!same_project || (!options.location.empty() && options.location != ref->location)) {
    return fail(errc::conflict, "this VM's own group is ", ref->project, "/", ref->location, "/",
                ref->name)
        .with_hint("to resolve a group elsewhere, give its name");
  }
  if (auto sound = check_project(ref->project); !sound) return sound.error();
  return located_group{std::move(*ref), std::move(*self)};
}

inline result<located_group> locate_group(api_client& api, const gce_options& options,
                                          const context& ctx) {
  if (options.group.empty()) return locate_own_group(api, options, ctx);
  if (auto sound = check_resource_name("an instance group", options.group); !sound) {
    return sound.error();
  }
  const auto location = options.location.empty() ? api.default_zone(ctx) : options.location;
  if (!location) return location.error();
  if (auto sound = check_resource_name("a zone or region", *location); !sound) return sound.error();
  const auto project = options.project.empty() ? api.default_project(ctx) : options.project;
  if (!project)
    return project.error().within(
        cat("the group ", options.group, " in the zone or region ", *location));
  if (auto sound = check_project(*project); !sound) return sound.error();
  return located_group{{*project, *location, options.group}, std::nullopt};
}

}  // namespace roster::detail
