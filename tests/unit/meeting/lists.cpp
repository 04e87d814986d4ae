#include <string>
#include <vector>

#include <roster/detail/metered.hpp>
#include <roster/meeting/detail/agreed_cluster.hpp>
#include <roster/meeting/detail/consent.hpp>
#include <roster/meeting/detail/seating.hpp>
#include <roster/source/any_policy.hpp>
#include <roster/source/cached.hpp>
#include <roster/source/first_of.hpp>
#include <roster/source/merge.hpp>
#include <roster/source/static_list.hpp>

#include "support/test.hpp"

namespace {

namespace protocol = roster::detail::protocol;

// Each letter is a member, which sits at the host of that name. A capital is its replacement.
std::vector<protocol::seat> seats_for(const std::string& letters) {
  std::vector<protocol::seat> seats;
  for (const char each : letters) {
    const std::string host(1, roster::detail::to_lower(each));
    seats.push_back({{"worker", 0, host + ":1"}, static_cast<protocol::incarnation>(each)});
  }
  return seats;
}

std::string reseated(const std::string& before, const std::string& now) {
  const auto old = seats_for(before);
  std::vector<const protocol::seat*> pointers;
  pointers.reserve(old.size());
  for (const protocol::seat& each : old) pointers.push_back(&each);
  std::string letters;
  for (const auto& each : protocol::keep_seats(pointers, seats_for(now))) {
    letters += static_cast<char>(each.holder);
  }
  return letters;
}

roster::resolution listed(std::initializer_list<roster::job> jobs) {
  return test::must(roster::static_list{jobs}.resolve({}));
}

protocol::proposal everybody_of(const protocol::agenda& listing) {
  protocol::proposal list{1, 1, listing.facts, {}};
  for (const protocol::place& each : listing.places) {
    const auto processes = static_cast<std::uint16_t>(each.more_ports.size() + 1);
    list.seats.push_back({each, list.seats.size() + 1, 0, processes});
  }
  return list;
}

struct remote_list {
  roster::result<roster::resolution> resolve(const roster::context&) const {
    roster::resolution found = listed({{"worker", {"oak:1"}}});
    found.set_open_ended(true);
    return found;
  }
  bool metered() const { return true; }
};

}  // namespace

BOOST_AUTO_TEST_SUITE(agreed_lists)

BOOST_AUTO_TEST_CASE(survivors_keep_their_seats) {
  BOOST_TEST(reseated("abcd", "bcdz") == "zbcd");
  BOOST_TEST(reseated("dbca", "abcd") == "dbca");
  BOOST_TEST(reseated("abcd", "abcdef") == "abcdef");
  BOOST_TEST(reseated("cbad", "AbCd") == "CbAd");
}

BOOST_AUTO_TEST_CASE(a_job_that_shrinks_moves_only_its_highest_ranks) {
  BOOST_TEST(reseated("abcde", "bcde") == "ebcd");
  BOOST_TEST(reseated("abcde", "bcd") == "dbc");
  BOOST_TEST(reseated("abcde", "abc") == "abc");
  BOOST_TEST(reseated("abcde", "ce") == "ec");
}

BOOST_AUTO_TEST_CASE(a_list_travels_whole) {
  roster::resolution found = listed({{"ps", {"elm:3"}},
                                     {"chief", {"[fd00::1]:1"}},
                                     roster::job{"spare"},
                                     {"worker", {"oak:1", "oak:7"}}});
  found.set_members({{{"ps", 0}, "elm-vm", "zone-a", {"spine", "leaf"}}});
  found.set_rpc_layer("grpc");
  found.set_coordinator_port(8482);
  found.set_slice({4, 12, "fir:9"});
  const auto listing = test::must(protocol::agenda_of(found, {}, {}));
  found.set_self({"worker", 0});
  BOOST_TEST((test::must(protocol::cluster_of(everybody_of(listing), 2)) == found));
}

BOOST_AUTO_TEST_CASE(in_rounds_a_member_is_a_host) {
  protocol::rules own;
  own.in_rounds = true;
  const auto found = listed({{"worker", {"oak:1", "fir:1", "OAK:7"}}, {"ps", {"oak:9"}}});
  const auto listing = test::must(protocol::agenda_of(found, {}, own));
  BOOST_TEST(listing.facts.members == 2U);
  protocol::proposal list = everybody_of(listing);
  list.seats[0].processes = 3;
  BOOST_TEST(test::show(protocol::cluster_of(list, 2)) ==
             "ps(0=oak:9) worker(0=oak:1 1=oak:7 2=oak:8 3=fir:1) @worker:3");
}

BOOST_AUTO_TEST_CASE(a_member_accepts_only_what_follows_from_its_own_listing) {
  protocol::rules own;
  own.quorums = {roster::quorum::between(1, 3)};
  const auto listing =
      test::must(protocol::agenda_of(listed({{"worker", {"a:1", "b:1", "c:1"}}}), {}, own));
  const auto follows_after = [&](auto change) {
    protocol::proposal list = everybody_of(listing);
    change(list.seats);
    return protocol::follows_from(list, listing, own);
  };
  BOOST_TEST(follows_after([](auto&) {}));
  BOOST_TEST(follows_after([](auto& seats) { seats.erase(seats.begin()); }));
  BOOST_TEST(!follows_after([](auto& seats) { seats.resize(1); }), "no majority");
  BOOST_TEST(!follows_after([](auto& seats) { std::swap(seats[0], seats[1]); }));
  BOOST_TEST(!follows_after([](auto& seats) { seats[0].listed.address = "stranger:1"; }));
}

BOOST_AUTO_TEST_CASE(a_listing_that_could_never_meet_is_refused) {
  const auto agenda_for = [](const roster::resolution& found) {
    return protocol::agenda_of(found, {}, {});
  };
  using roster::errc;
  test::fails(agenda_for(listed({{"worker", {"a:1", "a:1"}}})), errc::invalid_input,
              {"a:1 is listed twice"});
  test::fails(agenda_for(listed({{"worker", {"a:1", "localhost:1"}}})), errc::invalid_input,
              {"loopback"});
  test::fails(agenda_for(test::must(remote_list{}.resolve({}))), errc::invalid_input,
              {"how many", "quorum::exactly"});
  roster::job crowded{"worker"};
  for (int port = 1; port <= 257; ++port) crowded.add("a:" + std::to_string(port));
  test::fails(agenda_for(listed({crowded})), errc::limit_exceeded, {"over 256"});
}

BOOST_AUTO_TEST_CASE(combinators_pass_on_what_a_meeting_asks_of_a_source) {
  const roster::static_list free{{"ps", {"elm:1"}}};
  BOOST_TEST(!roster::detail::is_metered(roster::any_policy{roster::merge{free, free}}));
  BOOST_TEST(roster::detail::is_metered(roster::any_policy{roster::merge{free, remote_list{}}}));
  BOOST_TEST(roster::detail::is_metered(roster::first_of{free, std::vector{remote_list{}}}));
  BOOST_TEST(roster::detail::is_metered(roster::cached{remote_list{}, std::chrono::seconds{1}}));
  BOOST_TEST(test::must(roster::merge{free, remote_list{}}.resolve({})).open_ended());
}

BOOST_AUTO_TEST_SUITE_END()
