// A static list to ClusterDef bytes on standard output.

#include <cstdio>
#include <string>

#include <roster/format/cluster_def.hpp>
#include <roster/resolver.hpp>
#include <roster/source/static_list.hpp>

int main() {
  const roster::resolver resolver{
      roster::static_list{{"ps", {"elm:2222"}}, {"worker", {"oak:2222"}}}};
  const auto spec = resolver.cluster_spec();
  if (!spec) {
    std::fputs(spec.error().message().c_str(), stderr);
    return 1;
  }
  const std::string bytes = roster::encode_cluster_def(*spec);
  std::fwrite(bytes.data(), 1, bytes.size(), stdout);
}
