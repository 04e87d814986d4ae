// Lists an instance group over HTTPS, from a file built with -fno-exceptions -fno-rtti.
// The token is that of the VM it runs on.

#include <cstdio>

#include <roster/format/hosts.hpp>
#include <roster/google/metadata_tokens.hpp>
#include <roster/resolver.hpp>
#include <roster/source/basic_gce.hpp>

#include "https.hpp"

int main(int argc, char** argv) {
  if (argc != 4) {
    std::fprintf(stderr, "usage: %s PROJECT ZONE GROUP\n", argv[0]);
    return 2;
  }
  using policy = roster::basic_gce<roster::net::any_transport, roster::google::metadata_tokens>;
  roster::resolver resolver{policy{{argv[1], argv[2], argv[3]}, make_https_transport()}};
  const auto spec = resolver.cluster_spec();
  if (!spec) {
    std::fprintf(stderr, "%s\n", spec.error().message().c_str());
    return 1;
  }
  std::fputs(roster::encode_hosts(*spec).c_str(), stdout);
}
