// What ../gce_member.cpp does, in a file that is quick to compile. The slow part is in roster.cpp.

#include <cstdio>

#include <roster/compiled/declarations.hpp>

int main() {
  roster::resolver resolver{roster::compiled::gce()};  // This VM's own group.
  auto found = roster::compiled::wait_for(resolver, {{roster::quorum::all()}});
  if (found) found = roster::compiled::find_self(*found);
  if (!found) {
    std::fprintf(stderr, "%s\n", found.error().message().c_str());
    return 1;
  }
  std::puts(roster::compiled::encode_tf_config(*found).c_str());
}
