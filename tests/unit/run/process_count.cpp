#include <roster/run/detail/health/host_check.hpp>
#include <roster/run/process_count.hpp>

#include <sched.h>

#include <filesystem>
#include <string>
#include <utility>

#include "support/scratch.hpp"
#include "support/test.hpp"

BOOST_AUTO_TEST_SUITE(counting_processes)

using roster::errc;

/// A folder that stands for a machine's `/`.
struct machine {
  void put(const std::string& name, const std::string& text = {}) const {
    folder.write(name, text);
  }

  void put_nvidia_smi(const std::string& script) const {
    put("bin/nvidia-smi", "#!/bin/sh\n" + script);
    std::filesystem::permissions(folder.path("bin/nvidia-smi"), std::filesystem::perms::owner_all);
  }

  void put_pci(const std::string& slot, const std::string& vendor, const std::string& kind,
               const std::string& driver = {}) const {
    const std::string device = "sys/bus/pci/devices/" + slot;
    put(device + "/vendor", vendor + "\n");
    put(device + "/class", kind + "\n");
    put(device + "/uevent", driver.empty() ? "" : "DRIVER=" + driver + "\n");
  }

  void put_amd(int node, const std::string& more = {}) const {
    using roster::detail::cat;
    put("dev/kfd");
    put(cat("dev/dri/renderD", 128 + node));
    put(cat("sys/class/kfd/kfd/topology/nodes/", node, "/properties"),
        cat("simd_count 416\ndrm_render_minor ", 128 + node, "\n", more));
  }

  roster::result<std::int32_t> gpus(test::variables set = {}) const {
    set["PATH"] = folder.path("bin");
    return roster::detail::count_gpus_under(folder.root(), test::with_env(std::move(set)));
  }

  std::int32_t quota() const { return roster::detail::cpus_by_quota(folder.root()); }

  test::scratch folder;
};

BOOST_AUTO_TEST_CASE(a_count_is_a_number_or_a_word) {
  BOOST_TEST(test::must(roster::process_count("1")) == 1);
  BOOST_TEST(test::must(roster::process_count("4096")) == 4096);
  BOOST_TEST(test::must(roster::process_count("cpu")) == roster::detail::count_cpus());
  const auto no_gpu = test::with_env({{"CUDA_VISIBLE_DEVICES", ""}});
  BOOST_TEST(test::must(roster::process_count("auto", no_gpu)) == roster::detail::count_cpus());
  test::fails(roster::process_count("gpu", no_gpu), errc::absent, {"number of processes"});
  for (const char* text : {"", "0", "4097", "-1", "2.5", "gpus", "99999999999"}) {
    test::fails(roster::process_count(text), errc::invalid_input, {"1 to 4096, gpu, cpu or auto"});
  }
}

BOOST_FIXTURE_TEST_CASE(a_spare_that_has_lost_a_gpu_has_a_fault, machine) {
  std::int32_t most = 0;
  const auto fault = [&] {
    return roster::detail::fault_of_spare({"/bin/sh"}, most, folder.root(), test::with_env({}));
  };
  BOOST_TEST(fault() == "");
  for (const char* name : {"dev/nvidia0", "dev/nvidia1"}) put(name);
  BOOST_TEST(fault() == "");
  std::filesystem::remove(folder.path("dev/nvidia1"));
  BOOST_TEST(fault() == "it can use only 1 of its 2 GPUs");
  put("dev/nvidia1");
  BOOST_TEST(fault() == "");
}

