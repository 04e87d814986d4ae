#include <roster/format/hostfile.hpp>
#include <roster/format/hosts.hpp>

#include "fuzz/target.hpp"

namespace fuzz::host_dialects {

using roster::host_dialect;

void read_as(std::string_view text, host_dialect dialect) {
  std::vector<std::string> warnings;
  const auto found = roster::format::hosts{}.read(text, {{}, {}, {}, dialect, &warnings});
  if (!accepted(found) || found->spec().num_tasks() > 200) return;
  require_checked_addresses(found->spec());
  require_printable(warnings);
  const auto again = roster::format::hosts{}.read(roster::encode_hostfile(found->spec()),
                                                  {{}, {}, {}, host_dialect::list});
  require(again && again->spec().num_tasks() == found->spec().num_tasks(),
          "a hostfile has every task");
}

void run(std::string_view text) {
  for (const auto dialect : {host_dialect::automatic, host_dialect::list, host_dialect::mpich}) {
    read_as(text, dialect);
  }
  accepted(roster::detail::split_addresses(text));
}

const target self{"host_dialects",
                  {"/* a */ kim@oak slots = 2 port=22 // b\nn[1,3-4] max_slots=2\n^n3\n+n0",
                   "rank 0=oak slot=1\nrank 1=fir", "oak:2 ifhn=a,b\nfir:1,elm",
                   "oak 2 all.q@oak UNDEFINED\nfir 1 all.q@fir <NULL>", "oak 2 fir 2 ", "2*oak:fir",
                   "oak oak fir", "127.0.1.1 oak\n10.0.0.2 oak a\n::2 fir", "[all]\n- oak\nNone"},
                  run};

}  // namespace fuzz::host_dialects
