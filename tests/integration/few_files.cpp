#include <fcntl.h>
#include <sys/resource.h>

#include <chrono>
#include <cstddef>
#include <utility>
#include <vector>

#include <roster/net/probe.hpp>
#include <roster/os/detail/descriptor.hpp>

#include "support/test.hpp"

BOOST_AUTO_TEST_SUITE(few_files)

using tcp = boost::asio::ip::tcp;

// A server on loopback, in a process that can be left with few descriptors.
struct crowded_process {
  crowded_process() {
    ::getrlimit(RLIMIT_NOFILE, &usual);
    const rlimit low{128, usual.rlim_max};
    ::setrlimit(RLIMIT_NOFILE, &low);
  }
  ~crowded_process() { ::setrlimit(RLIMIT_NOFILE, &usual); }

  void leave_free(std::size_t count) {
    while (roster::detail::descriptor one{::open("/dev/null", O_RDONLY | O_CLOEXEC)}) {
      taken.push_back(std::move(one));
    }
    taken.resize(taken.size() - count);
  }

  std::size_t accepted_of_forty(const char* host) const {
    const std::vector<roster::address> servers(40, {host, server.local_endpoint().port()});
    std::size_t accepted = 0;
    for (const auto& each : test::must(roster::net::probe(servers, std::chrono::minutes{1}))) {
      if (each.outcome == roster::net::probe_outcome::connected) ++accepted;
    }
    return accepted;
  }

  rlimit usual{};
  std::vector<roster::detail::descriptor> taken;
  boost::asio::io_context io;
  tcp::acceptor server{io, {boost::asio::ip::address_v4::loopback(), 0}};
};

BOOST_FIXTURE_TEST_CASE(a_probe_makes_do_with_the_descriptors_that_are_left, crowded_process) {
  leave_free(8);
  BOOST_TEST(accepted_of_forty("127.0.0.1") == 40U);
  BOOST_TEST(accepted_of_forty("localhost") == 40U);
}

BOOST_AUTO_TEST_SUITE_END()