BOOST_FIXTURE_TEST_CASE(nvidia_devices_that_open_are_counted, machine) {
  test::fails(gpus(), errc::absent, {"cannot open any NVIDIA or AMD GPU"});
  for (const char* name : {"0", "1", "5", "12", "ctl", "-uvm", "7/cannot-be-opened"})
    put(std::string{"dev/nvidia"} + name);
  BOOST_TEST(test::must(gpus()) == 4);
  const std::pair<const char*, int> cases[] = {
      {"2", 1},          {"3, 0,1", 3}, {"0,1,-1,2", 2}, {"0,x,1", 1},       {"1gpu,+2", 2},
      {"0,4,1", 1},      {"0,,1", 1},   {"0,1,", 2},     {"GPU-a,GPU-b", 2}, {"GPU-a,1", 1},
      {"0,GPU-a", 1},    {"", 0},       {"-1", 0},       {"0,1,0", 0},       {"GPU-a,GPU-a", 0},
      {"NoDevFiles", 0}, {"4", 0}};
  for (const auto& [list, count] : cases) {
    const auto found = gpus({{"CUDA_VISIBLE_DEVICES", list}});
    BOOST_TEST(found.value_or(0) == count, list);
    // Only where none is wanted may `auto` turn to the CPUs.
    const errc code =
        roster::detail::is_digit(*list) || *list == 'G' ? errc::conflict : errc::absent;
    if (count == 0) test::fails(found, code, {"CUDA_VISIBLE_DEVICES", "leaves no GPU"});
  }
}

BOOST_FIXTURE_TEST_CASE(gpus_that_have_no_device_files_yet_are_not_absent, machine) {
  put_pci("audio", "0x10de", "0x040300");
  put_pci("for-a-vm", "0x10de", "0x030200", "vfio-pci");
  put_pci("console", "0x1002", "0x030000");
  test::fails(gpus(), errc::absent);
  test::fails(gpus({{"CUDA_VISIBLE_DEVICES", "0,1"}}), errc::not_ready, {"CUDA_VISIBLE_DEVICES"});
  put_pci("a", "0x10de", "0x030200");
  test::fails(gpus(), errc::not_ready, {"the machine has 1", "or cpu"});
  put("proc/driver/nvidia/gpus/a/information");
  put("proc/driver/nvidia/gpus/b/information");
  test::fails(gpus(), errc::not_ready, {"the machine has 2"});
  test::fails(gpus({{"CUDA_VISIBLE_DEVICES", ""}}), errc::absent);
  test::fails(gpus({{"NVIDIA_VISIBLE_DEVICES", "void"}}), errc::absent);

  put_nvidia_smi("echo cannot reach the driver; exit 9");
  test::fails(gpus(), errc::unsupported, {"cannot reach the driver"});
  put_nvidia_smi("echo 'GPU 0: H100 (UUID: GPU-a)\nGPU 1: H100 (UUID: GPU-b)'");
  BOOST_TEST(test::must(gpus()) == 2);
  put("dev/nvidia0");
  BOOST_TEST(test::must(gpus()) == 2);
}

BOOST_FIXTURE_TEST_CASE(a_part_of_the_gpus_needs_an_explanation, machine) {
  for (const char* slot : {"a", "b", "c", "d"}) put_pci(slot, "0x10de", "0x030200", "nvidia");
  put("dev/nvidia0");
  test::fails(gpus(), errc::unsupported, {"files for 1 of 4", "nvidia-smi", "give the number"});
  test::fails(gpus({{"CUDA_VISIBLE_DEVICES", "0,1"}}), errc::unsupported);
  test::fails(gpus({{"NVIDIA_VISIBLE_DEVICES", "all"}}), errc::unsupported);
  BOOST_TEST(test::must(gpus({{"CUDA_VISIBLE_DEVICES", "0"}})) == 1);
  BOOST_TEST(test::must(gpus({{"NVIDIA_VISIBLE_DEVICES", "GPU-a"}})) == 1);
  BOOST_TEST(test::must(gpus({{"KUBERNETES_SERVICE_HOST", "10.0.0.1"}})) == 1);
  put(".dockerenv");
  BOOST_TEST(test::must(gpus()) == 1);
}

