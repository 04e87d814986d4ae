#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "world.hpp"

namespace simulation {

/// A meeting without faults, of many members that start within 5 s on a metered source.
class crowd {
 public:
  crowd(std::size_t size, std::uint64_t seed) : time_{seed}, world_{time_, usual_settings(size)} {
    world_.knows_own_address = world_.gathers = false;
    world_.counts_bytes = true;
    std::vector<std::string> addresses;
    for (std::size_t i = 0; i < size; ++i) {
      const std::string address =
          "10.0." + std::to_string(i / 250) + "." + std::to_string(i % 250 + 1);
      host& home = world_.net.hosts[address] = {address, true};
      addresses.push_back(address + ":8470");
      time_.after(milliseconds{time_.below(5000)}, [this, &home] { world_.start(home); });
    }
    world_.listings.publish(addresses, {});
    while (world_.starts < size && time_.step(seconds{60})) {
    }
  }

  world& state() { return world_; }

  process& leader() {
    const auto by_bytes = [](const process& a, const process& b) {
      return a.bytes_sent < b.bytes_sent;
    };
    return *std::max_element(world_.processes.begin(), world_.processes.end(), by_bytes);
  }

 private:
  static settings usual_settings(std::size_t size) {
    settings job;
    job.size = job.fewest = size;
    job.heartbeat_timeout = seconds{10};
    job.metered = true;
    return job;
  }

  timeline time_;
  world world_;
};

}  // namespace simulation
