#include <string>

#include <roster/source/dns.hpp>

#include "flag_types.hpp"
#include "source_flags.hpp"
#include "source_kind.hpp"

namespace cli {
namespace {

class dns_source final : public source_kind {
 public:
  source_traits traits() const override {
    source_traits own{"dns", "dns:NAME[:PORT]", "A, AAAA or SRV records"};
    own.remote = true;
    own.shared_flags = {"--order"};
    own.lags = true;
    return own;
  }

  void add_flags(CLI::App& command) override {
    using kind = roster::dns_record;
    add_choice<kind, kind>(
        command, "--dns-record", record_,
        {{"a", kind::a}, {"aaaa", kind::aaaa}, {"srv", kind::srv}},
        "The record type (default: srv if the name begins\nwith _, otherwise a, and then aaaa)")
        ->type_name("a|aaaa|srv")
        ->group("DNS");
  }

  roster::any_policy make(const source_string& source, const source_flags& flags) const override {
    if (source.argument.empty()) refuse_source(source, "give the name, as in dns:workers.example");
    const std::string job = source.job_or_worker();
    return roster::dns{{source.argument, flags.default_ports().of(job), job, record_,
                        flags.order.value_or(roster::member_order::name)}};
  }

 private:
  roster::dns_record record_ = roster::dns_record::automatic;
};

const registered_source<dns_source> dns_is_registered;

}  // namespace
}  // namespace cli
