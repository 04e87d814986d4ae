#include <memory>
#include <string>
#include <utility>
#include <variant>

#include <roster/meeting/detail/agreed_cluster.hpp>
#include <roster/meeting/detail/channel.hpp>
#include <roster/meeting/detail/participant.hpp>
#include <roster/source/static_list.hpp>

#include "fuzz/target.hpp"

namespace {

namespace protocol = roster::detail::protocol;

constexpr protocol::incarnation fuzzed_member = 5;

protocol::rules fuzzed_rules(bool in_rounds) {
  protocol::rules own;
  own.port = 27100;
  own.heartbeat_timeout = std::chrono::seconds{10};
  own.metered = own.preferred_leader = true;
  own.in_rounds = in_rounds;
  return own;
}

protocol::agenda fuzzed_agenda(bool in_rounds) {
  const auto found = roster::static_list{{"worker", {"oak:1"}}}.resolve({});
  return *protocol::agenda_of(*found, {}, fuzzed_rules(in_rounds));
}

// The first byte says which end reads the rest, and whether it meets in rounds.
std::string conversation(char mode, const std::vector<protocol::message>& said) {
  std::string bytes = mode + std::string{protocol::channel::magic} +
                      static_cast<char>(protocol::version) + std::string(17, '\0');
  for (const protocol::message& each : said) {
    const std::string body = protocol::encode(each);
    bytes += std::string(3, '\0') + static_cast<char>(body.size()) + body;
  }
  return bytes;
}

std::string from_a_leader(bool in_rounds) {
  const protocol::rules own = fuzzed_rules(in_rounds);
  const protocol::agenda listed = fuzzed_agenda(in_rounds);
  const protocol::proposal list{1, 9, listed.facts, {{listed.places[0], fuzzed_member}}};
  return conversation(
      in_rounds ? '\2' : '\0',
      {protocol::call{own.job_digest(),
                      own.settings_digest(),
                      {false, 0, true, 9},
                      false,
                      "",
                      1,
                      "oak",
                      {{"worker", 0, 0, 1}}},
       protocol::standing{}, protocol::propose{std::make_shared<const protocol::proposal>(list)},
       protocol::commit{1}, protocol::gathered{{"x"}, {1}}, protocol::stop{"why"},
       protocol::verdict{{1, 9}}, protocol::dismiss{}});
}

std::string from_a_member(bool in_rounds) {
  return conversation(in_rounds ? '\3' : '\1',
                      {protocol::present{fuzzed_member}, protocol::join{}, protocol::accept{1},
                       protocol::contribute{}, protocol::report{1, protocol::worker_failure{}},
                       protocol::join{1, true}, protocol::noted{}, protocol::refusal{}});
}

// Whatever gets through the frames goes on to the state machine, as it does from a socket.
void read_frames(std::string_view input) {
  if (input.empty()) return;
  const bool leads = (input[0] & 1) != 0;
  const bool in_rounds = (input[0] & 2) != 0;
  roster::detail::time_point now{std::chrono::seconds{1}};
  protocol::participant member{fuzzed_rules(in_rounds), fuzzed_member, 0};
  if (leads) member.listed(std::make_shared<const protocol::agenda>(fuzzed_agenda(in_rounds)), now);
  const auto pass_time = [&] { member.tick(now += std::chrono::milliseconds{300}); };
  pass_time();
  pass_time();

  const roster::any_signer none;
  using side = protocol::channel::side;
  protocol::channel frames{leads ? side::caller : side::called, none, std::string(16, '\0')};
  for (std::size_t at = 1; at < input.size(); at += 7) {
    frames.take(input.substr(at, 7));
    while (auto said = frames.next()) {
      const std::string bytes = protocol::encode(*said);
      const auto again = protocol::decode(bytes);
      fuzz::require(again && protocol::encode(*again) == bytes, "a message reads back");
      member.receive(leads ? 2 : 3, std::move(*said), now);
      pass_time();
    }
  }
  for (const protocol::notice& each : member.out.notices) {
    const auto* agreed = std::get_if<protocol::started>(&each);
    if (agreed == nullptr) continue;
    const auto cluster = protocol::cluster_of(*agreed->list, fuzzed_member);
    if (!fuzz::accepted(cluster)) continue;
    fuzz::require_checked_addresses(cluster->spec());
    fuzz::require(!cluster->self_candidates().empty(), "a member that starts has a task");
  }
}

const fuzz::target meeting_frames{
    "meeting_frames",
    {from_a_leader(false), from_a_leader(true), from_a_member(false), from_a_member(true)},
    read_frames};

}  // namespace
