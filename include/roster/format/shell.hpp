#pragma once

#include <string>
#include <string_view>

#include <roster/cluster_spec.hpp>
#include <roster/detail/text.hpp>

namespace roster {

namespace detail {

/// `text` as one word of a POSIX shell, in quotes if it needs them.
inline std::string shell_quote(std::string_view text) {
  if (!text.empty() && made_of(text, "-_.,:/=@%+")) return std::string{text};
  std::string out = "'";
  for (const char c : text) out += c == '\'' ? std::string_view{"'\\''"} : std::string_view{&c, 1};
  return out += '\'';
}

}  // namespace detail

/// One line, `--ps_hosts=a:1,b:1 --worker_hosts=c:1`, for a script to take as `$(...)`. No shell
/// removes quotes there, so text that would need them is refused, as is a job with gaps.
inline result<std::string> encode_host_flags(const cluster_spec& spec) {
  std::string out;
  for (const job& tasks : spec) {
    const auto refuse = [&tasks](std::string_view why) {
      return detail::invalid("job ", detail::quote(tasks.name()), " cannot be a flag: ", why);
    };
    if (!tasks.dense()) return refuse("its indices have gaps");
    if (!detail::made_of(tasks.name(), "-_.")) return refuse("its name is not safe in a shell");
    out += detail::cat(out.empty() ? "--" : " --", tasks.name(), "_hosts=");
    for (const task each : tasks) {
      if (!detail::made_of(each.address, "-_.:[]%")) return refuse("an address is not safe");
      if (each.index > 0) out += ',';
      out += each.address;
    }
  }
  return out += '\n';
}

}  // namespace roster
