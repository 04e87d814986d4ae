#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/detail/size_check.hpp>
#include <roster/format/detail/hosts/lines.hpp>
#include <roster/format/detail/listed_job.hpp>
#include <roster/format/detail/node_ranges.hpp>

namespace roster::detail {

/// The addresses that one word stands for: itself, or with ranges several.
inline result<std::vector<std::string>> addresses_of(std::string_view text,
                                                     const read_options& options) {
  if (auto real = check_is_a_host(text, options); !real) return real.error();
  const std::size_t open = text.find('[');
  const bool ipv6 = open == (starts_with(text, "grpc://") ? 7 : 0) &&
                    contains(text.substr(open, text.find(']') - open), ":");
  if (open == std::string_view::npos || ipv6) return std::vector<std::string>{std::string{text}};
  auto names = expand_node_item(text, limits::slurm_nodes);
  if (!names) return names.error().within(cat("in ", quote(text)));
  return names;
}

/// Gathers what a list of hosts names, in any dialect, into one job.
class host_tasks {
 public:
  explicit host_tasks(const read_options& options)
      : options_{&options},
        tasks_{job_or_worker(options)},
        default_port_{options.ports.of(tasks_.name())} {}

  const read_options& options() const { return *options_; }
  std::size_t size() const { return tasks_.size(); }
  bool has(const std::string& host) const { return slots_taken_.count(host) != 0; }

  /// Calls `read` with each of `lines`. Its errors and doubts get the line's number.
  template <class Read>
  result<void> read_lines(line_reader& lines, Read read) {
    while (const auto line = lines.next()) {
      line_ = line->number;
      if (auto done = read(*line); !done) return at_line(line->number, done.error());
    }
    return {};
  }

  /// Adds `count` tasks on each host that `text` stands for.
  result<void> add(std::string_view text, std::uint32_t count = 1, std::string_view name = {},
                   std::string_view zone = {}) {
    const auto addresses = addresses_of(text, *options_);
    if (!addresses) return addresses.error();
    for (const std::string& each : *addresses) {
      const std::size_t first = tasks_.size();
      if (auto added = add_slots(each, count); !added) return added;
      if (name.empty() && zone.empty()) continue;
      for (std::size_t index = first; index < tasks_.size(); ++index) {
        if (auto fits = spend(name.size() + zone.size()); !fits) return fits;
        members_.push_back({{tasks_.name(), static_cast<std::int32_t>(index)},
                            std::string{name.empty() ? host_as_written(each) : name},
                            std::string{zone}});
      }
    }
    return {};
  }

  /// Leaves a host out of all that is added later.
  void exclude(std::string_view host) { excluded_.insert(to_lower(host)); }

  result<void> add_pending(std::string name, std::string state) {
    pending_.push_back({std::move(name), std::move(state)});
    return check_counts(1, pending_.size());
  }

  /// Warns of something in the current line, unless the same `kind` of thing has come before.
  template <class... Parts>
  void doubt(std::string_view kind, const Parts&... parts) {
    doubt_at(line_, kind, parts...);
  }

  template <class... Parts>
  void doubt_at(std::size_t line, std::string_view kind, const Parts&... parts) {
    if (doubted_.emplace(kind).second) doubts_.push_back(cat("line ", line, ": ", parts...));
  }

  result<resolution> finish() && {
    if (tasks_.empty() && !pending_.empty()) {
      return fail(errc::not_ready, "none of the ", pending_.size(),
                  " machines that it lists is running");
    }
    if (tasks_.empty()) return invalid("it lists no addresses");
    auto found = resolution_of(std::move(tasks_));
    if (!found) return found;
    found->set_members(std::move(members_));
    found->set_pending(std::move(pending_));
    for (std::string& each : doubts_) add_warning(*options_, std::move(each));
    return found;
  }

 private:
  // A short list can expand to a huge one, so the size limit applies to the expanded list too.
  result<void> spend(std::uint64_t bytes) {
    bytes_ += bytes;
    if (bytes_ <= limits::document_bytes) return {};
    return too_large_a_document().within("the list with its slots written out");
  }

  result<void> add_slots(std::string_view text, std::uint32_t count) {
    auto where = parse_address(text);
    const bool has_port = where.has_value();
    if (!has_port) where = parse_address(text, default_port_);
    if (!where) return where.error();
    if (count == 0 || excluded_.count(to_lower(where->host)) != 0) {
      if (auto fits = check_counts(1, ++passed_over_); !fits) return fits;
      return {};
    }
    if (const std::string why = doubt_of_host(where->host, *options_); !why.empty()) {
      doubt("name", why);
    }
    std::uint32_t first_port = where->port;
    // A host named again without a port means further slots, as it does to MPI.
    if (!has_port) {
      std::uint32_t& taken = slots_taken_[where->host];
      first_port += std::exchange(taken, taken + count);
    }
    if (first_port + count > 65536) {
      return invalid("the slots of ", quote(text), " need ports above 65535");
    }
    if (auto fits = check_counts(1, tasks_.size() + count); !fits) return fits;
    if (auto fits = spend(std::uint64_t{count} * where->host.size()); !fits) return fits;
    for (std::uint32_t slot = 0; slot < count; ++slot) {
      where->port = static_cast<std::uint16_t>(first_port + slot);
      tasks_.add(to_string(*where));
    }
    return {};
  }

  const read_options* options_;
  job tasks_;
  std::uint16_t default_port_;
  std::map<std::string, std::uint32_t> slots_taken_;
  std::set<std::string> excluded_;
  std::vector<member> members_;
  std::vector<pending_member> pending_;
  std::set<std::string_view> doubted_;
  std::vector<std::string> doubts_;
  std::size_t line_ = 0;
  std::size_t passed_over_ = 0;
  std::uint64_t bytes_ = 0;
};

/// Reads the lines of one dialect.
using dialect_reader = result<void> (*)(line_reader lines, host_tasks& tasks);

inline result<resolution> read_hosts_with(dialect_reader read, line_reader lines,
                                          const read_options& options) {
  host_tasks tasks{options};
  if (auto done = read(lines, tasks); !done) return done.error();
  return std::move(tasks).finish();
}

/// A number of slots, which is at least `least`.
inline result<std::uint32_t> parse_slots(std::string_view text, std::uint32_t least = 1) {
  const auto count = parse_unsigned(text, 65535);
  if (count && *count >= least) return *count;
  return invalid(quote(text), " is not a number of slots from ", least, " to 65535");
}

}  // namespace roster::detail
