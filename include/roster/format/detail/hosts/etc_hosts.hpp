#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string_view>

#include <roster/format/detail/hosts/host_tasks.hpp>
#include <roster/format/detail/hosts/machine_states.hpp>

// The dialect of /etc/hosts: an IP address, then the names of that one machine.
namespace roster::detail {

inline bool is_etc_hosts_line(std::string_view text) {
  if (!is_ip(take_word(text))) return false;
  std::size_t names = 0;
  for (auto name = take_word(text); !name.empty(); name = take_word(text), ++names) {
    if (!is_host_name(name) || is_state(name) || is_missing_value(name)) return false;
  }
  return names > 0;
}

/// What systems and clouds put in every /etc/hosts.
constexpr bool is_system_entry(std::string_view ip, std::string_view names) {
  const std::string_view name = take_word(names);
  return starts_with(name, "localhost") || starts_with(name, "ip6-") || name == "broadcasthost" ||
         starts_with(ip, "169.254.") || starts_with(ip, "ff0") || ip == "0.0.0.0" ||
         (is_loopback(ip) && contains(names, "localhost"));
}

class etc_hosts {
 public:
  explicit etc_hosts(host_tasks& tasks) : tasks_{tasks} {}

  result<void> read(line_reader lines) {
    for (line_reader ahead = lines; const auto line = ahead.next();) {
      std::string_view names = line->text();
      if (is_loopback(take_word(names))) continue;
      for (auto name = take_word(names); !name.empty(); name = take_word(names)) {
        reachable_.insert(name);
      }
      if (auto fits = check_counts(1, reachable_.size()); !fits) return fits;
    }
    return tasks_.read_lines(lines, [this](const host_line& line) { return add(line.text()); });
  }

 private:
  result<void> add(std::string_view text) {
    if (!is_etc_hosts_line(text)) {
      return invalid("cannot read ", quote(text), " among lines of an address and its names")
          .with_hint("give ", option_name{"read_options::column"}, " if this is a table");
    }
    const std::string_view ip = take_word(text);
    if (is_system_entry(ip, text)) return {};
    const std::string_view name = take_word(text);
    // Debian gives a machine's own name a loopback address too.
    if (is_loopback(ip) && reachable_.count(name) != 0) return {};
    if (!listed_.insert(ip).second) {
      tasks_.doubt("again", ip, " is named again, and counts once");
      return {};
    }
    if (const auto [earlier, added] = addresses_.emplace(name, ip); !added) {
      return invalid(quote(name), " has two addresses, ", earlier->second, " and ", ip)
          .with_hint("keep one, or give ", option_name{"read_options::column"},
                     " if this is a table");
    }
    if (is_one_of(name, "ps evaluator")) {
      tasks_.doubt(
          "role", quote(name),
          " is read as a name and not a role, so that host is in the same job as the rest");
    }
    return tasks_.add(ip, 1, name);
  }

  host_tasks& tasks_;
  std::set<std::string_view> reachable_;
  std::set<std::string_view> listed_;
  std::map<std::string_view, std::string_view> addresses_;
};

inline result<void> read_etc_hosts(line_reader lines, host_tasks& tasks) {
  return etc_hosts{tasks}.read(lines);
}

}  // namespace roster::detail
