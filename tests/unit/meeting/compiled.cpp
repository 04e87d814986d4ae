#include <chrono>

#include <roster/compiled/meeting_src.hpp>

#include "support/scratch.hpp"
#include "support/test.hpp"

BOOST_AUTO_TEST_SUITE(compiled_meeting)

BOOST_AUTO_TEST_CASE(meet_and_join_read_a_file_of_hosts) {
  const test::scratch folder;
  const roster::resolver hosts{
      roster::compiled::hosts_file(folder.write("hosts", "127.0.0.1:3001\n"))};
  const roster::context ctx = test::with_env().with_timeout(std::chrono::seconds{60});
  roster::meet_options options;
  options.port = 0;

  auto peers = test::must(roster::compiled::meet(hosts, options, ctx));
  BOOST_TEST(test::show(peers.cluster()) == "worker(0=127.0.0.1:3001) @worker:0");

  auto group = test::must(roster::compiled::join(hosts, options, ctx));
  BOOST_TEST(test::must(group.next_round()).round() == 1U);
  BOOST_TEST(test::must(group.next_round()).round() == 2U);
  BOOST_TEST(group.finish().has_value());
}

BOOST_AUTO_TEST_SUITE_END()
