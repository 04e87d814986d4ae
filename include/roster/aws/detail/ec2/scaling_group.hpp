#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include <roster/aws/detail/query_client.hpp>

// The calls of EC2 Auto Scaling.
namespace roster::detail {

/// What an Auto Scaling group reports about itself. It has no addresses.
struct scaling_group {
  struct entry {
    std::string lifecycle;
    bool unhealthy = false;

    /// Why the instance is not a member; empty if it is one. An unhealthy instance is about to be
    /// replaced, so a wait for a lasting cluster leaves it out.
    std::string objection(bool waiting) const {
      if (lifecycle != "InService") return lifecycle.empty() ? "in an unknown state" : lifecycle;
      return waiting && unhealthy ? "Unhealthy" : "";
    }
  };

  bool exists = false;
  std::optional<std::size_t> capacity;
  std::string unit;  // What the capacity counts, if not instances.
  std::map<std::string, entry> instances;

  /// How many instances it has when complete, if that can be known.
  std::optional<std::size_t> size() const { return unit.empty() ? capacity : std::nullopt; }
};

/// Turns the elements of a group's description into a `scaling_group`.
class scaling_group_reader {
 public:
  explicit scaling_group_reader(scaling_group& into) : into_{&into} {}

  void operator()(std::string_view path, std::string_view text) {
    if (!consume(path, "DescribeAutoScalingGroupsResult/AutoScalingGroups/member")) return;
    into_->exists = true;
    if (path == "/DesiredCapacity") into_->capacity = parse_unsigned(text, INT32_MAX);
    if (path == "/DesiredCapacityType" && text != "units" && !text.empty()) {
      into_->unit = printable(std::string{text});
    }
    // Both an instance and a type that may yet be launched can have a weight.
    if (ends_with(path, "/WeightedCapacity") && text != "1" && !text.empty() &&
        into_->unit.empty()) {
      into_->unit = "weighted units";
    }
    if (!consume(path, "/Instances/member")) return;
    if (path == "/InstanceId") id_ = text;
    if (path == "/LifecycleState") seen_.lifecycle = printable(std::string{text});
    if (path == "/HealthStatus") seen_.unhealthy = to_lower(text) == "unhealthy";
    if (path.empty()) into_->instances[std::exchange(id_, {})] = std::exchange(seen_, {});
  }

 private:
  scaling_group* into_;
  std::string id_;
  scaling_group::entry seen_;
};

inline aws_query scaling_group_query(const std::string& name) {
  return {scaling_service, "DescribeAutoScalingGroups", {{"AutoScalingGroupNames.member.1", name}}};
}

/// The name of the group that an instance is in.
inline result<std::string> find_group_of(query_client& api, const std::string& id,
                                         const context& ctx) {
  std::string name;
  const auto asked = api.run(
      "finding the Auto Scaling group of " + id,
      {scaling_service, "DescribeAutoScalingInstances", {{"InstanceIds.member.1", id}}},
      [&name](std::string_view path, std::string_view text) {
        if (ends_with(path, "/AutoScalingInstances/member/AutoScalingGroupName")) name = text;
      },
      ctx);
  if (!asked) return asked.error();
  if (!name.empty()) return name;
  return fail(errc::absent, "this instance, ", id, ", is not in an Auto Scaling group")
      .with_hint("name one with ", option_name{"ec2_options::group"}, ", or give ",
                 option_name{"ec2_options::tags"});
}

}  // namespace roster::detail
