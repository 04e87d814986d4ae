#pragma once

#include <algorithm>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/detail/rank.hpp>
#include <roster/format/detail/hosts/dialects.hpp>
#include <roster/format/detail/plain_text.hpp>

namespace roster {

/// Every address, one a line: in order of flat rank, then those of `evaluator` and `ps`.
inline std::string encode_hosts(const cluster_spec& spec) {
  std::string out;
  for (const job* tasks : detail::jobs_by_rank(spec)) {
    for (const task each : *tasks) (out += each.address) += '\n';
  }
  return out;
}

namespace detail {

/// Whether addresses are written as Horovod's `oak:8,fir:4`: several hosts, each named once with a
/// low number, and some with more than one slot.
inline bool may_be_horovods(const std::vector<std::string>& addresses) {
  std::set<std::string_view> hosts;
  std::uint32_t most = 0;
  for (const std::string& each : addresses) {
    if (low_port_of(each) == 0 || contains(each, "[")) return false;
    most = std::max(most, low_port_of(each));
    hosts.insert(host_as_written(each));
  }
  return most > 1 && hosts.size() > 1 && hosts.size() == addresses.size();
}

/// The addresses between the commas of `text`, with ranges such as `node[01-04]` written out, for
/// a `static_list`. A word that stands for no host is refused; an empty one is kept as it is.
inline result<std::vector<std::string>> split_addresses(std::string_view text,
                                                        const read_options& options = {}) {
  std::vector<std::string> all;
  while (!text.empty()) {
    const std::string_view item = trim(take_cell(text, ","));
    const auto addresses = addresses_of(item, options);
    if (!addresses) return addresses.error();
    if (auto sure = doubt_name(host_as_written(item), options); !sure) return sure.error();
    if (auto fits = check_counts(1, all.size() + addresses->size()); !fits) return fits.error();
    all.insert(all.end(), addresses->begin(), addresses->end());
  }
  if (options.read_as != host_dialect::list && may_be_horovods(all)) return port_or_slots(all[0]);
  return all;
}

}  // namespace detail

namespace format {

/// A list of hosts: an address a line or several between commas, with `HOST slots=N` for N tasks on
/// rising ports. Tables, /etc/hosts and the lists of MPI, Grid Engine and LSF are recognised by
/// their content; docs/lists.md shows them.
struct hosts {
  /// Reads the addresses, in the order written, as one job. A table may give ranks and jobs.
  result<resolution> read(std::string_view bytes, const read_options& options = {}) const {
    const auto text = detail::plain_text(bytes).and_then(detail::host_text);
    if (!text) return text.error();
    detail::host_tasks tasks{options};
    const auto done = detail::read_any_dialect(detail::line_reader{*text}, tasks);
    if (!done) return done.error();
    return std::move(tasks).finish();
  }
};

}  // namespace format
}  // namespace roster
