#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "fleet.hpp"

namespace simulation {

/// The faults of one schedule.
class storm {
 public:
  storm(world& all, fleet& ours) : world_{all}, fleet_{ours} {}

  void begin(duration length) {
    world_.net.longest_delay = time_.up_to(milliseconds{400});
    world_.net.loses_packets = time_.one_in(3);
    world_.longest_lag = time_.up_to(seconds{8});
    world_.listing_time = time_.up_to(seconds{1});
    if (time_.one_in(2)) world_.longest_lease_delay = job_.heartbeat_timeout / 2;
    world_.engines_fail = time_.one_in(4);
    if (world_.engines_fail || world_.longest_lag + world_.listing_time > seconds{1})
      world_.checks.source_is_unsound();
    world_.knows_own_address = !time_.one_in(4);
    if (job_.has(hazard::batches)) world_.longest_batch = time_.up_to(milliseconds{600});
    if (job_.has(hazard::narrow_links)) world_.net.bytes_a_second = 20'000 + time_.below(80'000);
    world_.counts_bytes = job_.has(hazard::narrow_links);
    for (post& each : fleet_.posts) come_soon(each, each.listed ? seconds{3} : length);
    if (job_.has(hazard::other_command)) start_other_command();
    if (job_.has(hazard::stranger)) start_stranger();
    for (std::size_t faults = time_.below(8); faults > 0; --faults) {
      time_.after(time_.evenly_up_to(length), [this] { strike(); });
    }
    // Faults at random times would rarely fall between a proposal and its commit.
    world_.at_delicate_moment = [this](process& concerned) {
      if (is_over_ || !time_.one_in(4 * fleet_.posts.size())) return;
      if (!job_.has(hazard::stalls) || time_.one_in(2))
        return time_.after({}, [this] { strike(); });
      // About as long as the protocol's own waits, so that they end in the same batch as the news.
      world_.loop.stall(concerned, job_.heartbeat_timeout * 2 / 5 +
                                       time_.evenly_up_to(2 * job_.heartbeat_timeout));
    };
  }

  /// Leaves only the faults that the job has to live with.
  void end() {
    is_over_ = true;
    if (world_.log) world_.log("the storm ends");
    world_.net.filter.heal();
    world_.net.longest_delay = milliseconds{5};
    world_.net.loses_packets = false;
    world_.longest_lag = {};
    world_.longest_batch = std::min<duration>(world_.longest_batch, milliseconds{5});
    world_.longest_lease_delay = {};
    world_.listing_time = std::min<duration>(world_.listing_time, milliseconds{100});
    world_.engines_fail = false;
    for (process& each : world_.processes) {
      world_.loop.resume(each);
      if (each.whose == owner::other_command) world_.kill(each);
      if (each.whose == owner::stranger && !time_.one_in(4)) world_.kill(each);
    }
    for (post& each : fleet_.posts) fleet_.list(each);
    add_lasting_fault();
  }

  /// Whether two of our hosts will never reach each other.
  bool has_left_a_bad_link() const { return has_bad_link_; }

  bool has_left_nothing() const { return !has_bad_link_ && !has_lease_outage_; }

  /// Cuts a host off from all others.
  void cut_off(const process& victim, duration length) {
    world_.trace(victim, "is cut off for " + in_seconds(length) + " s");
    world_.net.filter.add_both_ways(victim.home, nullptr, any_effect(), time_.now() + length);
  }

  /// The same, but it still reaches the lease's engine.
  void cut_off_from_peers(const process& victim, duration length) {
    world_.net.filter.add_both_ways(victim.home, &world_.lease_host, passage::open,
                                    time_.now() + length);
    cut_off(victim, length);
  }

  void finish_all() {
    for (process& each : world_.processes) {
      if (each.whose != owner::us) continue;
      time_.after(time_.up_to(seconds{1}), [this, &each, then = each.running] {
        if (each.running == then) world_.end_workers(each, job_end::succeeded);
      });
    }
  }

 private:
  // Half are long enough for the others to go on without the victim.
  duration any_length() {
    return time_.one_in(2) ? time_.up_to(seconds{4}) : time_.evenly_up_to(seconds{20});
  }

  passage any_effect() {
    return job_.has(hazard::rejections) && !time_.one_in(4) ? passage::rejected : passage::dropped;
  }

  void come_soon(post& vacant, duration within) {
    time_.after(time_.up_to(within), [this, &vacant] {
      if (!is_over_) fleet_.fill(vacant);
    });
    time_.after(time_.up_to(within), [this, &vacant] { fleet_.list(vacant); });
  }

