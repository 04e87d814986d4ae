#include <vector>

#include <roster/source/static_list.hpp>

#include "source_flags.hpp"
#include "source_kind.hpp"
#include "text.hpp"

namespace cli {
namespace {

class static_source final : public source_kind {
 public:
  source_traits traits() const override {
    source_traits own{"static", "static:HOST[:PORT],...", "the addresses given"};
    own.flags = {{"roster::static_list", "static:HOST,HOST"}};
    return own;
  }

  roster::any_policy make(const source_string& source, const source_flags& flags) const override {
    // An empty field is likely an unset variable; dropping it would shift the ranks after it.
    const roster::job tasks{source.job_or_worker(), split(source.argument, ',')};
    if (tasks.empty()) refuse_source(source, "give the addresses, as in static:oak:2222,fir:2222");
    return roster::static_list{std::vector<roster::job>{tasks}, flags.default_ports()};
  }
};

const registered_source<static_source> static_is_registered;

}  // namespace
}  // namespace cli
