#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <roster/meeting/detail/channel.hpp>
#include <roster/meeting/hmac_signer.hpp>

#include "support/test.hpp"

namespace {

namespace protocol = roster::detail::protocol;
using protocol::absence;
using protocol::channel;

std::string written_by(channel& end) {
  std::string bytes;
  while (!end.unsent().empty()) {
    bytes += end.unsent();
    end.mark_written(end.unsent().size());
  }
  return bytes;
}

// The rounds of the commits that `bytes` hold.
template <class End>
std::vector<std::uint64_t> read_by(End&& end, const std::string& bytes) {
  std::vector<std::uint64_t> rounds;
  end.take(bytes);
  while (const auto said = end.next()) rounds.push_back(std::get<protocol::commit>(*said).round);
  return rounds;
}

template <class End>
std::string commit_from(End&& end, std::uint64_t round) {
  end.send(std::make_shared<const std::string>(protocol::encode(protocol::commit{round})));
  return written_by(end);
}

roster::any_signer signer_with(const std::string& secret) {
  return secret.empty() ? roster::any_signer{} : roster::hmac_signer{secret};
}

// Two ends that have greeted each other.
struct greeted_ends {
  explicit greeted_ends(const std::string& one = "secret", const std::string& other = "secret",
                        char nonce = 'n')
      : callers{signer_with(one)},
        others{signer_with(other)},
        caller{channel::side::caller, callers, std::string(channel::nonce_bytes, 'c')},
        called{channel::side::called, others, std::string(channel::nonce_bytes, nonce)} {
    read_by(called, written_by(caller));
    read_by(caller, written_by(called));
  }

  roster::any_signer callers;
  roster::any_signer others;
  channel caller;
  channel called;
};

protocol::propose sample_proposal() {
  protocol::proposal list{3, UINT64_MAX, {}, {}, 2, 1, 40000};
  list.facts.bounds = {{"worker", 1, 2}};
  list.seats = {{{"worker", 7, "[::1]:2222", "oak", "zone", {2223, 3000}, {"leaf"}}, 99, 1, 3}};
  return {std::make_shared<const protocol::proposal>(list)};
}

}  // namespace

BOOST_AUTO_TEST_SUITE(frames)

BOOST_AUTO_TEST_CASE(the_signer_gives_the_tag_of_rfc_4231) {
  const roster::hmac_signer signer{"Jefe"};
  const std::string tag = signer.sign("what do ya want for nothing?");
  BOOST_TEST(tag.substr(0, 8) == std::string("\x5b\xdc\xc1\x46\xbf\x60\x75\x4e"));
  BOOST_TEST(signer.verify("what do ya want for nothing?", tag));
  BOOST_TEST(!signer.verify("what do ya want for nothing!", tag));
  BOOST_TEST(!signer.verify("what do ya want for nothing?", tag.substr(0, 31)));
}

// Members of different releases meet only while these bytes stay, or the version changes.
BOOST_AUTO_TEST_CASE(version_2_has_these_bytes) {
  const roster::any_signer none;
  channel caller{channel::side::caller, none, "0123456789abcdef"};
  BOOST_TEST(written_by(caller) == std::string("roster\r\n\2\0"
                                               "0123456789abcdef",
                                               26));
  BOOST_TEST(commit_from(greeted_ends{"", ""}.caller, 300) == std::string("\0\0\0\3\6\xac\2", 7));
}

BOOST_AUTO_TEST_CASE(a_message_reads_back_and_no_part_of_one_does) {
  const std::string bytes = protocol::encode(sample_proposal());
  const auto read = protocol::decode(bytes);
  BOOST_TEST_REQUIRE(read.has_value());
  const protocol::message said = read.value_or(protocol::beat{});
  const protocol::proposal& list = *std::get<protocol::propose>(said).list;
  BOOST_TEST(list.leader == UINT64_MAX);
  BOOST_TEST(list.seats.at(0).listed.more_ports.at(1) == 3000);
  BOOST_TEST(protocol::encode(said) == bytes);
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    BOOST_TEST(!protocol::decode(bytes.substr(0, size)));
  }
  BOOST_TEST(!protocol::decode(bytes + "x"));
}

