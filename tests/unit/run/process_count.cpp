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
    std::filesystem::create_directories(std::filesystem::path{folder.path(name)}.parent_path());
    folder.write(name, text);
  }

  void put_nvidia_smi(const std::string& script) const {
    put("bin/nvidia-smi", "#!/bin/sh\n" + script);
    std::filesystem::permissions(folder.path("bin/nvidia-smi"), std::filesystem::perms::owner_all);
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
    if (count == 0) test::fails(found, errc::absent, {"CUDA_VISIBLE_DEVICES", "no GPU of 4"});
  }
}

BOOST_FIXTURE_TEST_CASE(mig_instances_are_counted_by_nvidia_smi, machine) {
  put("dev/nvidia0");
  put("dev/nvidia1");
  put("proc/driver/nvidia/capabilities/gpu0/mig/gi1/access");
  test::fails(gpus(), errc::unsupported, {"nvidia-smi", "give the number"});
  put_nvidia_smi("echo Driver mismatch; exit 18");
  test::fails(gpus(), errc::unsupported, {"status 18: Driver mismatch"});
  put_nvidia_smi(
      "echo 'GPU 0: A100 (UUID: GPU-a)\n  MIG 1g.5gb Device 0: (UUID: MIG-a)\n"
      "  MIG 1g.5gb Device 1: (UUID: MIG-b)\n  MIG 1g.5gb Device 2: (UUID: MIG-c)\nGPU 1: A100'");
  BOOST_TEST(test::must(gpus()) == 4);
  BOOST_TEST(test::must(gpus({{"CUDA_VISIBLE_DEVICES", "MIG-a,MIG-b,MIG-c"}})) == 3);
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
