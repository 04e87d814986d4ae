// What a VM of a managed instance group does at boot: wait for its peers, and learn its place.

#include <cstdio>
#include <utility>

#include <roster/format/json.hpp>
#include <roster/ops/find_self.hpp>
#include <roster/ops/wait_for.hpp>
#include <roster/source/gce.hpp>

int main() {
  roster::resolver resolver{roster::gce{}};  // This VM's own group.
  auto found = roster::wait_for(resolver, {{roster::quorum::all()}});
  if (found) found = roster::find_self(std::move(*found));
  if (!found) {
    std::fprintf(stderr, "%s\n", found.error().message().c_str());
    return 1;
  }
  std::puts(roster::encode_tf_config(*found).c_str());
}
