#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <roster/os/detail/folder_names.hpp>
#include <roster/os/process.hpp>
#include <roster/os/read_file.hpp>
#include <roster/printable.hpp>
#include <roster/run/detail/visible_devices.hpp>

// Throughout, `root` stands for `/`.
namespace roster::detail {

inline constexpr std::string_view gpu_count_hint = "give the number of processes instead";

/// A container may show devices that it cannot open.
inline bool device_opens(const std::string& path) {
  return static_cast<bool>(descriptor{::open(path.c_str(), O_RDWR | O_CLOEXEC)});
}

inline std::int32_t nvidia_device_files(const std::string& root) {
  std::int32_t count = 0;
  for (const std::string& name : folder_names(root + "/dev")) {
    std::string_view number = name;
    if (consume(number, "nvidia") && parse_index(number) &&
        device_opens(cat(root, "/dev/", name))) {
      ++count;
    }
  }
  return count;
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

/// What `nvidia-smi -L` lists, where a GPU that is divided counts as its MIG instances.
inline result<std::int32_t> nvidia_smi_devices(const context& ctx) {
  const auto refusal = [](std::string_view cause) {
    return fail(errc::unsupported, "under MIG or WSL only nvidia-smi can count the GPUs: ", cause)
        .with_hint(gpu_count_hint);
  };
  const auto ran = os::run({"nvidia-smi", {"-L"}}, ctx);
  if (!ran) return ctx.may_continue() ? refusal(ran.error().message()) : ran.error();
  if (!ran->ok()) {
    return refusal(cat("it ", ran->ending(), ": ", trim(printable(ran->out + ran->err))));
  }
  std::int32_t count = 0;
  bool follows_gpu = false;
  for (std::string_view rest = ran->out; !rest.empty();) {
    const std::string_view line = trim(take_field(rest, "\n"));
    const bool is_gpu = starts_with(line, "GPU ");
    if (is_gpu || (starts_with(line, "MIG ") && !follows_gpu)) ++count;
    follows_gpu = is_gpu;
  }
  return count;
}

inline result<std::int32_t> nvidia_devices(const std::string& root, const context& ctx) {
  const std::string chosen = ctx.env("CUDA_VISIBLE_DEVICES").value_or("");
  const std::int32_t files = nvidia_device_files(root);
  if (files > 0 && (starts_with(trim(chosen), "MIG-") || has_mig_instances(root))) {
    return nvidia_smi_devices(ctx);
  }
  // WSL has one device for the GPUs of every maker, and NVIDIA's library only beside NVIDIA's.
  const auto exists = [&root](const char* path) {
    return ::access((root + path).c_str(), F_OK) == 0;
  };
  if (files == 0 && exists("/dev/dxg") &&
      (exists("/usr/lib/wsl/lib/libcuda.so.1") || find_program("nvidia-smi", ctx))) {
    return nvidia_smi_devices(ctx);
  }
  return files;
}

/// The nodes of ROCm's topology that are GPUs, and whose device opens.
inline std::int32_t amd_devices(const std::string& root) {
  if (!device_opens(root + "/dev/kfd")) return 0;
  const std::string nodes = root + "/sys/class/kfd/kfd/topology/nodes/";
  std::int32_t count = 0;
  for (const std::string& node : folder_names(nodes)) {
    const std::string properties = os::read_file(cat(nodes, node, "/properties")).value_or({});
    bool computes = false;
    bool opens = false;
    for (std::string_view rest = properties; !rest.empty();) {
      std::string_view line = take_field(rest, "\n");
      if (consume(line, "simd_count ")) computes = line != "0";
      if (consume(line, "drm_render_minor "))
        opens = device_opens(cat(root, "/dev/dri/renderD", line));
    }
    if (computes && opens) ++count;
  }
  return count;
}

inline result<std::int32_t> count_gpus_under(const std::string& root, const context& ctx) {
  auto nvidia = nvidia_devices(root, ctx);
  if (!nvidia) return nvidia;
  std::int32_t count = *nvidia;
  std::vector<const char*> filters{"CUDA_VISIBLE_DEVICES"};
  if (count == 0) {
    count = amd_devices(root);
    // HIP reads CUDA's variable if its own is not set.
    if (exact_env(ctx, "HIP_VISIBLE_DEVICES")) filters = {"HIP_VISIBLE_DEVICES"};
    filters.insert(filters.begin(), "ROCR_VISIBLE_DEVICES");
  }
  if (count == 0) {
    return fail(errc::absent, "this process cannot open any NVIDIA or AMD GPU")
        .with_hint("check the driver and a container's devices, or ", gpu_count_hint);
  }
  for (const char* const name : filters) {
    const auto list = exact_env(ctx, name);
    if (!list) continue;
    const std::int32_t left = visible_devices(*list, count);
    if (left == 0) {
      return fail(errc::absent, name, " is ", quote(*list), ", which leaves no GPU of ", count)
          .with_hint("correct or unset it, or ", gpu_count_hint);
    }
    count = left;
  }
  return count;
}

}  // namespace roster::detail
