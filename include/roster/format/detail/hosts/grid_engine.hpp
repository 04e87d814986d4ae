#pragma once

#include <string_view>

#include <roster/format/detail/hosts/host_tasks.hpp>

// Grid Engine's PE_HOSTFILE: `HOST SLOTS QUEUE@HOST BINDING`, a line for each queue on each host.
namespace roster::detail {

constexpr bool is_grid_engine_line(std::string_view text) {
  take_word(text);
  if (!is_number(take_word(text))) return false;
  const std::string_view queue = take_word(text);
  return contains(queue, "@") || ends_with(queue, ".q") ||
         is_one_of(take_word(text), "UNDEFINED <NULL>");
}

inline result<void> read_grid_engine(line_reader lines, host_tasks& tasks) {
  return tasks.read_lines(lines, [&tasks](const host_line& line) -> result<void> {
    std::string_view rest = line.text();
    const std::string_view host = take_word(rest);
    const auto slot_count = parse_slots(take_word(rest));
    if (slot_count) return tasks.add(host, *slot_count);
    return slot_count.error()
        .within(cat("in ", quote(line.text())))
        .with_hint("Grid Engine's lines are HOST SLOTS QUEUE BINDING");
  });
}

}  // namespace roster::detail