BOOST_FIXTURE_TEST_CASE(amd_gpus_that_the_driver_has_not_taken_up_are_not_absent, machine) {
  put_pci("a", "0x1002", "0x120000");
  put_pci("b", "0x1002", "0x120000");
  test::fails(gpus(), errc::not_ready, {"the machine has 2"});
  put_pci("a", "0x1002", "0x120000", "amdgpu");
  put_amd(2);
  test::fails(gpus(), errc::not_ready, {"1 of this machine's 2"});
  put_pci("b", "0x1002", "0x120000", "amdgpu");
  put_amd(3);
  BOOST_TEST(test::must(gpus()) == 2);
}

BOOST_FIXTURE_TEST_CASE(rocm_takes_numbers_and_ids_in_one_list, machine) {
  for (const int node : {8, 9, 10, 11}) put_amd(node);
  BOOST_TEST(test::must(gpus({{"ROCR_VISIBLE_DEVICES", "0,GPU-deadbeefdeadbeef,2"}})) == 3);
  for (const int node : {8, 9, 10, 11}) put_amd(node, "unique_id " + std::to_string(node) + "\n");
  const std::pair<const char*, int> cases[] = {{"0,GPU-0000000000000009,2", 3},
                                               {"gpu-000000000000000A, 3", 2},
                                               {"0,GPU-0000000000000008,2", 1},
                                               {"0,GPU-00,2", 1},
                                               {"0,GPU-f,2", 1},
                                               {"0,1,0,2", 2},
                                               {"0,1x,2", 1},
                                               {"0,4,2", 1}};
  for (const auto& [list, count] : cases) {
    BOOST_TEST(test::must(gpus({{"ROCR_VISIBLE_DEVICES", list}})) == count, list);
  }
  BOOST_TEST(test::must(gpus({{"HIP_VISIBLE_DEVICES", "0,1,0,GPU-000000000000000b"}})) == 3);
  test::fails(gpus({{"ROCR_VISIBLE_DEVICES", "4"}}), errc::conflict, {"no GPU of 4"});
}

BOOST_FIXTURE_TEST_CASE(workers_never_share_a_mig_instance, machine) {
  put("dev/nvidia0");
  put("dev/nvidia1");
  put("proc/driver/nvidia/capabilities/gpu0/mig/gi1/access");
  test::fails(gpus(), errc::unsupported, {"nvidia-smi", "give the number"});
  put_nvidia_smi("echo Driver mismatch; exit 18");
  test::fails(gpus(), errc::unsupported, {"status 18: Driver mismatch"});
  put_nvidia_smi(
      "echo 'GPU 0: A100 (UUID: GPU-a)\n  MIG 1g.5gb Device 0: (UUID: MIG-a)\n"
      "  MIG 1g.5gb Device 1: (UUID: MIG-b)\nGPU 1: A100 (UUID: GPU-b)\nGPU 2: A100 (UUID: "
      "GPU-c)'");
  test::fails(gpus(), errc::unsupported, {"only the first MIG instance", "all 4 workers"});
  for (const char* list : {"MIG-a,MIG-b", "GPU-a,GPU-b", "0,1"}) {
    test::fails(gpus({{"CUDA_VISIBLE_DEVICES", list}}), errc::unsupported, {"all 2 workers"});
  }
  BOOST_TEST(test::must(gpus({{"CUDA_VISIBLE_DEVICES", "MIG-b"}})) == 1);
  BOOST_TEST(test::must(gpus({{"CUDA_VISIBLE_DEVICES", "GPU-b,GPU-c"}})) == 2);
  BOOST_TEST(test::must(gpus({{"CUDA_VISIBLE_DEVICES", "2, 1"}})) == 2);
}

BOOST_FIXTURE_TEST_CASE(wsl_asks_nvidia_smi_if_it_has_nvidias_driver, machine) {
  put("dev/dxg");
  test::fails(gpus(), errc::absent);
  put("usr/lib/wsl/lib/libcuda.so.1");
  test::fails(gpus(), errc::unsupported, {"WSL"});
  put_nvidia_smi("echo 'GPU 0: RTX (UUID: GPU-a)'");
  BOOST_TEST(test::must(gpus()) == 1);
}

