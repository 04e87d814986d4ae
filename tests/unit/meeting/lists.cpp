#include <string>
#include <vector>

#include <roster/detail/metered.hpp>
#include <roster/meeting/detail/agreed_cluster.hpp>
#include <roster/meeting/detail/make_listing_view.hpp>
#include <roster/meeting/detail/state/rank_assignment.hpp>
#include <roster/source/any_policy.hpp>
#include <roster/source/cached.hpp>
#include <roster/source/first_of.hpp>
#include <roster/source/merge.hpp>
#include <roster/source/static_list.hpp>

#include "support/test.hpp"

namespace {

namespace protocol = roster::detail::protocol;

// Each letter is a member, which has the host of that name. A capital is its replacement.
std::string reranked(const std::string& before, const std::string& now) {
  const std::string old_hosts = roster::detail::to_lower(before);
  const std::string hosts = roster::detail::to_lower(now);
  std::vector<std::string_view> addresses;
  addresses.reserve(before.size());
  for (const char& each : old_hosts) addresses.emplace_back(&each, 1);
  std::vector<protocol::candidate> chosen;
  for (std::size_t i = 0; i < now.size(); ++i) {
    chosen.push_back({i, {&hosts[i], 1}});
    if (before.find(now[i]) != std::string::npos) chosen.back().earlier = before.find(now[i]);
  }
  std::string letters;
  for (const auto& each : protocol::keep_ranks(addresses, chosen)) letters += now[each.listed_at];
  return letters;
}

roster::resolution listed(std::initializer_list<roster::job> jobs) {
  return test::must(roster::static_list{jobs}.resolve({}));
}

// The proposal of all who are listed, after `change(entries)`.
template <class Change>
protocol::proposal proposal_of(const protocol::listing_view& listing, Change change) {
  std::vector<protocol::entry> entries = listing.entries->items;
  change(entries);
  const std::size_t size = entries.size();
  return {{1, 1}, listing.facts, protocol::share_entries(std::move(entries)), size, size};
}

protocol::config of_tasks() {
  protocol::config own;
  own.single_round = true;
  return own;
}

protocol::config of_hosts() {
  protocol::config own;
  own.by_host = true;
  return own;
}

std::string tasks_with(const roster::resolution& found, std::uint16_t on_first_worker) {
  const auto listing = test::must(protocol::make_listing_view(found, {}, of_hosts()));
  const auto list =
      proposal_of(listing, [&](auto& entries) { entries[0].tasks = on_first_worker; });
  return test::show(protocol::cluster_of(list, {}));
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

BOOST_AUTO_TEST_CASE(survivors_keep_their_ranks) {
  BOOST_TEST(reranked("abcd", "bcdz") == "zbcd");
  BOOST_TEST(reranked("dbca", "abcd") == "dbca");
  BOOST_TEST(reranked("abcd", "abcdef") == "abcdef");
  BOOST_TEST(reranked("cbad", "AbCd") == "CbAd");
}

BOOST_AUTO_TEST_CASE(a_job_that_shrinks_moves_only_its_highest_ranks) {
  BOOST_TEST(reranked("abcde", "bcde") == "ebcd");
  BOOST_TEST(reranked("abcde", "bcd") == "dbc");
  BOOST_TEST(reranked("abcde", "abc") == "abc");
  BOOST_TEST(reranked("abcde", "ce") == "ec");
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
  const auto listing = test::must(protocol::make_listing_view(found, {}, of_tasks()));
  found.set_self({"worker", 0});
  BOOST_TEST((test::must(protocol::cluster_of(proposal_of(listing, [](auto&) {}), {1})) == found));
}

BOOST_AUTO_TEST_CASE(an_agent_stands_for_its_whole_host) {
  const auto found = listed({{"worker", {"oak:1", "fir:1", "OAK:7"}}, {"ps", {"oak:9"}}});
  BOOST_TEST(test::must(protocol::make_listing_view(found, {}, of_hosts())).facts.members == 2U);
  BOOST_TEST(tasks_with(found, 3) == "ps(0=oak:9) worker(0=oak:1 1=oak:7 2=oak:8 3=fir:1)");
}

BOOST_AUTO_TEST_CASE(no_two_tasks_of_a_host_get_one_port) {
  BOOST_TEST(tasks_with(listed({{"worker", {"oak:1", "oak:1"}}}), 0) == "worker(0=oak:1 1=oak:2)");
  BOOST_TEST(tasks_with(listed({{"worker", {"oak:1"}}, {"ps", {"oak:2"}}}), 3) ==
             "ps(0=oak:2) worker(0=oak:1 1=oak:3 2=oak:4)");
}

BOOST_AUTO_TEST_CASE(a_patch_gives_the_same_list_from_whatever_the_reader_holds) {
  const auto view = [](std::initializer_list<roster::job> jobs) {
    return test::must(protocol::make_listing_view(listed(jobs), {}, of_hosts()));
  };
  const auto before = view({{"worker", {"a:1", "b:1", "c:1", "d:1"}}}).entries;
  const auto list = proposal_of(view({{"worker", {"d:1", "z:1", "a:1", "b:1"}}}),
                                [](auto& entries) { entries[3].tasks = 8; });
  for (const auto& base : {protocol::shared_entries{}, before, list.entries}) {
    const auto read =
        protocol::apply_patch(protocol::make_patch(list, base), {before, list.entries});
    BOOST_REQUIRE(read != nullptr);
    BOOST_TEST(protocol::share_entries(read->entries->items)->digest == list.entries->digest);
  }
  BOOST_TEST(protocol::make_patch(list, before)->added->items.size() == 1U);
  BOOST_TEST(protocol::apply_patch(protocol::make_patch(list, before)) == nullptr);
}

BOOST_AUTO_TEST_CASE(a_member_accepts_only_what_follows_from_its_own_listing) {
  protocol::config own;
  own.quorums = {roster::quorum::between(1, 3)};
  const auto listing =
      test::must(protocol::make_listing_view(listed({{"worker", {"a:1", "b:1", "c:1"}}}), {}, own));
  const auto follows_after = [&](auto change) {
    return protocol::follows_from(proposal_of(listing, change), listing, own);
  };
  BOOST_TEST(follows_after([](auto&) {}));
  BOOST_TEST(follows_after([](auto& entries) { entries.erase(entries.begin()); }));
  BOOST_TEST(!follows_after([](auto& entries) { entries.resize(1); }), "no majority");
  BOOST_TEST(!follows_after([](auto& entries) { std::swap(entries[0], entries[1]); }));
  BOOST_TEST(!follows_after([](auto& entries) { entries[0].address = "stranger:1"; }));
}

BOOST_AUTO_TEST_CASE(a_listing_that_could_never_meet_is_refused) {
  const auto view_for = [](const roster::resolution& found) {
    return protocol::make_listing_view(found, {}, of_tasks());
  };
  using roster::errc;
  test::fails(view_for(listed({{"worker", {"a:1", "a:1"}}})), errc::invalid_input,
              {"a:1 is listed twice"});
  test::fails(view_for(listed({{"worker", {"a:1", "localhost:1"}}})), errc::invalid_input,
              {"loopback"});
  test::fails(view_for(test::must(remote_list{}.resolve({}))), errc::invalid_input,
              {"how many", "quorum::exactly"});
  roster::job crowded{"worker"};
  for (int port = 1; port <= 257; ++port) crowded.add("a:" + std::to_string(port));
  test::fails(view_for(listed({crowded})), errc::limit_exceeded, {"over 256"});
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
