// Each process of a job learns its rank, and gets an id that rank 0 has made, as NCCL needs one.
// Start it once for each line of a file of hosts: share_id hosts.txt

#include <cstdio>
#include <random>
#include <string>

#include <roster/format/hosts.hpp>
#include <roster/meeting/meet.hpp>
#include <roster/source/file.hpp>

namespace {

roster::result<void> share_id(const char* hosts_file) {
  roster::resolver resolver{roster::file<roster::format::hosts>{hosts_file}};
  auto peers = roster::meet(resolver);
  if (!peers) return peers.error();
  const auto rank = peers->cluster().rank();
  if (!rank) return rank.error();

  // With NCCL, these would be the bytes that ncclGetUniqueId fills in.
  const std::string made = *rank == 0 ? std::to_string(std::random_device{}()) : "";
  const auto id = peers->broadcast(made);
  if (!id) return id.error();
  std::printf("rank %d of %d has the id %s\n", *rank, *peers->cluster().world_size(), id->c_str());
  return {};
}

}  // namespace

int main(int argc, char** argv) {
  const auto done = share_id(argc > 1 ? argv[1] : "hosts.txt");
  if (!done) std::fprintf(stderr, "%s\n", done.error().message().c_str());
  return done ? 0 : 1;
}
