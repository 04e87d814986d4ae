// Usage: gather MEMBERS
//
// Forks that many processes, each with a loopback address of its own. Prints the seconds that they
// take to meet, and then those to gather 128 bytes from each.

#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <string>

#include <roster/meeting/meet.hpp>
#include <roster/source/static_list.hpp>

namespace {

/// Holds the children back until the parent opens it, and tells the parent when all are through.
class gate {
 public:
  gate() {
    if (::pipe(hold_) != 0 || ::pipe(done_) != 0) std::abort();
  }

  void enter_child() { ::close(hold_[1]); }
  void wait() { drain(hold_[0]); }
  void pass() { ::close(done_[1]); }

  /// The seconds until every child has passed, or has ended.
  double open() {
    const auto start = std::chrono::steady_clock::now();
    ::close(hold_[1]);
    ::close(done_[1]);
    drain(done_[0]);
    return std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
  }

 private:
  static void drain(int end) {
    for (char byte = 0; ::read(end, &byte, 1) > 0;) {
    }
  }

  int hold_[2] = {};
  int done_[2] = {};
};

struct gates {
  gate start, meet, gather, check;
};

std::string address_of(std::size_t rank) {
  return "127.1." + std::to_string(rank / 250) + "." + std::to_string(rank % 250 + 1);
}

std::string part_of(std::size_t rank) {
  std::string part = std::to_string(rank);
  part.resize(128, '.');
  return part;
}

roster::result<bool> take_part(const roster::static_list& hosts, std::size_t rank, gates& at) {
  for (gate* each : {&at.start, &at.meet, &at.gather, &at.check}) each->enter_child();
  roster::meet_options options;
  options.listen_address = address_of(rank);
  at.start.pass();

  at.meet.wait();
  auto peers = roster::meet(roster::resolver{hosts}, options);
  if (!peers) return peers.error();
  at.meet.pass();

  at.gather.wait();
  const auto parts = peers->all_gather(part_of(rank));
  if (!parts) return parts.error();
  at.gather.pass();

  at.check.wait();
  for (std::size_t i = 0; i < parts->size(); ++i) {
    if ((*parts)[i] != part_of(i)) return false;
  }
  return true;
}

}  // namespace

int main(int argc, char** argv) {
  const std::size_t members = argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 1000;
  roster::job workers{"worker"};
  for (std::size_t i = 0; i < members; ++i) workers.add(address_of(i));
  const roster::static_list hosts{workers};

  gates at;
  for (std::size_t rank = 0; rank < members; ++rank) {
    const pid_t child = ::fork();
    if (child < 0) std::abort();
    if (child > 0) continue;
    const auto right = take_part(hosts, rank, at);
    if (!right) std::fprintf(stderr, "%s\n", right.error().message().c_str());
    return right && *right ? 0 : 1;
  }
  at.start.open();
  const double to_meet = at.meet.open();
  const double to_gather = at.gather.open();
  at.check.open();

  bool all_right = true;
  for (int status = 0; ::wait(&status) > 0;) all_right = all_right && status == 0;
  std::printf("%f %f\n", to_meet, to_gather);
  return all_right ? 0 : 1;
}
