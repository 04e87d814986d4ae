#include <roster/ops/watch.hpp>

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/sequence.hpp"

BOOST_AUTO_TEST_SUITE(watching)

using namespace std::chrono_literals;
using roster::errc;
using roster::error;
using test::sequence;
using test::show;
using test::workers;
using lines = std::vector<std::string>;

std::string told(const std::vector<roster::member_change>& changes) {
  std::string text;
  for (const roster::member_change& each : changes)
    text += (text.empty() ? "" : "; ") + to_string(each);
  return text;
}

roster::resolution one_named(std::string_view host, const char* name) {
  auto found = workers(host);
  found.set_members({{{"worker", 0}, name}});
  return found;
}

BOOST_AUTO_TEST_CASE(changes_say_who_left_joined_or_moved) {
  BOOST_TEST(told(changes_between(workers("a,b,c"), workers("a,c,d"))) ==
             "left worker:1 b:1; moved worker:2 c:1 -> worker:1 c:1; joined worker:2 d:1");
  BOOST_TEST(told(changes_between(one_named("a", "vm"), one_named("b", "vm"))) ==
             "moved worker:0 a:1 -> worker:0 b:1 (vm)");
  BOOST_TEST(told(changes_between(one_named("a", "old"), one_named("a", "new"))) ==
             "left worker:0 a:1 (old); joined worker:0 a:1 (new)");
  BOOST_TEST(changes_between(workers("a"), one_named("a", "vm")).empty());
  BOOST_TEST(to_string(roster::member_change{}).empty());
}

BOOST_AUTO_TEST_CASE(survivors_keep_their_ranks_and_a_replacement_takes_the_vacant_one) {
  const auto shrunk = keep_ranks(workers("a,b,c"), workers("a,c"));
  BOOST_TEST(show(shrunk) == "worker(0=a:1 2=c:1)");
  auto fresh = workers("x,y,c,a");
  fresh.set_self({"worker", 0});
  BOOST_TEST(show(keep_ranks(*shrunk, fresh)) == "worker(0=a:1 1=x:1 2=c:1 3=y:1) @worker:1");
}

BOOST_AUTO_TEST_CASE(a_replacement_that_came_early_takes_the_gap_once_the_job_is_at_its_size) {
  const std::vector<roster::job_size> three{{"worker", 3}};
  const auto surged = keep_ranks(workers("a,b,c"), workers("x,a,b,c"), three);
  BOOST_TEST(show(surged) == "worker(0=a:1 1=b:1 2=c:1 3=x:1)");
  BOOST_TEST(show(keep_ranks(*surged, workers("x,a,c"), three)) == "worker(0=a:1 1=x:1 2=c:1)");
  BOOST_TEST(show(keep_ranks(*surged, workers("x,c"), three)) == "worker(2=c:1 3=x:1)");
}

BOOST_AUTO_TEST_CASE(a_newcomer_keeps_the_index_that_its_controller_gave_it) {
  const roster::resolution second{
      test::must(roster::cluster_spec::make({{"worker", {{1, "b:1"}}}}))};
  const auto early = keep_ranks({}, second);
  BOOST_TEST(show(early) == "worker(1=b:1)");
  BOOST_TEST(show(keep_ranks(*early, workers("a,b"))) == "worker(0=a:1 1=b:1)");
  BOOST_TEST(show(keep_ranks(workers("a,c"), second)) == "worker(1=b:1)");
  BOOST_TEST(show(keep_ranks(workers("a,b"), second, {{"worker", 1}})) == "worker(1=b:1)");
}

BOOST_AUTO_TEST_CASE(the_last_good_list_stands_through_errors) {
  roster::resolver resolver{sequence{error{errc::unavailable, "503"}, workers("a"), workers("a"),
                                     error{errc::invalid_input, "half a file"}, workers("a"),
                                     workers("a,b")}};
  lines seen;
  const auto ctx = roster::context{}.with_log(
      [&seen](roster::log_level, std::string_view line) { seen.emplace_back(line); });
  const auto on_change = [&seen](const roster::resolution& found, const auto& changes) {
    seen.push_back(told(changes));
    return found.spec().num_tasks() < 2;
  };
  BOOST_TEST(roster::watch(resolver, on_change, {1ms}, ctx).has_value());
  BOOST_TEST((seen == lines{"503; trying again", "the source is answering again",
                            "joined worker:0 a:1", "half a file; keeping the last good list",
                            "the source is answering again", "joined worker:1 b:1"}));
}

BOOST_AUTO_TEST_CASE(a_source_that_never_worked_fails_and_cancellation_ends_the_watch) {
  const roster::cancellation flag;
  const auto cancel = [&flag](const auto&, const auto&) {
    flag.cancel();
    return true;
  };
  const auto ctx = roster::context{}.with_cancellation(flag);
  roster::resolver broken{sequence{error{errc::not_found, "no group"}}};
  test::fails(roster::watch(broken, cancel, {1h}, ctx), errc::not_found);
  roster::resolver steady{sequence{workers("a")}};
  test::fails(roster::watch(steady, cancel, {1h}, ctx), errc::cancelled);
}

BOOST_AUTO_TEST_SUITE_END()
