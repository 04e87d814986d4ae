#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <roster/detail/text.hpp>
#include <roster/fingerprint.hpp>
#include <roster/os/detail/descriptor.hpp>
#include <roster/os/detail/folder_names.hpp>
#include <roster/os/read_file.hpp>

// What /dev, /proc and /sys say of a machine's GPUs. Throughout, `root` stands for `/`.
namespace roster::detail {

/// A container may show devices that it cannot open.
inline bool device_opens(const std::string& path) {
  return static_cast<bool>(descriptor{::open(path.c_str(), O_RDWR | O_CLOEXEC)});
}

/// The paths of the devices in a folder whose names are `stem` and a number.
inline std::vector<std::string> numbered_devices(const std::string& folder, std::string_view stem) {
  std::vector<std::string> paths;
  for (const std::string& name : folder_names(folder)) {
    std::string_view number = name;
    if (consume(number, stem) && parse_index(number)) paths.push_back(cat(folder, "/", name));
  }
  return paths;
}

/// Whether a cgroup keeps the GPUs from this process, as Slurm's does from a job that asked for
/// none.
inline bool gpus_are_withheld(const std::string& root) {
  std::vector<std::string> paths = numbered_devices(root + "/dev", "nvidia");
  if (paths.empty()) paths = numbered_devices(root + "/dev/dri", "renderD");
  for (const std::string& path : paths) {
    if (device_opens(path) || errno != EPERM) return false;
  }
  return !paths.empty();
}

inline bool has_mig_instances(const std::string& root) {
  const std::string capabilities = root + "/proc/driver/nvidia/capabilities/";
  for (const std::string& gpu : folder_names(capabilities)) {
    for (const std::string& name : folder_names(cat(capabilities, gpu, "/mig"))) {
      if (starts_with(name, "gi")) return true;
    }
  }
  return false;
}

/// The GPUs on the PCI bus, which are there before any driver is.
struct pci_gpus {
  std::size_t nvidia = 0;
  std::size_t amd = 0;
  std::size_t amd_without_driver = 0;
};

inline pci_gpus find_pci_gpus(const std::string& root) {
  const std::string bus = root + "/sys/bus/pci/devices/";
  pci_gpus found;
  for (const std::string& name : folder_names(bus)) {
    const auto read = [&](const char* file) {
      return os::read_file(cat(bus, name, "/", file)).value_or({});
    };
    const std::string vendor{trim(read("vendor"))};
    if (vendor != "0x10de" && vendor != "0x1002") continue;
    const std::string kind = read("class");
    const std::string state = read("uevent");
    const bool is_free = !contains(state, "DRIVER=");
    if (vendor == "0x10de") {
      if (starts_with(kind, "0x03") && (is_free || contains(state, "DRIVER=nvidia")))
        ++found.nvidia;
    } else if (starts_with(kind, "0x0380") || starts_with(kind, "0x1200")) {
      // AMD's other classes are mostly a server's or a laptop's own display.
      if (is_free || contains(state, "DRIVER=amdgpu")) ++found.amd;
      if (is_free) ++found.amd_without_driver;
    }
  }
  return found;
}

/// The GPUs of ROCm's topology whose device opens, in its order. Each is an id such as
/// `gpu-00a1b2c3d4e5f607`, or empty if the kernel gives none.
inline std::vector<std::string> amd_devices(const std::string& root) {
  if (!device_opens(root + "/dev/kfd")) return {};
  const std::string nodes = root + "/sys/class/kfd/kfd/topology/nodes/";
  std::map<std::int32_t, std::string> by_node;
  for (const std::string& node : folder_names(nodes)) {
    const std::string properties = os::read_file(cat(nodes, node, "/properties")).value_or({});
    bool computes = false;
    bool opens = false;
    std::uint64_t id = 0;
    for (std::string_view rest = properties; !rest.empty();) {
      std::string_view line = take_field(rest, "\n");
      if (consume(line, "simd_count ")) computes = line != "0";
      if (consume(line, "unique_id ")) std::from_chars(line.data(), line.data() + line.size(), id);
      if (consume(line, "drm_render_minor "))
        opens = device_opens(cat(root, "/dev/dri/renderD", line));
    }
    if (computes && opens)
      by_node[parse_index(node).value_or(0)] = id == 0 ? "" : "gpu-" + hexadecimal(id);
  }
  std::vector<std::string> ids;
  ids.reserve(by_node.size());
  for (const auto& each : by_node) ids.push_back(each.second);
  return ids;
}

}  // namespace roster::detail
