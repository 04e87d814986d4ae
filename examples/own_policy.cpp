// Resolves through a policy of the program's own, and falls back on a list where it is absent.

#include <cstdio>

#include <roster/format/hosts.hpp>
#include <roster/resolver.hpp>
#include <roster/source/first_of.hpp>
#include <roster/source/static_list.hpp>

#include "rack/rack.hpp"

int main() {
  const roster::resolver resolver{
      roster::first_of{rack{2}, roster::static_list{{"worker", {"localhost"}}}}};
  const auto found = resolver.resolve();
  if (!found) {
    std::fprintf(stderr, "%s\n", found.error().message().c_str());
    return 1;
  }
  std::fputs(roster::encode_hosts(found->spec()).c_str(), stdout);
  if (const auto rank = found->rank()) std::printf("This process has rank %d.\n", *rank);
}
