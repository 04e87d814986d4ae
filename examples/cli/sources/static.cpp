#include <string>
#include <vector>

#include <roster/format/hosts.hpp>
#include <roster/source/static_list.hpp>

#include "source_flags.hpp"
#include "source_kind.hpp"

namespace cli {
namespace {

// The addresses are read when they are resolved, so that a fault in them is not a usage error.
struct listed_addresses {
  roster::result<roster::resolution> resolve(const roster::context& ctx) const {
    const std::string origin = "a static list";
    if (options.read_as == roster::host_dialect::mpich) {
      auto found = roster::format::hosts{}.read(source.argument, options);
      if (!found) return found.error().within(origin);
      found->set_origin(origin);
      return found;
    }
    const auto addresses = roster::detail::split_addresses(source.argument, options);
    if (!addresses) return addresses.error().within(origin);
    const std::vector<roster::job> jobs{{source.job_or_worker(), *addresses}};
    return roster::static_list{jobs, options.ports}.resolve(ctx);
  }

  source_string source;
  roster::read_options options;
};

class static_source final : public source_kind {
 public:
  source_traits traits() const override {
    source_traits own{"static", "static:HOST[:PORT],...", "the addresses given"};
    own.flags = {{"roster::static_list", "static:HOST,HOST"}};
    own.shared_flags = {"--read-as"};
    own.is_document = true;
    own.is_literal = true;
    return own;
  }

  roster::any_policy make(const source_string& source, const source_flags& flags) const override {
    if (source.argument.empty()) {
      refuse_source(source, "give the addresses, as in static:oak:2222,fir:2222");
    }
    return listed_addresses{source, flags.read_options_for(source)};
  }
};

const registered_source<static_source> static_is_registered;

}  // namespace
}  // namespace cli
