#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/format/detail/listed_job.hpp>
#include <roster/format/detail/plain_text.hpp>
#include <roster/rank.hpp>

namespace roster {
namespace detail {

/// Gathers the lines of a host file into one job.
class host_list {
 public:
  explicit host_list(const read_options& options)
      : tasks_{job_or_worker(options)}, default_port_{options.ports.of(tasks_.name())} {}

  result<void> add_line(std::string_view line) {
    line = trim(take_field(line, "#"));
    for (std::string_view rest = line; !rest.empty();) {
      const std::string_view item = trim(take_field(rest, ","));
      // Likely an unset variable; passing over it would shift the ranks after it.
      if (item.empty() && rest.find_first_not_of(", \t") != std::string_view::npos) {
        return invalid("an address is missing before a comma in ", quote(line));
      }
      if (auto added = add_item(item); !added) return added;
    }
    return {};
  }

  result<resolution> finish() && {
    if (tasks_.empty()) return invalid("it lists no addresses");
    return resolution_of(std::move(tasks_));
  }

 private:
  static bool is_setting(std::string_view word) { return contains(word, "="); }

  result<void> add_item(std::string_view item) {
    std::string_view rest = item;
    std::string_view word = take_word(rest);
    for (bool first = true; !word.empty(); first = false) {
      const std::string_view text = word;
      std::uint32_t count = 1;
      for (word = take_word(rest); is_setting(word); word = take_word(rest)) {
        const std::string_view key = take_field(word, "=");
        const auto value = parse_unsigned(word, 65535).value_or(0);
        if (value == 0 || (key != "slots" && key != "max_slots" && key != "max-slots")) {
          return invalid("cannot read ", quote(item))
              .with_hint("write HOST slots=N, N from 1 to 65535");
        }
        if (key == "slots") count = value;
      }
      // Bare words side by side are more likely a title or an /etc/hosts line than two hosts.
      if ((!first || !word.empty()) && !parse_address(text)) {
        return invalid("cannot read ", quote(item)).with_hint("write one HOST or HOST:PORT a line");
      }
      if (auto added = add_host(text, count); !added) return added;
    }
    return {};
  }

  result<void> add_host(std::string_view text, std::uint32_t count) {
    auto where = parse_address(text);
    std::uint32_t first_port = where ? where->port : 0;
    if (!where) {
      where = parse_address(text, default_port_);
      if (!where) return where.error();
      // A host named again without a port means further slots, as it does to MPI.
      std::uint32_t& taken = slots_taken_[where->host];
      first_port = default_port_ + std::exchange(taken, taken + count);
    }
    if (first_port + count > 65536) {
      return invalid("the slots of ", quote(text), " need ports above 65535");
    }
    if (auto fits = check_counts(1, tasks_.size() + count); !fits) return fits;
    bytes_ += std::uint64_t{count} * where->host.size();
    if (bytes_ > limits::document_bytes) {
      return too_large_a_document().within("the list with its slots written out");
    }
    for (std::uint32_t slot = 0; slot < count; ++slot) {
      where->port = static_cast<std::uint16_t>(first_port + slot);
      tasks_.add(to_string(*where));
    }
    return {};
  }

  job tasks_;
  std::uint16_t default_port_;
  std::map<std::string, std::uint32_t> slots_taken_;
  std::uint64_t bytes_ = 0;
};

}  // namespace detail

/// Every address, one a line: in order of flat rank, then those of `evaluator` and `ps`.
inline std::string encode_hosts(const cluster_spec& spec) {
  std::string out;
  for (const job* tasks : jobs_by_rank(spec)) {
    for (const task each : *tasks) (out += each.address) += '\n';
  }
  return out;
}

namespace format {

/// A host file: an address a line or several between commas, `#` comments, and `HOST slots=N` for
/// N tasks on rising ports.
struct hosts {
  /// Reads the addresses, in the order written, as one job.
  result<resolution> read(std::string_view bytes, const read_options& options = {}) const {
    const auto content = detail::plain_text(bytes);
    if (!content) return content.error();
    detail::host_list list{options};
    std::string_view rest = *content;
    for (std::size_t line = 1; !rest.empty(); ++line) {
      const auto added = list.add_line(detail::take_field(rest, "\n"));
      if (!added) return detail::at_line(line, added.error());
    }
    return std::move(list).finish();
  }
};

}  // namespace format
}  // namespace roster
