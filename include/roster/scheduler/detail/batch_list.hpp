#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/format/detail/hosts/host_tasks.hpp>
#include <roster/format/detail/plain_text.hpp>
#include <roster/format/hostfile.hpp>
#include <roster/os/read_file.hpp>
#include <roster/printable.hpp>
#include <roster/scheduler/detail/find_launcher.hpp>

// What the batch schedulers share: a list of slots in a variable or a file, and counts beside it.
namespace roster::detail {

/// The list `text`, which came from `place`. A scheduler's list is whole, so its size is expected.
inline result<resolution> read_batch_list(dialect_reader dialect, std::string_view text,
                                          std::string_view place, const read_options& options) {
  auto found = plain_text(text).and_then([&](const std::string& lines) {
    return read_hosts_with(dialect, line_reader{lines}, {options.job, options.ports});
  });
  if (!found) return found.error().within(place);
  found->set_expected_sizes({{found->spec().begin()->name(), found->spec().num_tasks()}});
  return found;
}

/// The list in the file that `variable` names. The scheduler is there, so a missing file is a
/// fault.
inline result<resolution> read_batch_file(dialect_reader dialect, std::string_view variable,
                                          const read_options& options, const context& ctx) {
  const std::string path = ctx.env(variable).value_or("");
  const auto text = os::read_file(path, ctx);
  if (text) return read_batch_list(dialect, *text, cat(variable, ": ", path), options);
  if (text.error().code() != errc::absent) return text.error().within(variable);
  return recoded(text.error(), errc::io, false)
      .within(variable)
      .with_hint(
          "it may exist on the job's first host alone; copy it to a shared folder, and "
          "set ",
          variable, " to the copy");
}

/// Refuses a list that does not have as many `things` as `variable` says, if that is set.
inline result<void> check_batch_count(std::string_view variable, std::size_t count,
                                      std::string_view things, const context& ctx) {
  const auto said = number_variable(ctx, variable);
  if (!said) return said.error();
  if (!*said || static_cast<std::size_t>(**said) == count) return {};
  return fail(errc::conflict, variable, " is ", **said, ", but the job's list has ", count, " ",
              things);
}

/// If `variable` is set, it numbers this process's host, from 0. This marks that host's tasks as
/// candidates for this process.
inline result<void> mark_own_host(resolution& found, std::string_view variable,
                                  const context& ctx) {
  const auto number = number_variable(ctx, variable);
  if (!number) return number.error();
  if (!*number) return {};
  const std::vector<host_slots> hosts = hosts_of(found.spec());
  const auto place = static_cast<std::size_t>(**number);
  if (place >= hosts.size()) {
    return fail(errc::conflict, variable, " is ", place, ", but the job has only ", hosts.size(),
                " hosts, counted from 0");
  }
  const job& tasks = *found.spec().begin();
  std::vector<task_id> candidates;
  for (const task each : tasks) {
    if (to_lower(host_as_written(each.address)) != to_lower(hosts[place].host)) continue;
    candidates.push_back({tasks.name(), each.index});
  }
  found.set_self_candidates(std::move(candidates));
  return {};
}

/// Such as `the PBS job 17.oak`.
inline std::string batch_origin(std::string_view scheduler, std::string_view id_variable,
                                const context& ctx) {
  const auto id = ctx.env(id_variable);
  return cat("the ", scheduler, " job", id ? " " : "", printable(id.value_or("")));
}

}  // namespace roster::detail
