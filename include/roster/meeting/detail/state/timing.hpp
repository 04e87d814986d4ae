#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include <roster/detail/time.hpp>
#include <roster/meeting/detail/state/config.hpp>
#include <roster/ops/detail/poll_interval.hpp>

namespace roster::detail::protocol {

inline constexpr time_point never = time_point::max();
inline constexpr time_point long_ago = time_point::min();

inline stamp stamp_of(time_point now) {
  return static_cast<stamp>(now.time_since_epoch().count());
}

/// The time of a stamp that has come back. A peer cannot make it later than `now`.
inline time_point time_of(stamp echoed, time_point now) {
  return std::min(now, time_point{duration{static_cast<duration::rep>(echoed)}});
}

}  // namespace roster::detail::protocol

// Every duration of the protocol, and why it is that long. H is the heartbeat timeout.
namespace roster::detail::protocol::timing {

using std::chrono::microseconds;
using std::chrono::milliseconds;
using std::chrono::seconds;

inline duration sum(duration a, duration b) {
  return after(time_point{a}, b).time_since_epoch();
}

inline duration times(duration length, std::size_t count) {
  return scaled(length, static_cast<double>(count));
}

// Heartbeats and deadlines.

/// Below this, an ordinary delay would count as a loss.
inline constexpr milliseconds shortest_heartbeat_timeout{100};

/// Two clocks may differ in rate by this factor. A time that another machine counts is lengthened
/// by it where we wait for it, and shortened where we rely on it.
inline constexpr double drift = 1.025;

/// A fifth of H, so that TCP can lose several and still deliver one in time.
inline duration longest_heartbeat_interval(const config& own) {
  return own.heartbeat_timeout / 5;
}

/// Down to a tenth of H where that is cheap, as it leaves more time to elect a leader.
inline duration heartbeat_interval(const config& own, std::size_t hosts) {
  const double share = std::clamp(static_cast<double>(hosts) / 500, 0.5, 1.0);
  return scaled(longest_heartbeat_interval(own), share);
}

/// A member answers each heartbeat. It speaks unasked only if those wait behind a long frame.
inline duration unasked_heartbeat_interval(const config& own) {
  return scaled(longest_heartbeat_interval(own), 1.5);
}

/// How far ahead a deadline can be. A member's is one heartbeat interval old when its leader falls
/// silent, it takes H to notice, and a second is left for the next leader to renew it.
inline duration deadline_span(const config& own) {
  return sum(scaled(own.heartbeat_timeout, 1.2), seconds{1});
}

/// How long a promise binds, and a lease lasts: until all deadlines that rest on it have passed.
inline duration promise_span(const config& own) {
  return scaled(deadline_span(own), drift);
}

/// A leader ends a round that it cannot keep going for this much longer. That is after it would
/// have named a silent member, and before any deadline passes.
inline duration least_time_in_hand(const config& own) {
  return (deadline_span(own) - own.heartbeat_timeout) / 2;
}

/// A killed member's connection closes just before its farewell comes, which takes it out of the
/// count of witnesses.
inline duration wait_for_farewell(const config& own) {
  return std::min<duration>(own.heartbeat_timeout / 4, seconds{1});
}

/// How long a round may go on after a member has dropped out, if the rest may still be renewing
/// their deadlines. Their leader takes H to notice and may then die, they take H to notice that,
/// and then they stop.
inline duration longest_run_on(const config& own) {
  return scaled(sum(scaled(own.heartbeat_timeout, 2), own.longest_stop), drift);
}

/// A will is sent again this often. That finds a connection that a firewall has forgotten, and
/// keeps a proxy from closing it as idle.
inline duration will_refresh(const config& own) {
  return std::min<duration>(scaled(own.heartbeat_timeout, 1.5), seconds{20});
}

/// How long a member holds its `accept` back until a contact has its will: a few round trips.
inline constexpr milliseconds wait_for_will{500};

/// A will that has not been sent again for this long is dropped.
inline constexpr seconds will_lifetime{60};

// The end of a job.

/// If all who are heard from have finished, the rest probably have too. To run the job again costs
/// far more than to wait out a passing cut.
inline duration wait_for_last_reports(const config& own) {
  return std::max<duration>(scaled(own.heartbeat_timeout, 3), seconds{30});
}

/// A member that has the result stays until one that was not told has noticed, and has called.
inline duration stay_with_result(const config& own) {
  return scaled(own.heartbeat_timeout, 2);
}

/// A job must be seen running for this long before a place in it is given back. One that ends
/// sooner was the last turn of a loop, and its members are coming to the next meeting.
inline constexpr seconds wait_before_readmission{2};

// Planned ends.

/// How long before its machine's end a host begins to leave: the time to stop its work, and some
/// more to tell the others and to write its last output.
inline duration time_to_leave(const config& own) {
  return sum(own.longest_stop, seconds{5});
}

/// A stop or a drain waits this long for hosts that are between two leaders. They may still have to
/// notice that their last one has gone.
inline duration wait_for_untold(const config& own) {
  return scaled(own.heartbeat_timeout, 1.5);
}

// Leading.

/// Each wave of timers is e times the last, and a listing with its calls takes about one wave. So
/// few members list a metered source before the first of them has called the rest.
inline duration wait_to_lead_without_listing(double position) {
  return scaled(milliseconds{550}, std::log1p(position));
}

/// If the first leader is slow, hundreds must not start calling everyone at once, so each also
/// waits its turn. A member whose deadline is running out waits half as long.
inline duration wait_to_lead(double position, bool has_work) {
  const duration wait =
      scaled(milliseconds{200}, std::log1p(position)) + scaled(milliseconds{50}, position);
  return has_work ? wait / 2 : wait;
}

/// While a first listing takes this long, many others' timers run out too. So the member then waits
/// its turn afresh, by its position in the listing.
inline constexpr seconds slow_listing{2};

/// Keeps a member that has lost the lead from taking it back in a tight loop.
inline constexpr milliseconds least_wait_to_lead_again{50};

/// A leader that gets nowhere for one to two H gives way. `chance`, from 0 to 1, keeps two rivals
/// from doing so in step.
inline duration stuck_for(const config& own, double chance) {
  return scaled(own.heartbeat_timeout, 1 + chance);
}

/// A leader that is alone lets its rival have its turn to give way, or two that cannot reach each
/// other would only take the followers back and forth. It waits longer each time, since the rival
/// may be waiting out a round.
inline duration alone_for(const config& own, std::uint32_t raises, double chance) {
  return scaled(own.heartbeat_timeout, (3 + chance) * (1 + raises));
}

/// A new leader asks for no promise and leaves the lease alone until its rivals have had time to
/// yield, since whoever wins would have to wait for either to run out.
inline duration wait_for_rivals(const config& own) {
  return std::min<duration>(own.heartbeat_timeout / 10, milliseconds{250});
}

/// A member that is told to take over refuses its old leader for this long, while it finds itself.
inline duration candidacy(const config& own) {
  return own.heartbeat_timeout / 2;
}

/// Work that grows with the members is done no more often than this, so that it stays linear.
inline duration review_pause(std::size_t entries) {
  return times(microseconds{4}, entries);
}

/// A leader sends at most 5,000 statuses a second.
inline duration status_pause(std::size_t hosts) {
  return milliseconds{200} + times(microseconds{200}, hosts);
}

/// For a member of the last round to read its source again, before its rank goes to a spare.
inline constexpr seconds wait_for_survivors{2};

/// A file that is being rewritten looks shorter for about this long.
inline constexpr seconds doubt_of_shorter_list{3};

// Calling.

/// Long enough for TCP to send a lost first packet again. A slow machine gets longer the next time.
inline duration dial_timeout(std::uint32_t slow_tries) {
  return grown(seconds{2}, 1.5, slow_tries, seconds{6});
}

/// Where nobody is waiting for the answer to change.
inline constexpr seconds leisurely_redial{2};

/// At most 2,000 calls a second, so that a member that boots is found within moments.
inline duration longest_redial(std::size_t hosts) {
  return times(microseconds{500}, std::clamp<std::size_t>(hosts, 400, 4000));
}

inline duration redial_pause(std::uint32_t failures, duration longest) {
  return grown(milliseconds{10}, 1.5, failures, longest);
}

/// The number of calls at once doubles this often, about one round trip on a busy machine.
inline constexpr milliseconds window_doubling{20};

/// Rivals may call at any rate, but make a leader call everyone again no more often than this.
inline constexpr seconds call_again_pause{1};

/// A member holds an invitation for this long while it checks the caller. It is less than the
/// caller's `dial_timeout`, so that the caller learns the reason.
inline constexpr milliseconds check_of_leader{1500};

// The lease.

inline duration lease_retry(const config& own) {
  return std::min<duration>(longest_heartbeat_interval(own), seconds{1});
}

/// Leaves time for a second try before the round has to end.
inline duration lease_request_timeout(const config& own) {
  return own.heartbeat_timeout / 2;
}

// Reading the source. `chance`, from 0 to 1, spreads out members that know nothing of each other.

inline duration listing_retry(bool metered, std::uint32_t failures, double chance) {
  return scaled(grown(milliseconds{500}, 2, failures - 1, seconds{metered ? 30 : 1}), 0.5 + chance);
}

/// For a source that costs nothing to read, and for a first listing.
inline constexpr milliseconds free_poll{500};

/// A leader has shown another list, so one of the two is about to change.
inline constexpr milliseconds doubt_poll{200};

/// An unlisted caller may be a new member, but must not be able to spend the source's quota.
inline duration unknown_leader_poll(std::uint32_t tries) {
  return grown(seconds{1}, 2, tries, seconds{60});
}

/// Any number of members may be unlisted at once.
inline duration unlisted_poll(std::size_t members, double chance) {
  return scaled(shared_poll_interval(members), 0.25 + 1.5 * chance);
}

/// A leader alone polls, so it can be quick; slower once all are listed and only have to boot.
inline duration leader_poll(std::size_t members, bool lists_all) {
  return times(milliseconds{lists_all ? 2 : 1}, std::max<std::size_t>(members, 1000));
}

/// The job runs, and a spare is waiting or has been lost. The leader must learn that it is
/// outnumbered well within `longest_run_on`.
inline duration running_poll(const config& own) {
  return std::min<duration>(seconds{5}, own.heartbeat_timeout / 2);
}

/// Another job runs on these hosts, perhaps for days.
inline constexpr seconds shut_out_poll{15};

// Connections and threads.

/// For an unknown caller's first message, and for the other end to close.
inline constexpr seconds connection_patience{3};

/// Before a host's next address is tried; well within `dial_timeout`.
inline constexpr milliseconds next_address{700};

/// A lookup has no descriptor to wait on.
inline constexpr milliseconds lookup_poll{2};

/// A replacement may get a name with another address.
inline constexpr seconds name_lifetime{1};

/// After `accept` has failed for lack of descriptors.
inline constexpr milliseconds accept_retry{100};

/// Between tries to take a lower port. Each costs a system call for each port below.
inline duration move_down_pause(std::uint16_t offset, bool is_in_round) {
  return times(milliseconds{is_in_round ? 1000 : 200}, 1U + offset / 16U);
}

/// A member that has lost its round keeps its port for this long, while the next leader calls it.
inline constexpr seconds stay_on_port{1};

/// `poll` costs as much as there are sockets, so a leader of many lets events gather in between.
inline duration poll_pause(std::size_t sockets) {
  return sockets < 200 ? duration{} : times(microseconds{5}, sockets);
}

/// Without a farewell, the others only have to wait for the deadline. So it is tried briefly.
inline constexpr seconds farewell_patience{1};

/// How long a member that has accepted a list waits past its timeout to hear the outcome.
inline constexpr seconds last_word{2};

/// How long a collective that has failed here waits to hear that the leader has ended the round.
inline constexpr milliseconds answer_to_own_stop{250};

/// A user who waits is told again this often.
inline constexpr seconds progress_repeat{1};

/// A spare may wait for days, and should hardly wake.
inline constexpr seconds spares_progress_repeat{5};

/// Members time out at about the same time. Those that went this recently are not blamed.
inline constexpr seconds same_timeout{5};

}  // namespace roster::detail::protocol::timing
