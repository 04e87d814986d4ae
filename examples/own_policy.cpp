// A policy is any type with resolve(). This one numbers a rack's hosts, and falls back on a list.

#include <cstdio>
#include <string>

#include <roster/format/hosts.hpp>
#include <roster/resolver.hpp>
#include <roster/source/first_of.hpp>
#include <roster/source/static_list.hpp>

struct rack {
  int hosts;

  roster::result<roster::resolution> resolve(const roster::context& ctx) const {
    const auto name = ctx.env("RACK");
    if (!name) return roster::error{roster::errc::absent, "RACK is not set"};
    roster::job workers{"worker"};
    for (int i = 0; i < hosts; ++i) workers.add(*name + "-" + std::to_string(i) + ":2222");
    return roster::static_list{workers}.resolve(ctx);  // This checks the addresses.
  }
};

int main() {
  roster::resolver resolver{
      roster::first_of{rack{2}, roster::static_list{{"worker", {"localhost"}}}}};
  const auto spec = resolver.cluster_spec();
  if (!spec) {
    std::fprintf(stderr, "%s\n", spec.error().message().c_str());
    return 1;
  }
  std::fputs(roster::encode_hosts(*spec).c_str(), stdout);
}
