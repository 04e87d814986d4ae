// ClusterDef without a heap: encoded at run time, encoded by the compiler, and walked.

#include "cluster.hpp"

#include <iterator>
#include <string_view>

#include <roster/format/cluster_def_walk.hpp>

std::size_t encode_workers(const roster::task* workers, std::size_t count, char* buffer,
                           std::size_t capacity) {
  const roster::job_view jobs[] = {{"worker", workers, count}};
  const auto written = roster::encode_cluster_def(jobs, buffer, capacity);
  return written ? written.size : 0;
}

namespace {

constexpr roster::task boards[] = {{0, "10.0.0.2:2222"}, {1, "10.0.0.3:2222"}};
constexpr roster::job_view fixed_cluster[] = {{"worker", boards}};
constexpr auto bytes_in_flash = roster::cluster_def_array<fixed_cluster>();

}  // namespace

bool self_test() {
  char buffer[64];
  const std::size_t size = encode_workers(boards, std::size(boards), buffer, sizeof buffer);
  const std::string_view bytes{buffer, size};

  std::string_view second;
  const auto fault = roster::walk_cluster_def(
      bytes, [](const roster::job_header& /*job*/) {},
      [&second](const roster::task& each) {
        if (each.index == 1) second = each.address;
      });
  return !fault && second == boards[1].address &&
         bytes == std::string_view{bytes_in_flash.data(), bytes_in_flash.size()};
}
