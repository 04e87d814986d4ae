#include "sources.hpp"

#include <algorithm>
#include <utility>

#include <roster/ops/detail/apply_quorums.hpp>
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

namespace {

const roster::quorum all_if_known{{}, roster::quorum::kind::all_if_known};

// A misspelt job would leave the real one with another port or rank.
result<void> check_job_is_listed(const char* flag, const std::string& job,
                                 const resolution& found) {
  const auto size = found.spec().num_tasks(job);
  if (size) return {};
  const bool may_appear = !found.check_whole();
  return roster::error{roster::errc::invalid_input, cat(flag, ": ", size.error().message()),
                       may_appear};
}

bool has_only_documents(const source_flags& flags) {
  return std::all_of(
      flags.sources.begin(), flags.sources.end(),
      [&flags](const source_string& each) { return flags.kind_of(each).traits().is_document; });
}

}  // namespace

sources::sources(const source_flags& flags)
    : flags_{flags}, quorums_{flags.quorums}, resolver_{make_policy(flags)} {}

sources& sources::until_whole() {
  until_whole_ = true;
  return *this;
}

sources& sources::until_group_is_whole() {
  for (const source_string& source : flags_.sources) {
    const auto covers_it = [&source](const roster::quorum& given) {
      return given.job.empty() || given.job == source.job_or_worker();
    };
    if (flags_.kind_of(source).traits().implies_wait &&
        std::none_of(quorums_.begin(), quorums_.end(), covers_it)) {
      quorums_.push_back({source.job_or_worker(), roster::quorum::kind::all_if_known});
    }
  }
  return until_whole();
}

sources& sources::until_listed() {
  for (const source_string& each : flags_.sources) {
    // Standard input is read only once.
    if (flags_.kind_of(each).traits().lags && each.argument != "-") until_listed_ = true;
  }
  return *this;
}

result<resolution> sources::shape(result<resolution> found) const {
  for (const port_flag& port : flags_.ports) {
    if (!found || port.job.empty()) continue;
    if (auto listed = check_job_is_listed("--port", port.job, *found); !listed)
      return listed.error();
  }
  for (const auto& [from, to] : flags_.renames) {
    if (!found) break;
    // Scripts rename this legacy role whether or not a platform has given it.
    const auto listed = check_job_is_listed("--rename-job", from, *found);
    if (!listed && from != "master") return listed.error();
    found = roster::rename_job(std::move(*found), from, to);
  }
  if (found && flags_.one_task_per_host) found = roster::with_one_task_per_host(std::move(*found));
  if (!found) return found;
  return roster::with_tasks_per_host(std::move(*found), flags_.tasks_per_host);
}

// Any fault that waiting cannot mend is left for the subcommand to report.
result<void> sources::check_is_listed(const resolution& found, const roster::context& ctx) const {
  const auto shaped = shape(found);
  if (!shaped) return {};
  const auto known = roster::find_self(*shaped, {flags_.task}, ctx);
  if (!known && known.error().retryable()) return known.error();
  if (!known && flags_.task && shaped->spec().find(flags_.task->job) != nullptr) {
    return roster::error{roster::errc::not_ready, known.error().message()};
  }
  return {};
}

result<resolution> sources::resolve(const roster::context& ctx) {
  auto found = resolver_.resolve(ctx);
  if (!found) return found;
  return shape(roster::detail::apply_quorums(std::move(*found), quorums_));
}

result<resolution> sources::wait(std::vector<roster::quorum> quorums, const roster::context& ctx) {
  roster::wait_options options{std::move(quorums)};
  options.settle = flags_.settle.value_or(options.settle);
  options.interval = flags_.interval;
  options.on_progress = show_wait;
  if (until_listed_) {
    options.accept = [&](const resolution& found) { return check_is_listed(found, ctx); };
  }
  auto found = roster::wait_for(resolver_, options, ctx);
  clear_progress();
  const bool gave_up = !found && found.error().code() == roster::errc::timeout;
  if (!gave_up || !flags_.quorums.empty() || !found.error().hint().empty()) return found;
  return found.error().with_hint("to take whoever is there, give --wait-for any");
}

// Only a count tells whether a cloud's size is unknown for want of a permission.
result<void> sources::check_size_is_not_hidden(const roster::context& ctx) const {
  if (!metered() || !flags_.any_source(&source_traits::remote)) return {};
  const auto count = resolver_.policy().count(ctx);
  if (!count) return {};
  const auto status = roster::detail::check_quorums({all_if_known}, *count);
  return status ? result<void>{} : status.error();
}

result<resolution> sources::await_unshaped(const roster::context& ctx) {
  if (!quorums_.empty() && !flags_.takes_any()) return wait(quorums_, ctx);
  // A group's members are then those that a wait would count.
  const bool as_in_a_wait =
      until_whole_ && quorums_.empty() && flags_.any_source(&source_traits::implies_wait);
  auto found = resolver_.resolve(as_in_a_wait ? ctx.with_waiting() : ctx);
  if (!found) return found;
  found = roster::detail::apply_quorums(std::move(*found), quorums_);
  const auto whole = found->check_whole();
  if (whole || !until_whole_ || has_only_documents(flags_)) return found;
  if (whole.error().retryable())
    return wait(quorums_.empty() ? std::vector{all_if_known} : quorums_, ctx);
  if (auto told = check_size_is_not_hidden(ctx); !told) return told.error();
  return found;
}

result<resolution> sources::await(const roster::context& ctx) {
  auto found = shape(await_unshaped(flags_.timeout ? ctx.with_timeout(*flags_.timeout) : ctx));
  if (!found) return found;
  // A fingerprint names the members, which says more than their number does.
  if (found->open_ended() && found->fingerprint() == flags_.expected_fingerprint) {
    found->set_open_ended(false);
  }
  if (auto whole = found->check_whole(); until_whole_ && !whole) return whole.error();
  return found;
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

roster::notice_reader sources::notices() const {
  return resolver_.policy().notices();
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
  if (need != need_self::yes && !found.check_whole()) return found;
  auto known = roster::find_self(found, {flags.task}, ctx);
  const bool tolerable =
      !known && need != need_self::yes && known.error().code() == roster::errc::not_found;
  if (!tolerable) return known;
  ctx.log(need == need_self::wanted ? roster::log_level::warning : roster::log_level::debug,
          "this process's task is unknown: " + known.error().message());
  return found;
}

}  // namespace cli
