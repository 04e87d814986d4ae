// With core.cpp, json.cpp or net.cpp, a program of two source files that both include roster.

#include <cstdio>

#include <roster/format/cluster_def.hpp>

roster::result<roster::cluster_spec> find_cluster();

int main() {
  auto spec = find_cluster();
  if (spec) spec = roster::decode_cluster_def(roster::encode_cluster_def(*spec));
  if (!spec) {
    std::puts(spec.error().message().c_str());
    return 1;
  }
  std::puts(spec->task_address("worker", 0).value_or("no worker").c_str());
}
