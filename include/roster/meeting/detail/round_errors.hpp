#pragma once

#include <string>
#include <utility>
#include <vector>

#include <roster/context.hpp>
#include <roster/meeting/detail/wire/fields.hpp>
#include <roster/meeting/detail/wording.hpp>
#include <roster/ops/wait_options.hpp>
#include <roster/os/machine.hpp>

// What the protocol says, as errors that name their members.
namespace roster::detail::protocol {

/// What a program reports when it ends its own round.
struct own_stop {
  bool timed_out = false;

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.timed_out);
  }
};

inline void add_member(std::vector<error_member>& all, member_fault fault, const member_name& who) {
  all.push_back({fault, who.job, who.index, canonical_host(who.address)});
}

inline void add_members(std::vector<error_member>& all, member_fault fault,
                        const member_group& group) {
  for (const member_name& each : group.names) add_member(all, fault, each);
}

/// Those whom a meeting is waiting for.
inline std::vector<error_member> members_of(const status& told) {
  std::vector<error_member> all;
  for (const absentees& each : told.absent) {
    const bool is_busy = each.why == refusal_reason::stopping;
    add_members(all, is_busy ? member_fault::busy : member_fault::missing, each.who);
  }
  return all;
}

/// The member that has ended the round comes first, and then those whom a collective waited for.
inline std::vector<error_member> members_of(const stop& why) {
  std::vector<error_member> all;
  switch (why.cause) {
    case stop_cause::failed:
      add_member(all,
                 unpack<own_stop>(why.failure).timed_out ? member_fault::timed_out
                                                         : member_fault::ended_round,
                 why.who);
      break;
    case stop_cause::different_collectives:
      add_member(all, member_fault::ended_round, why.who);
      add_member(all, member_fault::ended_round, why.other);
      return all;
    case stop_cause::left:
      add_member(all, member_fault::left, why.who);
      break;
    case stop_cause::gone:
    case stop_cause::dropped:
      add_member(all, member_fault::gone, why.who);
      break;
    case stop_cause::silent:
    case stop_cause::deadline_passed:
      add_member(all, member_fault::silent, why.who);
      break;
    default:
      return all;
  }
  if (!why.collective) return all;
  for (const member_name& each : why.collective->late.names) {
    const bool is_named = each.job == why.who.job && each.index == why.who.index;
    if (!is_named) add_member(all, member_fault::busy, each);
  }
  return all;
}

/// Why a round of `meet` or `join` has ended.
inline error error_of(const stop& why) {
  std::string text = describe(why, member_kind::task);
  if (why.cause == stop_cause::failed) {
    const bool timed_out = unpack<own_stop>(why.failure).timed_out;
    text = cat(describe(why.who), timed_out ? " has reached its deadline" : " has ended the round");
  }
  errc code = errc::unavailable;
  if (why.cause == stop_cause::different_collectives) code = errc::conflict;
  if (why.cause == stop_cause::too_many_bytes) code = errc::limit_exceeded;
  if (code == errc::unavailable && why.collective) text += cat("; ", describe(*why.collective));
  return naming({code, std::move(text), false}, members_of(why));
}

inline bool has_deadline(const context& ctx) {
  return ctx.with_default_timeout({}).deadline() == ctx.deadline();
}

/// Adds to a timeout whose deadline it was. `given_to` is the function that got `ctx`.
inline error with_owner_of_deadline(const error& why, const context& ctx, const char* given_to) {
  if (why.code() != errc::timeout) return why;
  if (has_deadline(ctx))
    return why.with_hint("the deadline is that of the context given to ", given_to);
  return why.with_hint("to wait longer than ", default_wait_timeout.count(),
                       " s, give a context with a deadline");
}

}  // namespace roster::detail::protocol
