// The ClusterDef codec beside libprotobuf and protozero. Each starts from, or ends with, its own
// finished form of the cluster, and each call makes a new string or object. All three must write
// the same bytes. protozero checks neither UTF-8 nor order as it reads, and roster checks both.

#include <cstdint>
#include <cstdio>
#include <string>
#include <utility>
#include <vector>

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include <roster/format/cluster_def.hpp>

#include "interop/protobuf/oracle.hpp"
#include "timing.hpp"

namespace bench {
namespace {

struct plain_job {
  std::string name;
  std::vector<std::pair<std::int32_t, std::string>> tasks;
};

std::string protozero_encode(const std::vector<plain_job>& jobs) {
  std::string bytes;
  protozero::pbf_writer cluster{bytes};
  for (const plain_job& each : jobs) {
    protozero::pbf_writer job{cluster, 1};
    job.add_string(1, each.name);
    for (const auto& [index, address] : each.tasks) {
      protozero::pbf_writer entry{job, 2};
      entry.add_int32(1, index);
      entry.add_string(2, address);
    }
  }
  return bytes;
}

std::vector<plain_job> protozero_decode(const std::string& bytes) {
  std::vector<plain_job> jobs;
  for (protozero::pbf_reader cluster{bytes}; cluster.next(1);) {
    plain_job& each = jobs.emplace_back();
    for (protozero::pbf_reader job = cluster.get_message(); job.next();) {
      if (job.tag() == 1) {
        each.name = job.get_string();
        continue;
      }
      auto& [index, address] = each.tasks.emplace_back();
      for (protozero::pbf_reader entry = job.get_message(); entry.next();) {
        if (entry.tag() == 1) {
          index = entry.get_int32();
        } else {
          address = entry.get_string();
        }
      }
    }
  }
  return jobs;
}

std::size_t libprotobuf_decode(const std::string& bytes) {
  tensorflow::ClusterDef message;
  return message.ParseFromString(bytes) ? message.job(0).tasks().size() : 0;
}

void report(const char* what, std::size_t tasks, const std::vector<work>& peers) {
  const auto best = race(peers, 40, 1 + 50'000 / tasks);
  std::printf("| %s | %zu | %.2f | %.2f | %.2f | %.1f | %.1f |\n", what, tasks, best[0] * 1e6,
              best[1] * 1e6, best[2] * 1e6, best[1] / best[0], best[2] / best[0]);
}

void compare_at(std::size_t tasks) {
  roster::job workers{"worker"};
  for (std::size_t n = 0; n < tasks; ++n) workers.add(address_of(n));
  const auto spec = must(roster::cluster_spec::make({workers}));
  const auto message = oracle::message_of(spec);
  const std::string bytes = roster::encode_cluster_def(spec);
  const auto plain = protozero_decode(bytes);
  if (oracle::deterministic_bytes(message) != bytes || protozero_encode(plain) != bytes) {
    std::fputs("the peers' bytes differ\n", stderr);
    std::abort();
  }

  std::string kept;
  report("encode", tasks,
         {[&] { return (kept = roster::encode_cluster_def(spec)).size(); },
          [&] { return (kept = oracle::deterministic_bytes(message)).size(); },
          [&] { return (kept = protozero_encode(plain)).size(); }});
  report("decode", tasks,
         {[&] { return roster::decode_cluster_def(bytes)->num_tasks(); },
          [&] { return libprotobuf_decode(bytes); },
          [&] { return protozero_decode(bytes)[0].tasks.size(); }});
}

}  // namespace

void compare_codecs() {
  std::puts(
      "| Work | Tasks | roster, us | libprotobuf, us | protozero, us | Times libprotobuf "
      "| Times protozero |\n|---|--:|--:|--:|--:|--:|--:|");
  for (const std::size_t tasks : {10U, 1'000U, 100'000U}) compare_at(tasks);
}

}  // namespace bench
