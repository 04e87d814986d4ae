#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <roster/address.hpp>
#include <roster/detail/text.hpp>
#include <roster/format/detail/plain_text.hpp>
#include <roster/format/read_options.hpp>
#include <roster/result.hpp>

// What Horovod's discovery scripts print: `HOST` or `HOST:SLOTS` on each line. Horovod reads the
// lines as a set, whereas to MPI a host that is named again has further slots.
namespace roster::detail {

class discovered_hosts {
 public:
  /// Nothing if `bytes` have any other kind of line, or a number that is likelier a port.
  static std::optional<discovered_hosts> of(std::string_view bytes) {
    const auto text = plain_text(bytes);
    if (!text) return std::nullopt;
    discovered_hosts found;
    for (std::string_view rest = *text; !rest.empty();) {
      if (!found.add(trim(take_field(rest, "\n")))) return std::nullopt;
    }
    return found;
  }

  /// Makes `text` and `options` say to a reader of host lists what Horovod would understand.
  /// Returns a warning, which may be empty.
  result<std::string> translate(std::string& text, read_options& options) && {
    if (!most_slots_) return doubt_of_repeat();
    if (!conflict_.empty()) {
      return invalid(quote(conflict_), " is listed twice, with different slots")
          .with_hint("list it once, or give ", option_name{"host_dialect::mpich"},
                     " to add the slots up, or ", option_name{"host_dialect::list"},
                     " if they are ports");
    }
    if (trim(once_).empty()) return fail(errc::not_ready, "every host that it lists has 0 slots");
    text = std::move(once_);
    options.read_as = host_dialect::mpich;
    // No service has a port as low as a machine's number of GPUs.
    if (*most_slots_ <= 16) return std::string{};
    return cat("the ", *most_slots_, " after a host is read as its number of slots; give ",
               option_name{"host_dialect::mpich"}, " if that is right, or ",
               option_name{"host_dialect::list"}, " if it is a port");
  }

 private:
  bool add(std::string_view line) {
    const std::string_view host = line.substr(0, line.find(':'));
    std::optional<std::uint32_t> count = 1;
    if (host != line) {
      count = parse_unsigned(line.substr(host.size() + 1), lowest_usual_port - 1);
      if (!count || host.empty()) return false;
      most_slots_ = std::max(most_slots_.value_or(0), *count);
    }
    if (!host.empty() && !made_of(host, "._-")) return false;
    const auto [known, is_new] = slots_.emplace(host, *count);
    if (!is_new && !host.empty() && repeated_.empty()) repeated_ = host;
    if (known->second != *count) conflict_ = host;
    // A line that is left out leaves a blank one, so that messages give true line numbers.
    if (is_new && *count != 0) once_ += line;
    once_ += '\n';
    return true;
  }

  std::string doubt_of_repeat() const {
    if (repeated_.empty()) return {};
    return cat(quote(repeated_),
               " is listed again and gets more slots, although Horovod would count it once; list "
               "it once, or give ",
               option_name{"host_dialect::mpich"}, " if that is meant");
  }

  std::map<std::string, std::uint32_t> slots_;
  std::optional<std::uint32_t> most_slots_;  // Of those that are written out.
  std::string once_;
  std::string repeated_;
  std::string conflict_;
};

}  // namespace roster::detail
