// Adds up numbers with Gloo's all-reduce, and goes on when members go and come. Its state is only
// in memory. Start it once for each line of a file of hosts:
//
//   all_reduce HOSTS-FILE MIN MAX STEPS [HEARTBEAT-TIMEOUT-SECONDS]
#include <poll.h>

#include <chrono>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <future>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>

#include <gloo/allreduce.h>
#include <gloo/math.h>
#include <gloo/rendezvous/context.h>
#include <gloo/transport/tcp/device.h>

#include <roster/address.hpp>
#include <roster/compiled/meeting.hpp>

#include "meeting_store.hpp"

namespace {

constexpr std::uint64_t numbers_in_a_step = 1000;

struct state {
  std::uint64_t steps = 0;
  std::uint64_t sum = 0;
};

// A newcomer has nothing, and a survivor may have missed the last step. So all take the latest.
state latest_state(roster::meeting& peers, state own) {
  const auto all =
      must(peers.all_gather(std::to_string(own.steps) + " " + std::to_string(own.sum)));
  for (const std::string& each : all) {
    const state theirs{std::stoull(each), std::stoull(each.substr(each.find(' ')))};
    if (theirs.steps > own.steps) own = theirs;
  }
  return own;
}

std::shared_ptr<gloo::Context> connect_gloo(roster::meeting& peers, std::chrono::seconds timeout) {
  const roster::resolution& cluster = peers.cluster();
  gloo::transport::tcp::attr where;
  const roster::task_id self = cluster.self().value();
  where.hostname =
      must(roster::parse_address(must(cluster.spec().task_address(self.job, self.index)))).host;
  auto device = gloo::transport::tcp::CreateDevice(where);
  auto world =
      std::make_shared<gloo::rendezvous::Context>(must(cluster.rank()), must(cluster.world_size()));
  // Nothing can interrupt Gloo, so this is how long it may wait for a member that is silent.
  world->setTimeout(timeout);
  meeting_store store{peers};
  world->connectFullMesh(store, device);
  return world;
}

// Each rank adds up its share of this step's numbers, so a wrong rank would give a wrong sum.
void take_step(const std::shared_ptr<gloo::Context>& world, state& own) {
  std::uint64_t sum = 0;
  for (auto i = static_cast<std::uint64_t>(world->rank); i < numbers_in_a_step;
       i += static_cast<std::uint64_t>(world->size)) {
    sum += own.steps * numbers_in_a_step + i;
  }
  gloo::AllreduceOptions reduction{world};
  reduction.setOutput(&sum, 1);
  reduction.setReduceFunction([](void* out, const void* a, const void* b, std::size_t count) {
    gloo::sum<std::uint64_t>(out, a, b, count);
  });
  gloo::allreduce(reduction);
  own = {own.steps + 1, own.sum + sum};
}

void announce(const roster::meeting& peers, const gloo::Context& world, const state& own) {
  std::string lost;
  for (const std::int32_t rank : peers.lost_ranks()) lost += " " + std::to_string(rank);
  std::printf("round %s: rank %d of %d has done step %s; lost:%s\n",
              std::to_string(peers.round()).c_str(), world.rank, world.size,
              std::to_string(own.steps).c_str(), lost.empty() ? " none" : lost.c_str());
  std::fflush(stdout);
}

// It throws if the round ends first, as Gloo does.
void work(roster::meeting& peers, const std::shared_ptr<gloo::Context>& world, state& own,
          std::uint64_t steps) {
  for (bool is_first = true; own.steps < steps; is_first = false) {
    if (const auto why = peers.why_ended()) throw std::runtime_error{why->message()};
    take_step(world, own);
    if (is_first) announce(peers, *world, own);
    // This stands for the rest of a step's work, in an event loop.
    pollfd ended{peers.ended_descriptor(), POLLIN, 0};
    ::poll(&ended, 1, 10);
  }
}

void run(int argc, char** argv) {
  if (argc < 5) throw std::invalid_argument{"give HOSTS-FILE MIN MAX STEPS"};
  const std::uint64_t steps = std::stoull(argv[4]);
  const std::chrono::seconds timeout{argc > 5 ? std::stoi(argv[5]) : 10};
  roster::meet_options options;
  options.quorums = {roster::quorum::between(std::stoul(argv[2]), std::stoul(argv[3]))};
  options.heartbeat_timeout = timeout;

  roster::resolver resolver{roster::compiled::hosts_file(argv[1])};
  auto group = must(roster::compiled::join(resolver, options));
  state own;
  std::future<void> closing;
  while (!group.has_finished()) {
    auto next = group.next_round();
    if (!next && group.has_finished()) break;
    roster::meeting peers = must(std::move(next));
    std::shared_ptr<gloo::Context> world;
    try {
      own = latest_state(peers, own);
      world = connect_gloo(peers, timeout);
      work(peers, world, own, steps);
      must(group.finish());
    } catch (const std::exception& failure) {
      std::fprintf(stderr, "round %s has ended: %s\n", std::to_string(peers.round()).c_str(),
                   failure.what());
    }
    // Gloo takes 10 ms to close each connection, and the next round need not wait for that.
    closing = std::async(std::launch::async, [last = std::move(world)]() mutable { last.reset(); });
  }
  if (own.steps == steps) std::printf("the sum is %s\n", std::to_string(own.sum).c_str());
}

}  // namespace

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);  // Gloo writes to the sockets of members that have gone.
  try {
    run(argc, argv);
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return 1;
  }
}
