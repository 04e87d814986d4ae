// How the time of each reader and writer grows with the number of tasks.

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <numeric>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include <roster/format/any.hpp>
#include <roster/format/grpc_urls.hpp>
#include <roster/format/server_def.hpp>

#include "timing.hpp"

namespace bench {
namespace {

roster::cluster_spec build(const std::vector<std::int32_t>& order, std::int32_t jobs) {
  std::vector<roster::job> all;
  for (std::int32_t i = jobs; i > 0; --i) all.emplace_back("job" + std::to_string(i));
  for (const std::int32_t index : order) {
    all[static_cast<std::size_t>(index % jobs)].add(index / jobs, "10.128.0.1:8470");
  }
  return must(roster::cluster_spec::make(std::move(all)));
}

template <class Format>
work reading(std::string document) {
  return [text = std::move(document)] { return must(Format{}.read(text)).spec().num_tasks(); };
}

std::vector<std::pair<const char*, double>> nanoseconds_per_task(std::size_t tasks) {
  roster::job dense{"worker"};
  roster::job sparse{"worker"};
  std::string urls;
  std::string bare_hosts;
  for (std::size_t n = 0; n < tasks; ++n) {
    dense.add(address_of(n));
    sparse.add(static_cast<std::int32_t>(2 * n), address_of(n));
    urls += "grpc://" + address_of(n) + " ";
    bare_hosts += "node" + std::to_string(n) + "\n";
  }
  const auto spec = must(roster::cluster_spec::make({dense}));
  const auto gaps = must(roster::cluster_spec::make({sparse}));
  std::vector<std::int32_t> shuffled(tasks);
  std::iota(shuffled.begin(), shuffled.end(), 0);
  std::shuffle(shuffled.begin(), shuffled.end(), std::mt19937{1});

  namespace format = roster::format;
  const std::pair<const char*, work> all[] = {
      {"build, shuffled", [&] { return build(shuffled, 1).size(); }},
      {"build, ten tasks a job",
       [&] { return build(shuffled, static_cast<std::int32_t>(tasks / 10)).size(); }},
      {"write ClusterDef", [&] { return roster::encode_cluster_def(spec).size(); }},
      {"write ServerDef",
       [&] {
         return roster::encode_server_def(spec, {"worker", 0})->size();
       }},
      {"write text", [&] { return roster::encode_cluster_def_text(spec).size(); }},
      {"write hosts", [&] { return roster::encode_hosts(spec).size(); }},
      {"write JSON", [&] { return roster::encode_json(spec).size(); }},
      {"write JSON, sparse", [&] { return roster::encode_json(gaps).size(); }},
      {"read ClusterDef", reading<format::binary>(roster::encode_cluster_def(spec))},
      {"read text", reading<format::text>(roster::encode_cluster_def_text(spec))},
      {"read hosts", reading<format::hosts>(roster::encode_hosts(spec))},
      {"read hosts, no ports", reading<format::hosts>(bare_hosts)},
      {"read gRPC URLs", reading<format::grpc_urls>(urls)},
      {"read JSON", reading<format::json>(roster::encode_json(spec))},
      {"read JSON, sparse", reading<format::json>(roster::encode_json(gaps))},
  };
  std::vector<std::pair<const char*, double>> times;
  for (const auto& [name, once] : all) {
    times.emplace_back(name, race({once}, 2, 1 + 20'000 / tasks)[0] * 1e9 / double(tasks));
  }
  return times;
}

}  // namespace

void measure_growth() {
  const auto small = nanoseconds_per_task(1'000);
  const auto medium = nanoseconds_per_task(100'000);
  const auto large = nanoseconds_per_task(1'000'000);
  std::puts("| Work, in ns a task | 1,000 tasks | 100,000 | 1,000,000 |\n|---|--:|--:|--:|");
  for (std::size_t i = 0; i < small.size(); ++i) {
    std::printf("| %s | %.0f | %.0f | %.0f |\n", small[i].first, small[i].second, medium[i].second,
                large[i].second);
  }
}

}  // namespace bench
