#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "world.hpp"

namespace simulation {

/// A meeting without faults, of many members that start within 5 s.
class crowd {
 public:
  /// With a secret only leaders read a metered source, and the others are sent the whole list.
  static settings holding_no_listing(std::size_t size) {
    settings job = holding_the_listing(size);
    job.metered = job.has_secret = true;
    return job;
  }

  static settings holding_the_listing(std::size_t size) {
    settings job;
    job.size = job.fewest = size;
    job.heartbeat_timeout = seconds{10};
    job.max_restarts = 1;
    return job;
  }

  explicit crowd(const settings& job) : world_{time_, job} {
    world_.knows_own_address = false;
    world_.counts_bytes = true;
    std::vector<std::string> addresses;
    for (std::size_t i = 0; i < job.size; ++i) {
      const std::string address =
          "10.0." + std::to_string(i / 250) + "." + std::to_string(i % 250 + 1);
      host& home = world_.net.hosts[address] = {address, true};
      addresses.push_back(address + ":8470");
      time_.after(milliseconds{time_.below(5000)}, [this, &home] { world_.start(home); });
    }
    world_.listings.publish(addresses, {});
    await_starts(job.size);
  }

  world& state() { return world_; }

  /// Whether all have started this many times, and no promise is broken.
  bool has_started(std::size_t times) const {
    return world_.starts == times * world_.job.size && world_.checks.broken().empty();
  }

  process& leader() { return *world_.processes.front().leader; }

  /// Has a worker fail. Returns the bytes that all have sent until the next round has started.
  std::size_t restart() {
    while (time_.step(seconds{30})) {
    }
    const std::size_t before = bytes_sent();
    world_.end_workers(world_.processes.back(), job_end::failed);
    await_starts(2 * world_.job.size);
    return bytes_sent() - before;
  }

 private:
  void await_starts(std::size_t count) {
    while (world_.starts < count && time_.step(seconds{60})) {
    }
  }

  std::size_t bytes_sent() const {
    std::size_t sum = 0;
    for (const process& each : world_.processes) sum += each.bytes_sent;
    return sum;
  }

  timeline time_{1};
  world world_;
};

}  // namespace simulation
