#pragma once

#include <algorithm>
#include <string>
#include <string_view>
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

/// The addresses between the commas of `text`, with ranges such as `node[01-04]` written out, for
/// a `static_list`. A word that stands for no host is refused; an empty one is kept as it is.
inline result<std::vector<std::string>> split_addresses(std::string_view text,
                                                        const read_options& options = {}) {
  std::vector<std::string> all;
  std::string doubt;
  while (!text.empty()) {
    const std::string_view item = text.substr(0, find_separator(text, ","));
    text.remove_prefix(item.size());
    consume(text, ",");
    const auto addresses = addresses_of(trim(item), options);
    if (!addresses) return addresses.error();
    if (auto fits = check_counts(1, all.size() + addresses->size()); !fits) return fits.error();
    all.insert(all.end(), addresses->begin(), addresses->end());
    if (doubt.empty()) doubt = doubt_of_host(host_as_written(item), options);
  }
  // As in Horovod's `oak:8,fir:4`.
  const auto is_doubtful = [&options](const std::string& each) {
    return !doubt_of_port(each, options).empty();
  };
  if (doubt.empty() && all.size() > 1 && std::all_of(all.begin(), all.end(), is_doubtful)) {
    doubt = doubt_of_port(all[0], options);
  }
  if (!doubt.empty()) add_warning(options, doubt);
  return all;
}

}  // namespace detail

namespace format {

/// A list of hosts: an address a line or several between commas, with `HOST slots=N` for N tasks on
/// rising ports. Tables, /etc/hosts and the lists of MPI, Grid Engine and LSF are recognised by
/// their content; docs/host-lists.md has them all.
struct hosts {
  /// Reads the addresses, in the order written, as one job.
  result<resolution> read(std::string_view bytes, const read_options& options = {}) const {
    const auto text = detail::plain_text(bytes).and_then(detail::host_text);
    if (!text) return text.error();
    return detail::read_hosts_with(detail::read_any_dialect, detail::line_reader{*text}, options);
  }
};

}  // namespace format
}  // namespace roster