BOOST_FIXTURE_TEST_CASE(rocms_variables_apply_one_after_the_other, machine) {
  put("dev/kfd");
  const std::string nodes = "sys/class/kfd/kfd/topology/nodes/";
  put(nodes + "0/properties", "cpu_cores_count 64\nsimd_count 0\ndrm_render_minor 0\n");
  for (const std::string minor : {"128", "129", "130", "131"}) {
    put(nodes + minor + "/properties", "simd_count 416\ndrm_render_minor " + minor + "\n");
    if (minor != "131") put("dev/dri/renderD" + minor);
  }
  BOOST_TEST(test::must(gpus()) == 3);
  BOOST_TEST(test::must(gpus({{"ROCR_VISIBLE_DEVICES", "1,2"}})) == 2);
  BOOST_TEST(test::must(gpus({{"ROCR_VISIBLE_DEVICES", "1,2"}, {"HIP_VISIBLE_DEVICES", "1,2"}})) ==
             1);
  BOOST_TEST(test::must(gpus({{"CUDA_VISIBLE_DEVICES", "0"}})) == 1);
  BOOST_TEST(test::must(gpus({{"CUDA_VISIBLE_DEVICES", "0"}, {"HIP_VISIBLE_DEVICES", "0,1"}})) ==
             2);
  test::fails(gpus({{"ROCR_VISIBLE_DEVICES", ""}}), errc::absent, {"ROCR_VISIBLE_DEVICES"});
}

BOOST_AUTO_TEST_CASE(cpus_follow_the_affinity) {
  cpu_set_t before;
  BOOST_TEST_REQUIRE(::sched_getaffinity(0, sizeof before, &before) == 0);
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(static_cast<std::size_t>(::sched_getcpu()), &one);
  ::sched_setaffinity(0, sizeof one, &one);
  BOOST_TEST(roster::detail::count_cpus() == 1);
  ::sched_setaffinity(0, sizeof before, &before);
}

BOOST_FIXTURE_TEST_CASE(the_least_quota_of_nested_cgroups_counts, machine) {
  BOOST_TEST(quota() == roster::detail::no_cpu_quota);
  put("proc/self/cgroup", "0::/pods/a:b/job\n");
  put("proc/self/mountinfo",
      "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n30 22 0:26 / /my\\040groups rw shared:4 - cgroup2 none "
      "rw\n");
  put("my groups/pods/a:b/job/cpu.max", "max 100000\n");
  BOOST_TEST(quota() == roster::detail::no_cpu_quota);
  put("my groups/pods/a:b/cpu.max", "800000 100000\n");
  BOOST_TEST(quota() == 8);
  put("my groups/pods/cpu.max", "250000 100000\n");
  BOOST_TEST(quota() == 3);
  put("my groups/cpu.max", "1000 100000\n");
  BOOST_TEST(quota() == 1);
}

BOOST_FIXTURE_TEST_CASE(a_container_sees_a_part_of_a_version_1_tree, machine) {
  put("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc/inner\n0::/\n");
  put("proc/self/mountinfo",
      "31 22 0:27 /docker/abc /cg/cpu ro - cgroup cgroup rw,cpu,cpuacct\n"
      "32 22 0:27 /docker/ab /cg/stranger ro - cgroup cgroup rw,cpu,cpuacct\n");
  for (const auto& [group, share] :
       {std::pair{"cpu/inner", "-1\n"}, {"cpu", "200000\n"}, {"stranger", "1\n"}}) {
    put(roster::detail::cat("cg/", group, "/cpu.cfs_quota_us"), share);
    put(roster::detail::cat("cg/", group, "/cpu.cfs_period_us"), "50000\n");
  }
  BOOST_TEST(quota() == 4);
  put("cg/cpu/inner/cpu.cfs_quota_us", "100000\n");
  BOOST_TEST(quota() == 2);
}

BOOST_AUTO_TEST_SUITE_END()
