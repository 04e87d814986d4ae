#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <roster/meeting/detail/wire/frame_codec.hpp>
#include <roster/meeting/hmac_signer.hpp>

#include "support/test.hpp"

namespace {

namespace protocol = roster::detail::protocol;
using protocol::frame_codec;
using protocol::refusal_reason;

std::string written_by(frame_codec& end) {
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
  const std::string bytes = protocol::encode(protocol::commit{round});
  end.send(std::make_shared<const protocol::frame_body>(bytes, roster::any_signer{}));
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
        caller{frame_codec::side::caller, callers, std::string(frame_codec::nonce_bytes, 'c')},
        called{frame_codec::side::called, others, std::string(frame_codec::nonce_bytes, nonce)} {
    read_by(called, written_by(caller));
    read_by(caller, written_by(called));
  }

  roster::any_signer callers;
  roster::any_signer others;
  frame_codec caller;
  frame_codec called;
};

protocol::shared_body long_body(char filling, const roster::any_signer& signer) {
  const protocol::gathered all{{std::string(protocol::frame_body::longest_short, filling)}};
  return std::make_shared<const protocol::frame_body>(protocol::encode(all), signer);
}

struct counting_signer {
  std::string sign(std::string_view text) const {
    *signed_bytes += text.size();
    return roster::hmac_signer{"secret"}.sign(text);
  }

  bool verify(std::string_view text, std::string_view tag) const {
    return roster::hmac_signer{"secret"}.verify(text, tag);
  }

  std::size_t* signed_bytes;
};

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

BOOST_AUTO_TEST_CASE(text_loses_its_control_characters_but_a_users_bytes_do_not) {
  const auto again = [](const protocol::message& said) {
    return protocol::decode(protocol::encode(said)).value_or(protocol::commit{});
  };
  BOOST_TEST(std::get<protocol::turn_away>(again(protocol::turn_away{"a\x1b[2Jb"})).succeeded_at ==
             "a [2Jb");
  const protocol::contribute given{protocol::collective_kind::broadcast,
                                   {std::string("\x1b\0", 2)}};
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
  BOOST_TEST((ends.called.fault() == refusal_reason::another_secret));
  BOOST_TEST(read_by(greeted_ends{}.called, second).empty(), "out of order");
  BOOST_TEST(read_by(greeted_ends{}.caller, second).empty(), "sent back to its sender");
  BOOST_TEST(read_by(greeted_ends{"secret", "secret", 'x'}.called, first).empty(),
             "on another link");
}

BOOST_AUTO_TEST_CASE(a_long_message_is_signed_once_for_all_members) {
  std::size_t signed_bytes = 0;
  const roster::any_signer counting = counting_signer{&signed_bytes};
  const auto body = long_body('x', counting);
  for (int member = 0; member < 16; ++member) {
    greeted_ends ends;
    ends.callers = counting;
    ends.caller.send(body);
    ends.called.take(written_by(ends.caller));
    BOOST_TEST(protocol::encode(ends.called.next().value_or(protocol::commit{})) == body->bytes);
  }
  BOOST_TEST(signed_bytes < 2 * body->bytes.size());
}

BOOST_AUTO_TEST_CASE(a_long_message_cannot_be_changed_or_swapped_for_another) {
  greeted_ends ends;
  ends.caller.send(long_body('x', ends.callers));
  const std::string frame = written_by(ends.caller);
  const auto other = long_body('y', ends.callers);
  for (const std::string& forged : {other->bytes, other->bytes + other->tag}) {
    greeted_ends fresh;
    fresh.called.take(std::string{frame}.replace(4, forged.size(), forged));
    BOOST_TEST(!fresh.called.next());
    BOOST_TEST((fresh.called.fault() == refusal_reason::another_secret));
  }
}

BOOST_AUTO_TEST_CASE(a_caller_learns_that_the_secrets_differ) {
  BOOST_TEST(!greeted_ends{}.caller.fault());
  BOOST_TEST((greeted_ends{"one", "two"}.caller.fault() == refusal_reason::another_secret));
  BOOST_TEST((greeted_ends{"one", ""}.caller.fault() == refusal_reason::another_secret));
  BOOST_TEST((greeted_ends{"", "two"}.caller.fault() == refusal_reason::another_secret));
}

BOOST_AUTO_TEST_CASE(another_version_is_answered_and_another_protocol_is_not) {
  const roster::any_signer none;
  const std::string nonce(frame_codec::nonce_bytes, 'n');
  frame_codec newer{frame_codec::side::called, none, nonce};
  read_by(newer, std::string("roster\r\n\4\0", 10) + nonce);
  BOOST_TEST((newer.fault() == refusal_reason::another_version));
  BOOST_TEST(written_by(newer).size() == frame_codec::greeting_bytes);

  frame_codec web{frame_codec::side::called, none, nonce};
  read_by(web, "G");
  BOOST_TEST((web.fault() == refusal_reason::not_roster));
  BOOST_TEST(written_by(web).empty());
}

BOOST_AUTO_TEST_CASE(a_frame_that_is_too_long_is_refused_by_its_length) {
  greeted_ends stranger{"", ""};
  read_by(stranger.called, std::string("\0\1\0\1", 4));
  BOOST_TEST((stranger.called.fault() == refusal_reason::not_roster));

  greeted_ends known{"", ""};
  read_by(known.called, commit_from(known.caller, 1) + std::string("\0\1\0\1", 4));
  BOOST_TEST(!known.called.fault());
  greeted_ends greedy{"", ""};
  read_by(greedy.called, commit_from(greedy.caller, 1) + std::string("\2\0\0\0", 4));
  BOOST_TEST((greedy.called.fault() == refusal_reason::not_roster));
}

BOOST_AUTO_TEST_SUITE_END()
