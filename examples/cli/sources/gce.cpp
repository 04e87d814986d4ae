#include <cstddef>
#include <utility>

#include "backends/clouds.hpp"
#include "flag_types.hpp"
#include "source_flags.hpp"
#include "source_kind.hpp"

namespace cli {
namespace {

class gce_source final : public source_kind {
 public:
  source_traits traits() const override {
    source_traits own{"gce", "gce:[[PROJECT/]ZONE/]GROUP",
                      "an instance group (ZONE may be a region); `gce` is this VM's"};
    own.remote = true;
    own.implies_wait = true;
    own.has_named_ports = true;
    own.needs_google = true;
    own.flags = {{"roster::gce", "gce:ZONE/GROUP"}, {"gce_options::group", "gce:ZONE/GROUP"}};
    own.shared_flags = {"--project", "--address", "--quota-project", "--ca-file", "--order"};
    return own;
  }

  void add_flags(CLI::App& command) override {
    command.add_option("--nic", nic_, "The VMs' network interface (default: 0)")
        ->check(CLI::Range(0, 63).description(""))
        ->type_name("N")
        ->group(google_heading);
  }

  roster::any_policy make(const source_string& source, const source_flags& flags) const override {
    roster::gce_options options = gce_options_for(source, flags);
    options.nic = nic_;
    return make_gce(std::move(options));
  }

 private:
  std::size_t nic_ = 0;
};

const registered_source<gce_source> gce_is_registered;

}  // namespace

bool is_instance_group(const source_string& source) {
  return source.kind == gce_source{}.traits().name;
}

roster::gce_options gce_options_for(const source_string& source, const source_flags& flags) {
  roster::gce_options options{flags.google.project};
  split_path(source, "gce:[PROJECT/]LOCATION/GROUP",
             {&options.group, &options.location, &options.project});
  options.job = source.job_or_worker();
  options.port = flags.default_ports(options.port).of(options.job);
  if (const port_flag* port = flags.port_for(options.job)) options.named_port = port->name;
  options.address = flags.google.address;
  options.order = flags.order.value_or(options.order);
  options.client = flags.google.client;
  return options;
}

}  // namespace cli
