// Makes `rack` a SOURCE of the command. Copy this file and rack.hpp to examples/cli/sources/, where
// the build finds them. With Meson, run `meson setup --reconfigure` first. Then try:
//
//   RACK=r7 roster resolve rack --rack-hosts 3 --port 70 --format flags
//
// `source_traits`, in source_kind.hpp, has all that a source can tell the command about itself.

#include "flag_types.hpp"
#include "rack.hpp"
#include "source_flags.hpp"
#include "source_kind.hpp"

namespace cli {
namespace {

class rack_source final : public source_kind {
 public:
  source_traits traits() const override { return {"rack", "rack", "the hosts of the rack RACK"}; }

  void add_flags(CLI::App& command) override {
    command.add_option("--rack-hosts", hosts_, "How many hosts a rack has (2)")->group("Racks");
  }

  roster::any_policy make(const source_string& source, const source_flags& flags) const override {
    if (!source.argument.empty()) refuse_source(source, "write rack alone");
    return rack{hosts_, source.job_or_worker(), flags.default_ports()};
  }

 private:
  int hosts_ = 2;
};

const registered_source<rack_source> rack_is_registered;

}  // namespace
}  // namespace cli
