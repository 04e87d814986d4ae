#pragma once

#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <roster/os/process.hpp>
#include <roster/printable.hpp>
#include <roster/run/detail/devices/gpu_devices.hpp>
#include <roster/run/detail/devices/visible_devices.hpp>

// Throughout, `root` stands for `/`. Only where no GPU is meant to be used is the error
// `errc::absent`, since `auto` then counts the CPUs.
namespace roster::detail {

inline constexpr std::string_view gpu_count_hint = "give the number of processes instead";

struct nvidia_gpus {
  std::int32_t count = 0;  ///< A GPU that is divided counts as its MIG instances.
  bool has_instances = false;
  std::vector<std::string> undivided{};  ///< Their lines of `nvidia-smi -L`.
};

/// What `nvidia-smi -L` lists. Like any user of CUDA, it makes the device files that are missing.
inline result<nvidia_gpus> ask_nvidia_smi(std::string_view why, const context& ctx) {
  const auto refusal = [why](std::string_view cause) {
    return fail(errc::unsupported, why, " only nvidia-smi can count the GPUs: ", cause)
        .with_hint(gpu_count_hint);
  };
  const auto ran = os::run({"nvidia-smi", {"-L"}}, ctx);
  if (!ran) return ctx.may_continue() ? refusal(ran.error().message()) : ran.error();
  if (!ran->ok()) {
    return refusal(cat("it ", ran->ending(), ": ", trim(printable(ran->out + ran->err))));
  }
  nvidia_gpus found;
  bool follows_gpu = false;
  for (std::string_view rest = ran->out; !rest.empty();) {
    const std::string_view line = trim(take_field(rest, "\n"));
    const bool is_gpu = starts_with(line, "GPU ");
    const bool is_instance = starts_with(line, "MIG ");
    if (is_gpu || (is_instance && !follows_gpu)) ++found.count;
    if (is_gpu) found.undivided.emplace_back(line);
    if (is_instance && follows_gpu) found.undivided.pop_back();
    found.has_instances = found.has_instances || is_instance;
    follows_gpu = is_gpu;
  }
  return found;
}

/// Whether this is a container, which may have been given only some of the machine's GPUs.
inline bool is_in_container(const std::string& root, const context& ctx) {
  for (const char* name : {"KUBERNETES_SERVICE_HOST", "APPTAINER_CONTAINER", "container"}) {
    if (ctx.env(name)) return true;
  }
  for (const char* path : {"/.dockerenv", "/run/.containerenv", "/run/systemd/container",
                           "/var/run/secrets/kubernetes.io"}) {
    if (::access((root + path).c_str(), F_OK) == 0) return true;
  }
  return ctx.env("NVIDIA_VISIBLE_DEVICES").value_or("all") != "all";
}

/// `fitted` is how many the machine has, whether or not this process may use them.
inline result<nvidia_gpus> find_nvidia_gpus(const std::string& root, std::size_t fitted,
                                            const context& ctx) {
  const std::string chosen = ctx.env("CUDA_VISIBLE_DEVICES").value_or("");
  const std::vector<std::string> files = numbered_devices(root + "/dev", "nvidia");
  const auto usable =
      static_cast<std::int32_t>(std::count_if(files.begin(), files.end(), device_opens));
  if (usable > 0 && (starts_with(trim(chosen), "MIG-") || has_mig_instances(root))) {
    return ask_nvidia_smi("under MIG", ctx);
  }
  const bool has_tool = find_program("nvidia-smi", ctx).has_value();
  // WSL has one device for the GPUs of every maker, and NVIDIA's library only beside NVIDIA's.
  const auto exists = [&root](const char* path) {
    return ::access((root + path).c_str(), F_OK) == 0;
  };
  if (usable == 0 && exists("/dev/dxg") && (has_tool || exists("/usr/lib/wsl/lib/libcuda.so.1"))) {
    return ask_nvidia_smi("under WSL", ctx);
  }
  // Either the machine is booting, or a container has been given only some.
  const auto all = static_cast<std::int32_t>(fitted);
  const std::int32_t wanted = chosen.empty() ? all : visible_cuda_devices(chosen, all);
  const bool is_in_doubt = usable > 0 && usable < wanted && !is_in_container(root, ctx);
  if (files.size() < fitted && (has_tool || is_in_doubt)) {
    return ask_nvidia_smi(cat("while /dev has files for ", files.size(), " of ", fitted, ","), ctx);
  }
  return nvidia_gpus{usable};
}

inline error leaves_no_gpu(const char* variable, std::string_view list, std::size_t present) {
  return fail(errc::conflict, variable, " is ", quote(list), ", which leaves no GPU of ", present)
      .with_hint("correct or unset it, or ", gpu_count_hint);
}

inline bool names_only_undivided_gpus(std::string_view list, const nvidia_gpus& gpus) {
  while (!list.empty()) {
    const std::string_view entry = trim(take_field(list, ","));
    const auto has_it = [entry](const std::string& line) {
      return starts_with(line, cat("GPU ", entry, ":")) || contains(line, cat("UUID: ", entry));
    };
    if (std::none_of(gpus.undivided.begin(), gpus.undivided.end(), has_it)) return false;
  }
  return true;
}

inline result<std::int32_t> count_visible(const nvidia_gpus& gpus, const context& ctx) {
  constexpr const char* variable = "CUDA_VISIBLE_DEVICES";
  const auto list = exact_env(ctx, variable);
  const std::int32_t count = list ? visible_cuda_devices(*list, gpus.count) : gpus.count;
  if (count == 0) {
    return leaves_no_gpu(variable, list.value_or(""), static_cast<std::size_t>(gpus.count));
  }
  if (count == 1 || !gpus.has_instances || (list && names_only_undivided_gpus(*list, gpus))) {
    return count;
  }
  return fail(errc::unsupported, "CUDA shows a process only the first MIG instance, so all ", count,
              " workers would share that one")
      .with_hint(gpu_count_hint, ", and have each worker set ", variable,
                 " to an instance of its own from `nvidia-smi -L`");
}

/// HIP reads CUDA's variable if its own is not set.
inline const char* hip_variable(const context& ctx) {
  return exact_env(ctx, "HIP_VISIBLE_DEVICES") ? "HIP_VISIBLE_DEVICES" : "CUDA_VISIBLE_DEVICES";
}

inline result<std::int32_t> count_visible(std::vector<std::string> amd_ids, const context& ctx) {
  for (const bool is_hip : {false, true}) {
    const char* const variable = is_hip ? hip_variable(ctx) : "ROCR_VISIBLE_DEVICES";
    const auto list = exact_env(ctx, variable);
    if (!list) continue;
    const std::size_t present = amd_ids.size();
    amd_ids = visible_rocm_devices(*list, amd_ids, is_hip);
    if (amd_ids.empty()) return leaves_no_gpu(variable, *list, present);
  }
  return static_cast<std::int32_t>(amd_ids.size());
}

/// The error for a process that can open no GPU, on a machine that has `fitted`.
inline error no_usable_gpu(const std::string& root, std::size_t fitted, const context& ctx) {
  constexpr std::string_view cause = "this process cannot open any NVIDIA or AMD GPU";
  const std::string hint = cat("check the driver and a container's devices, or ", gpu_count_hint);
  for (const char* name : {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"}) {
    const std::string list = ctx.env(name).value_or("");
    if (!asks_for_device(list)) continue;
    return fail(errc::not_ready, cause, ", though ", name, " is ", quote(list))
        .with_hint(hint, ", or cpu");
  }
  const std::string given = ctx.env("NVIDIA_VISIBLE_DEVICES").value_or("");
  if (fitted == 0 || given == "void" || given == "none" || gpus_are_withheld(root)) {
    return fail(errc::absent, cause).with_hint(hint);
  }
  return fail(errc::not_ready, cause, ", though the machine has ", fitted)
      .with_hint(hint, ", or cpu");
}

/// Fails if `variable` says that no GPU is wanted.
inline result<void> check_gpus_wanted(const char* variable, const context& ctx) {
  const auto list = exact_env(ctx, variable);
  if (!list || asks_for_device(*list)) return {};
  return fail(errc::absent, variable, " is ", quote(*list), ", which leaves no GPU")
      .with_hint("correct or unset it, or ", gpu_count_hint);
}

inline result<std::int32_t> count_gpus_under(const std::string& root, const context& ctx) {
  const pci_gpus fitted = find_pci_gpus(root);
  const std::size_t nvidia_fitted =
      std::max({fitted.nvidia, folder_names(root + "/proc/driver/nvidia/gpus").size(),
                numbered_devices(root + "/dev", "nvidia").size()});
  if (check_gpus_wanted("CUDA_VISIBLE_DEVICES", ctx)) {
    const auto nvidia = find_nvidia_gpus(root, nvidia_fitted, ctx);
    if (!nvidia) return nvidia.error();
    if (nvidia->count > 0) return count_visible(*nvidia, ctx);
  }
  for (const char* variable : {hip_variable(ctx), "ROCR_VISIBLE_DEVICES"}) {
    if (auto wanted = check_gpus_wanted(variable, ctx); !wanted) return wanted.error();
  }
  const std::vector<std::string> amd = amd_devices(root);
  if (amd.empty()) return no_usable_gpu(root, nvidia_fitted + fitted.amd, ctx);
  if (fitted.amd_without_driver == 0) return count_visible(amd, ctx);
  return fail(errc::not_ready, "the driver has not taken up ", fitted.amd_without_driver,
              " of this machine's ", fitted.amd, " AMD GPUs")
      .with_hint("start once it has, or ", gpu_count_hint);
}

}  // namespace roster::detail
