#include "sources.hpp"

#include <utility>

#include <roster/ops/find_self.hpp>
#include <roster/ops/one_task_per_host.hpp>
#include <roster/ops/tasks_per_host.hpp>
#include <roster/ops/wait_for.hpp>
#include <roster/rename_job.hpp>

#include "output/console.hpp"
#include "source_policy.hpp"
#include "text.hpp"

namespace cli {

using roster::resolution;
using roster::result;

sources::sources(const source_flags& flags) : flags_{flags}, resolver_{make_policy(flags)} {}

sources& sources::until_listed() {
  for (const source_string& each : flags_.sources) {
    // Standard input is read only once.
    if (flags_.kind_of(each).traits().lags && each.argument != "-") until_listed_ = true;
  }
  return *this;
}

result<resolution> sources::shape(result<resolution> found, const roster::context& ctx) const {
  const auto warn_if_missing = [&](const char* flag, const std::string& job) {
    const auto size = found->spec().num_tasks(job);
    if (!size) ctx.log(roster::log_level::warning, cat(flag, ": ", size.error().message()));
  };
  for (const port_flag& port : flags_.ports) {
    if (found && !port.job.empty()) warn_if_missing("--port", port.job);
  }
  for (const auto& [from, to] : flags_.renames) {
    if (!found) break;
    warn_if_missing("--rename-job", from);
    found = roster::rename_job(std::move(*found), from, to);
  }
  if (found && flags_.one_task_per_host) found = roster::with_one_task_per_host(std::move(*found));
  if (!found) return found;
  return roster::with_tasks_per_host(std::move(*found), flags_.tasks_per_host);
}

// Any fault that waiting cannot mend is left for the subcommand to report.
result<void> sources::check_is_listed(const resolution& found, const roster::context& ctx) const {
  const auto shaped = shape(found, ctx);
  if (!shaped) return {};
  const auto known = roster::find_self(*shaped, {flags_.task}, ctx);
  if (!known && known.error().retryable()) return known.error();
  if (!known && flags_.task && shaped->spec().find(flags_.task->job) != nullptr) {
    return roster::error{roster::errc::not_ready, known.error().message()};
  }
  return {};
}

result<resolution> sources::resolve(const roster::context& ctx) {
  return shape(resolver_.resolve(ctx), ctx);
}

result<resolution> sources::await(const roster::context& ctx) {
  const roster::context bounded = flags_.timeout ? ctx.with_timeout(*flags_.timeout) : ctx;
  if (flags_.quorums.empty()) return resolve(bounded);
  roster::wait_options options{flags_.quorums};
  options.settle = flags_.settle.value_or(options.settle);
  options.interval = flags_.interval;
  options.on_progress = show_wait;
  if (until_listed_) {
    options.accept = [&](const resolution& found) { return check_is_listed(found, ctx); };
  }
  auto found = roster::wait_for(resolver_, options, bounded);
  clear_progress();
  return shape(std::move(found), ctx);
}

result<resolution> sources::snapshot(const roster::context& ctx) {
  auto found = await(ctx);
  if (!found) return found;
  if (auto same = check_fingerprint(*found, flags_, ctx); !same) return same.error();
  return found;
}

bool sources::metered() const {
  return resolver_.policy().metered();
}

result<void> check_fingerprint(const resolution& found, const source_flags& flags,
                               const roster::context& ctx) {
  const std::string fingerprint = found.fingerprint();
  ctx.log(roster::log_level::debug, cat(found.spec().num_tasks(), " tasks from ", found.origin(),
                                        ", with the fingerprint ", fingerprint));
  const std::string& expected = flags.expected_fingerprint;
  if (expected.empty() || expected == fingerprint) return {};
  // Under a launcher, the job's own fingerprint is that of a task for each process.
  const auto launched = roster::find_self(found, {flags.task}, ctx);
  if (launched && launched->fingerprint() == expected) return {};
  return fail(roster::errc::conflict, "the cluster's fingerprint is ", fingerprint, " (",
              found.spec().num_tasks(), " tasks), not the expected ", expected,
              ": the members, their order or their ports differ");
}

result<resolution> identify(resolution found, const source_flags& flags, need_self need,
                            const roster::context& ctx) {
  if (need == need_self::never && !flags.task) return found;
  auto known = roster::find_self(found, {flags.task}, ctx);
  const bool tolerable =
      !known && need != need_self::yes && known.error().code() == roster::errc::not_found;
  if (!tolerable) return known;
  ctx.log(need == need_self::wanted ? roster::log_level::warning : roster::log_level::debug,
          "this process's task is unknown: " + known.error().message());
  return found;
}

}  // namespace cli
