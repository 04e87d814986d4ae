#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "world.hpp"

namespace simulation {

/// A task of the cluster or a spare, whoever has it now.
struct post {
  host* home = nullptr;
  std::uint16_t port = 2222;
  bool listed = false;
  process* holder = nullptr;
};

/// The machines of our job, and what the source says of them.
class fleet {
 public:
  explicit fleet(world& all) : world_{all} {
    const settings& job = world_.job;
    shares_hosts = job.joins ? world_.time.one_in(2) : !job.in_rounds && world_.time.one_in(4);
    const std::size_t on_each = !shares_hosts ? 1 : job.joins ? 2 + world_.time.below(5) : 2;
    for (std::size_t i = 0; i < job.size + job.spares; ++i) {
      const bool joins_last = i % on_each != 0;
      const bool is_added_later = i >= job.size && job.in_rounds && world_.time.one_in(2);
      posts.push_back({joins_last ? posts.back().home : &new_host(),
                       static_cast<std::uint16_t>(2222 + i % on_each),
                       !is_added_later && is_listed_at_once()});
    }
    world_.listings.publish(addresses(), {});
    if (job.joins && shares_hosts) world_.checks.tasks_share_hosts();
  }

  std::deque<post> posts;
  bool shares_hosts = false;

  host& new_host() {
    const std::string address = "10.0." + std::to_string(world_.time.below(200)) + "." +
                                std::to_string(world_.net.hosts.size() + 1);
    return world_.net.hosts[address] = {address};
  }

  post& any_post() { return posts[world_.time.below(posts.size())]; }

  std::vector<std::string> addresses() const {
    std::vector<std::string> listed;
    for (const post& each : posts) {
      if (each.listed) listed.push_back(each.home->address + ":" + std::to_string(each.port));
    }
    return listed;
  }

  void fill(post& vacant) {
    if (vacant.holder != nullptr && vacant.holder->is_alive()) return;
    vacant.holder = &world_.start(*vacant.home, owner::us, world_.time.one_in(20));
  }

  void add_spare() {
    post& added = posts.emplace_back(post{&new_host()});
    list(added);
    fill(added);
  }

  void fill_all() {
    for (post& each : posts) fill(each);
  }

  std::vector<const process*> holders() const {
    std::vector<const process*> all;
    for (const post& each : posts) all.push_back(each.holder);
    return all;
  }

  void list(post& unlisted) {
    if (!std::exchange(unlisted.listed, true)) publish();
  }

  /// Ends all that runs on a host, and gives its posts to a new one, perhaps at the same address.
  host& replace(host& old) {
    const bool without_a_word = world_.time.one_in(2);
    host& fresh = world_.time.one_in(2) ? old : new_host();
    old.up = old.up && !without_a_word;
    while (!old.listeners.empty()) world_.kill(*old.listeners.begin()->second);
    // Long enough for the last packets to leave.
    if (&fresh != &old) world_.time.after(seconds{1}, [&old] { old.up = false; });
    for (post& each : posts) {
      if (each.home != &old) continue;
      each.home = &fresh;
      each.listed = is_listed_at_once();
    }
    publish();
    return fresh;
  }

 private:
  // The majority is one of the listing. So it holds only if that is never short, or MIN is high.
  bool is_listed_at_once() {
    const settings& job = world_.job;
    return !(2 * job.fewest > job.size + job.spares || job.leased) || world_.time.one_in(2);
  }

  void publish() {
    world_.listings.publish(addresses(), world_.time.now());
    world_.checks.listing_changed();
  }

  world& world_;
};

}  // namespace simulation
