#pragma once

#include <cstddef>
#include <string>

#include <roster/meeting/detail/rules.hpp>
#include <roster/meeting/meet_options.hpp>
#include <roster/ops/detail/quorum_check.hpp>
#include <roster/scheduler/detail/find_launcher.hpp>

// From a user's options and environment to the protocol's rules.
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

/// `patience` is how long the member is going to wait.
inline result<rules> rules_of(const meet_options& options, bool metered, duration patience,
                              const context& ctx) {
  if (auto sound = check_quorums_can_be_met(options.quorums); !sound) return sound.error();
  if (options.heartbeat_timeout < milliseconds{100}) {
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
  rules own;
  // A program that a meeting has started may hold meetings of its own, on the same hosts.
  own.run_id = cat(run_id_of(options, ctx), "\n", ctx.env("ROSTER_MEETING").value_or(""));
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

}  // namespace roster::detail::protocol
