// A list of addresses becomes ClusterDef bytes, with the standard library alone.

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

#include <cstdio>
#include <string>

#include <roster/format/cluster_def.hpp>
#include <roster/resolver.hpp>
#include <roster/source/static_list.hpp>

int main() {
  roster::resolver resolver{
      roster::static_list{{"worker", {"oak:2222", "fir:2222"}}, {"ps", {"elm:2222"}}}};
  const auto spec = resolver.cluster_spec();
  if (!spec) {
    std::fprintf(stderr, "%s\n", spec.error().message().c_str());
    return 1;
  }
#ifdef _WIN32
  // In text mode, Windows would put a carriage return before each byte that equals a newline.
  _setmode(_fileno(stdout), _O_BINARY);
#endif
  const std::string bytes = roster::encode_cluster_def(*spec);
  std::fwrite(bytes.data(), 1, bytes.size(), stdout);
}