  void start_other_command() {
    for (const post& each : fleet_.posts) {
      if (time_.one_in(3)) continue;
      time_.after(time_.up_to(seconds{2}), [this, &each] {
        if (!is_over_) world_.start(*each.home, owner::other_command);
      });
    }
  }

  // Its own source lists it in the place of one of our hosts.
  void start_stranger() {
    host& home = fleet_.new_host();
    std::vector<std::string> addresses = fleet_.addresses();
    if (!addresses.empty()) addresses.pop_back();
    addresses.push_back(home.address + ":2222");
    world_.strangers_listings.publish(addresses, {});
    world_.start(home, owner::stranger, true);
  }

  void strike() {
    post& target = fleet_.any_post();
    if (is_over_ || target.holder == nullptr) return;
    process& victim = *target.holder;
    switch (time_.below(13)) {
      case 0:
        world_.kill(victim);
        return come_soon(target, seconds{4});
      case 1:
        world_.ask_to_leave(victim);
        return come_soon(target, seconds{4});
      case 2:
      case 3:
        return replace_host(*target.home);
      case 4:
        return partition();
      case 5:
        cut_off(victim, any_length());
        if (job_.joins && job_.has(hazard::rejections)) world_.net.reset_far_ends(victim);
        return;
      case 6:
        world_.trace(victim, "loses a connection");
        return world_.net.reset_one_link(victim);
      case 7:
        if (job_.in_rounds && time_.one_in(3)) finish_in_the_storm();
        return;
      case 8:
        if (job_.in_rounds) world_.end_workers(victim, job_end::failed);
        return;
      case 9:
      case 10:
        if (job_.has(hazard::stalls)) world_.loop.stall(victim, any_length());
        return;
      default:
        if (job_.has(hazard::bad_links)) break_link(victim, time_.now() + any_length());
    }
  }

  void finish_in_the_storm() {
    finish_all();
    time_.after(time_.up_to(seconds{1}), [this] { strike(); });
  }

  void replace_host(host& old) {
    const host& fresh = fleet_.replace(old);
    for (post& each : fleet_.posts) {
      if (each.home == &fresh) come_soon(each, seconds{4});
    }
  }

  // The lease's engine is on the near side.
  void partition() {
    const duration length = any_length();
    const passage effect = any_effect();
    std::vector<const host*> near{&world_.lease_host};
    std::vector<const host*> far;
    for (const auto& [address, each] : world_.net.hosts) {
      (time_.one_in(2) ? near : far).push_back(&each);
    }
    for (const host* one : far) {
      world_.trace(*one, "is on the far side for " + in_seconds(length) + " s");
      for (const host* other : near) {
        world_.net.filter.add_both_ways(one, other, effect, time_.now() + length);
      }
    }
  }

  // To one host or from all, in one direction or in both, and for all packets or only for calls.
  void break_link(const process& victim, duration until) {
    const host* other = time_.one_in(4) ? nullptr : fleet_.any_post().home;
    break_link(other, *victim.home, until);
  }

  void break_link(const host* from, const host& to, duration until) {
    const firewall::rule rule{from, &to, any_effect(), until, time_.one_in(3)};
    const bool both_ways = time_.one_in(2);
    world_.trace(to, std::string{rule.effect == passage::rejected ? "rejects " : "drops "} +
                         (rule.spares_open_connections ? "calls " : "packets ") +
                         (both_ways ? "to and from " : "from ") + (from ? from->address : "all"));
    world_.net.filter.add(rule);
    if (both_ways)
      world_.net.filter.add({&to, from, rule.effect, until, rule.spares_open_connections});
  }

  // Some third host can still reach everybody.
  void add_lasting_fault() {
    const auto& posts = fleet_.posts;
    const host& one = *fleet_.any_post().home;
    const host& other = *fleet_.any_post().home;
    const auto is_third = [&](const post& each) {
      return each.home != &one && each.home != &other;
    };
    if (!std::any_of(posts.begin(), posts.end(), is_third)) return;
    if (job_.has(hazard::lasting_lease_outage) && job_.leased) {
      world_.trace(one, "cannot reach the lease's engine");
      world_.net.filter.add({&one, &world_.lease_host});
      has_lease_outage_ = true;
    } else if (job_.has(hazard::lasting_bad_link) && &one != &other) {
      break_link(&other, one, duration::max());
      has_bad_link_ = true;
    }
  }

  world& world_;
  fleet& fleet_;
  timeline& time_ = world_.time;
  const settings& job_ = world_.job;
  bool is_over_ = false;
  bool has_bad_link_ = false;
  bool has_lease_outage_ = false;
};

}  // namespace simulation