BOOST_AUTO_TEST_CASE(text_loses_its_control_characters_but_a_users_bytes_do_not) {
  const auto again = [](const protocol::message& said) {
    return protocol::decode(protocol::encode(said)).value_or(protocol::beat{});
  };
  BOOST_TEST(std::get<protocol::stop>(again(protocol::stop{"a\x1b[2Jb"})).why == "a [2Jb");
  const protocol::contribute given{protocol::collective::broadcast, {std::string("\x1b\0", 2)}};
  BOOST_TEST(std::get<protocol::contribute>(again(given)).part.bytes == given.part.bytes);
}

BOOST_AUTO_TEST_CASE(frames_may_come_a_byte_at_a_time) {
  greeted_ends ends;
  std::string bytes = commit_from(ends.caller, 1);
  bytes += commit_from(ends.caller, 2);
  std::vector<std::uint64_t> rounds;
  for (const char byte : bytes) {
    for (const std::uint64_t each : read_by(ends.called, {byte})) rounds.push_back(each);
  }
  BOOST_TEST(rounds == (std::vector<std::uint64_t>{1, 2}));
}

BOOST_AUTO_TEST_CASE(no_changed_bit_passes) {
  const std::string frame = commit_from(greeted_ends{}.caller, 1);
  BOOST_TEST(read_by(greeted_ends{}.called, frame).size() == 1U);
  for (std::size_t bit = 0; bit < 8 * frame.size(); ++bit) {
    std::string forged = frame;
    forged[bit / 8] = static_cast<char>(forged[bit / 8] ^ (1 << bit % 8));
    BOOST_TEST(read_by(greeted_ends{}.called, forged).empty());
  }
}

BOOST_AUTO_TEST_CASE(a_frame_counts_once_in_its_own_place) {
  greeted_ends ends;
  const std::string first = commit_from(ends.caller, 1);
  const std::string second = commit_from(ends.caller, 2);
  BOOST_TEST(read_by(ends.called, first + first).size() == 1U);
  BOOST_TEST((ends.called.fault() == absence::another_secret));
  BOOST_TEST(read_by(greeted_ends{}.called, second).empty(), "out of order");
  BOOST_TEST(read_by(greeted_ends{}.caller, second).empty(), "sent back to its sender");
  BOOST_TEST(read_by(greeted_ends{"secret", "secret", 'x'}.called, first).empty(),
             "on another link");
}

BOOST_AUTO_TEST_CASE(a_caller_learns_that_the_secrets_differ) {
  BOOST_TEST(!greeted_ends{}.caller.fault());
  BOOST_TEST((greeted_ends{"one", "two"}.caller.fault() == absence::another_secret));
  BOOST_TEST((greeted_ends{"one", ""}.caller.fault() == absence::another_secret));
  BOOST_TEST((greeted_ends{"", "two"}.caller.fault() == absence::another_secret));
}

BOOST_AUTO_TEST_CASE(another_version_is_answered_and_another_protocol_is_not) {
  const roster::any_signer none;
  const std::string nonce(channel::nonce_bytes, 'n');
  channel newer{channel::side::called, none, nonce};
  read_by(newer, std::string("roster\r\n\3\0", 10) + nonce);
  BOOST_TEST((newer.fault() == absence::another_version));
  BOOST_TEST(written_by(newer).size() == channel::greeting_bytes);

  channel web{channel::side::called, none, nonce};
  read_by(web, "G");
  BOOST_TEST((web.fault() == absence::not_roster));
  BOOST_TEST(written_by(web).empty());
}

BOOST_AUTO_TEST_CASE(a_frame_that_is_too_long_is_refused_by_its_length) {
  greeted_ends stranger{"", ""};
  read_by(stranger.called, std::string("\0\1\0\1", 4));
  BOOST_TEST((stranger.called.fault() == absence::not_roster));

  greeted_ends known{"", ""};
  read_by(known.called, commit_from(known.caller, 1) + std::string("\0\1\0\1", 4));
  BOOST_TEST(!known.called.fault());
  greeted_ends greedy{"", ""};
  read_by(greedy.called, commit_from(greedy.caller, 1) + std::string("\2\0\0\0", 4));
  BOOST_TEST((greedy.called.fault() == absence::not_roster));
}

BOOST_AUTO_TEST_SUITE_END()
