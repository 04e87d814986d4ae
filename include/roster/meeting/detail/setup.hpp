#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <roster/detail/hash.hpp>
#include <roster/meeting/detail/state/timing.hpp>
#include <roster/meeting/meet_options.hpp>
#include <roster/ops/detail/quorum_check.hpp>
#include <roster/scheduler/detail/find_launcher.hpp>

// From a user's options and environment to the protocol's settings.
namespace roster::detail::protocol {

inline result<self_claim> claim_of(const meet_options& options, const context& ctx) {
  self_claim claim{options.task};
  const auto starter = find_launcher(ctx);
  if (!starter) return starter.error();
  if (*starter && launcher_with((*starter)->variable).scope == rank_scope::cluster) {
    claim.launcher_rank = static_cast<std::size_t>((*starter)->rank);
    claim.launcher_size = static_cast<std::size_t>((*starter)->size.value_or(0));
  }
  const auto local = number_variable(ctx, "LOCAL_RANK");
  if (!local) return local.error();
  if (*local) claim.local_rank = static_cast<std::size_t>(**local);
  return claim;
}

/// The same parts give the same digest in every release, and it is never 0.
inline std::uint64_t digest_of(const std::vector<std::string>& parts) {
  hash digest;
  for (const std::string& each : parts) digest.add_text(each);
  return digest.value() | 1U;
}

inline setting setting_of(option_name option, const std::string& value) {
  return {std::string{option.in_cpp}, digest_of({value})};
}

inline setting setting_of(option_name option, duration value) {
  return setting_of(option, cat(std::chrono::floor<std::chrono::milliseconds>(value).count()));
}

/// Where hosts differ in these, their processes would look for the coordinator in different places.
inline void add_coordinator_settings(std::vector<setting>& settings, const std::string& host,
                                     std::optional<std::uint16_t> port) {
  settings.push_back(setting_of(option_name{"variable_options::master_addr"}, to_lower(host)));
  settings.push_back(
      setting_of(option_name{"variable_options::master_port"}, cat(port.value_or(0))));
}

inline std::vector<setting> shared_settings(const meet_options& options) {
  std::set<std::string> quorums;
  for (const quorum& each : options.quorums) {
    if (each.basis == quorum::kind::range)
      quorums.insert(cat(each.job, "=", each.min, ":", each.max));
    if (each.basis == quorum::kind::any) quorums.insert(cat(each.job, "=any"));
  }
  return {{std::string{option_name{"wait_options::quorums"}.in_cpp},
           digest_of({quorums.begin(), quorums.end()})},
          setting_of(option_name{"meet_options::allow_minority"},
                     options.allow_minority ? "yes" : "no"),
          setting_of(option_name{"meet_options::heartbeat_timeout"}, options.heartbeat_timeout)};
}

inline bool has_own_run_id(const meet_options& options, const context& ctx) {
  return !options.run_id.empty() || ctx.env("ROSTER_RUN_ID");
}

/// `kind` keeps `meet` and `run_job` apart.
inline std::uint64_t job_of(const meet_options& options, const char* kind, const context& ctx) {
  // Under mpirun, only the processes of other nodes are in a step.
  const auto starter = find_launcher(ctx).value_or(std::nullopt);
  const bool is_step =
      !has_own_run_id(options, ctx) && starter && starter->variable == "SLURM_PROCID";
  // A program that a meeting has started may hold meetings of its own, on the same hosts.
  return digest_of({kind, run_id_of(options, ctx),
                    is_step ? ctx.env("SLURM_STEP_ID").value_or("") : "",
                    ctx.env("ROSTER_MEETING").value_or("")});
}

/// A run id that the user has given says that members belong together, whatever they run.
inline std::uint64_t command_of(const std::vector<std::string>& words, const meet_options& options,
                                const context& ctx) {
  return words.empty() || has_own_run_id(options, ctx) ? 0 : digest_of(words);
}

inline result<void> check_options(const meet_options& options, const context& ctx) {
  if (auto sound = check_quorums_can_be_met(options.quorums); !sound) return sound.error();
  for (const quorum& each : options.quorums) {
    if (each.basis != quorum::kind::range || each.max != 0 || !each.job.empty()) continue;
    return invalid("a meeting of 0 members could never start")
        .with_hint("give ", option_name{"quorum::exactly"}, " a number from 1 up");
  }
  if (options.heartbeat_timeout < timing::shortest_heartbeat_timeout) {
    return invalid(option_name{"meet_options::heartbeat_timeout"},
                   " must be at least a tenth of a second");
  }
  if (!options.listen_address.empty() && !is_ip(options.listen_address)) {
    return invalid(option_name{"meet_options::listen_address"}, " must be an IP address, not ",
                   quote(options.listen_address));
  }
  if (const auto secret = exact_env(ctx, "ROSTER_SECRET"); secret && !options.signer) {
    // `ROSTER_SECRET=$(cat missing)` leaves the variable empty, and that must not turn the checks
    // off.
    if (secret->empty()) {
      return invalid("ROSTER_SECRET is empty").with_hint("unset it to meet without a secret");
    }
    return invalid("ROSTER_SECRET is set, but this program has nothing to sign with")
        .with_hint("give the secret to an hmac_signer in ", option_name{"meet_options::signer"});
  }
  if (options.signer && !options.signer.verify("", options.signer.sign(""))) {
    return invalid("the meeting's signer refuses its own signature");
  }
  return {};
}

/// What `meet`, `join` and `run_job` have in common. `patience` is how long the member is going to
/// wait.
inline result<config> config_of(const meet_options& options, bool metered, duration patience,
                                const context& ctx) {
  if (auto sound = check_options(options, ctx); !sound) return sound.error();
  config own;
  own.settings = shared_settings(options);
  own.has_secret = static_cast<bool>(options.signer);
  own.port = options.port;
  own.quorums = options.quorums;
  own.majority = !options.allow_minority;
  own.settle = options.settle;
  own.interval = options.interval;
  own.heartbeat_timeout = options.heartbeat_timeout;
  own.longest_wait_to_lead = patience / 3;
  own.preferred_leader = options.lead;
  own.metered = metered;
  own.claim.task = options.task;
  return own;
}

/// The same for `meet` and `join`, whose members are tasks. It waits until the deadline of `ctx`.
inline result<config> config_of_task(const meet_options& options, const char* kind, bool metered,
                                     const context& ctx) {
  auto own = config_of(options, metered, time_left(clock::now(), ctx.deadline()), ctx);
  if (!own) return own;
  const auto claim = claim_of(options, ctx);
  if (!claim) return claim.error();
  own->claim = *claim;
  own->job = job_of(options, kind, ctx);
  return own;
}

}  // namespace roster::detail::protocol
