#include <chrono>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <roster/meeting/detail/agreed_cluster.hpp>
#include <roster/meeting/detail/make_listing_view.hpp>
#include <roster/meeting/detail/round_errors.hpp>
#include <roster/meeting/detail/state/node.hpp>
#include <roster/meeting/detail/wire/frame_codec.hpp>
#include <roster/source/static_list.hpp>

#include "fuzz/target.hpp"

namespace {

namespace protocol = roster::detail::protocol;

constexpr protocol::incarnation fuzzed_member = 5;
constexpr protocol::incarnation fuzzed_peer = 9;
constexpr roster::detail::time_point fuzzed_start{std::chrono::seconds{1}};

// The input's first byte holds these.
enum fuzzed_mode : char { as_leader = 1, in_rounds = 2, of_tasks = 4, with_checks = 8 };

protocol::config fuzzed_config(char mode) {
  protocol::config own;
  own.port = 27100;
  own.heartbeat_timeout = std::chrono::seconds{10};
  own.has_secret = own.metered = own.preferred_leader = true;
  own.single_round = (mode & in_rounds) == 0;
  own.by_host = !own.single_round && (mode & of_tasks) == 0;
  own.checks_host = own.by_host && (mode & with_checks) != 0;
  own.is_last_failure = [](const protocol::payload&, const protocol::payload& first) {
    return first.bytes == "last";
  };
  own.judge_failure = [](const protocol::failed_round& failed) {
    protocol::failure_decision decided{failed.first.said.bytes.empty()};
    for (const protocol::member_report& each : failed.endings) {
      if (each.said.bytes.empty()) continue;
      decided.cause = each.said;
      decided.blamed = each.who;
    }
    decided.blame_lasts = std::chrono::seconds{1};
    decided.cleared = failed.first.who;
    return decided;
  };
  return own;
}

protocol::shared_listing fuzzed_listing(char mode) {
  const auto found = roster::static_list{{"worker", {"elm:1", "oak:1"}}}.resolve({});
  return std::make_shared<const protocol::listing_view>(
      *protocol::make_listing_view(*found, {{"worker", 0}}, fuzzed_config(mode)));
}

std::string conversation(char mode, const std::vector<protocol::message>& said) {
  std::string bytes = mode + std::string{protocol::frame_codec::magic} +
                      protocol::frame_codec::version + std::string(17, '\0');
  for (const protocol::message& each : said) {
    const std::string body = protocol::encode(each);
    bytes += std::string(3, '\0') + static_cast<char>(body.size()) + body;
  }
  return bytes;
}

protocol::shared_patch fuzzed_patch(char mode) {
  const auto listed = fuzzed_listing(mode);
  return protocol::make_patch({{1, fuzzed_peer}, listed->facts, listed->entries, 2, 2}, nullptr);
}

protocol::aside_reason fuzzed_fault() {
  return {"ECC", 1};
}

std::string from_a_leader(char mode) {
  protocol::invite asked{0, {}, {false, 0, 0, true, fuzzed_peer}};
  asked.host = "elm";
  asked.offers = {{"worker", 0, 0, 1}};
  const protocol::heartbeat beat{asked.from, 1, protocol::stamp_of(fuzzed_start),
                                 std::chrono::seconds{13}};
  return conversation(
      mode,
      {asked, protocol::status{}, protocol::assignment{{0}}, protocol::propose{fuzzed_patch(mode)},
       beat, protocol::commit{1}, protocol::gathered{{"x"}, {1}},
       protocol::survey{1, {"?"}, std::chrono::seconds{1}},
       protocol::survey_result{1, true, {{"!"}}}, protocol::stop{protocol::stop_cause::failed},
       protocol::verdict{{"7"}}, protocol::blame{fuzzed_fault(), std::chrono::seconds{1}},
       protocol::host_set_aside{fuzzed_member, "elm", fuzzed_fault()}, protocol::take_over{1},
       protocol::job_result{{{1, fuzzed_peer}}}, protocol::dismiss{}});
}

std::string from_a_member(char mode) {
  const protocol::stamp late = ~protocol::stamp{0} >> 1U;
  const protocol::round_id first{1, fuzzed_member};
  return conversation(
      mode,
      {protocol::invite_ok{fuzzed_peer}, protocol::ready{}, protocol::heartbeat_ok{1, late},
       protocol::accept{1}, protocol::contribute{}, protocol::report{first, protocol::payload{"7"}},
       protocol::stop_ok{}, protocol::ready{}, protocol::leaving{},
       protocol::farewell{fuzzed_peer, {{first, {1}}}}, protocol::refusal{}});
}

std::string from_an_ailing_host(char mode) {
  protocol::invite_ok member{fuzzed_peer};
  member.may_be_unfit = true;
  const std::chrono::seconds second{1};
  return conversation(
      mode, {member, protocol::blame{fuzzed_fault(), second},
             protocol::check_result{protocol::check_state::done, fuzzed_fault()}, protocol::ready{},
             protocol::check_result{}, protocol::heartbeat_ok{1, ~protocol::stamp{0} >> 1U},
             protocol::accept{1}, protocol::survey{1, {"?"}, second},
             protocol::survey_answer{1, {"!"}}, protocol::survey_answer{2, {"!"}},
             protocol::report{{1, fuzzed_member}, protocol::payload{"7"}}, protocol::stop_ok{},
             protocol::ready{0, 0, {}, "", {"7"}, second}});
}

std::string from_a_survivor(char mode) {
  protocol::invite_ok survivor{fuzzed_peer};
  survivor.started = {{1, fuzzed_peer}, {1}, true, 2, {}, fuzzed_patch(mode)};
  return conversation(mode, {survivor, protocol::ready{}, protocol::accept{2}});
}

// A node on elm. If it leads, its own follower is the real one, and the input is oak's.
class fuzzed_node {
 public:
  explicit fuzzed_node(char mode) : member_{fuzzed_config(mode), fuzzed_member, 1, 0} {
    if ((mode & as_leader) != 0) member_.listed(fuzzed_listing(mode), now_);
    pass_time();
  }

  void receive(protocol::message said) {
    member_.receive(peers_link_, std::move(said), now_);
    pass_time();
  }

 private:
  void pass_time() {
    for (int step = 0; step < 4; ++step) {
      member_.tick(now_ += std::chrono::milliseconds{50});
      for (const auto& each : std::exchange(member_.out.actions, {})) perform(each);
      for (const auto& each : std::exchange(member_.out.notices, {})) check(each);
    }
  }

  void perform(const protocol::action& step) {
    using kind = protocol::action::kind;
    // Only the contact of a will has a name.
    if (step.what == kind::dial && step.to.who == 0)
      (step.to.host == "elm" ? own_link_ : peers_link_) = step.link;
    if (step.what != kind::send || own_link_ == 0) return;
    if (step.link == own_link_) member_.receive(own_link_ + 101, *step.said, now_);
    if (step.link == own_link_ + 101) member_.receive(own_link_, *step.said, now_);
  }

  void check(const protocol::notice& news) {
    if (const auto* told = std::get_if<protocol::status>(&news))
      protocol::describe(*told, protocol::member_kind::task);
    if (const auto* why = std::get_if<protocol::stop>(&news)) {
      protocol::error_of(*why);
      member_.become_ready(1);
    }
    if (const auto* due = std::get_if<protocol::check_due>(&news))
      member_.fitness().set_result(due->ticket, "", now_);
    if (const auto* asked = std::get_if<protocol::survey>(&news))
      member_.requests().answer({asked->ticket, asked->question});
    const auto* agreed = std::get_if<protocol::started>(&news);
    if (agreed == nullptr) return;
    if (member_.settings().by_host)
      member_.requests().ask(protocol::survey{1, {"?"}, std::chrono::seconds{1}});
    const auto cluster = protocol::cluster_of(*agreed->list, agreed->own);
    if (!fuzz::accepted(cluster)) return;
    for (const protocol::entry& each : agreed->list->entries->items) {
      fuzz::require(roster::parse_address(each.address).has_value(), "a list has only addresses");
    }
    fuzz::require(!cluster->self_candidates().empty(), "a member that starts has a task");
  }

  protocol::node member_;
  roster::detail::time_point now_ = fuzzed_start;
  protocol::link_id peers_link_ = 3;
  protocol::link_id own_link_ = 0;
};

// Whatever gets through the frames goes on to the state machine, as it does from a socket.
void read_frames(std::string_view input) {
  if (input.empty()) return;
  fuzzed_node member{input[0]};
  const roster::any_signer none;
  using side = protocol::frame_codec::side;
  protocol::frame_codec frames{(input[0] & as_leader) != 0 ? side::caller : side::called, none,
                               std::string(16, '\0')};
  for (std::size_t at = 1; at < input.size(); at += 7) {
    frames.take(input.substr(at, 7));
    while (auto said = frames.next()) {
      const std::string bytes = protocol::encode(*said);
      const auto again = protocol::decode(bytes);
      fuzz::require(again && protocol::encode(*again) == bytes, "a message reads back");
      member.receive(std::move(*said));
    }
  }
}

const fuzz::target meeting_frames{
    "meeting_frames",
    {from_a_leader(0), from_a_leader(in_rounds), from_a_member(as_leader),
     from_a_member(as_leader | in_rounds), from_a_survivor(as_leader | in_rounds),
     from_a_leader(in_rounds | of_tasks), from_a_member(as_leader | in_rounds | of_tasks),
     from_a_survivor(as_leader | in_rounds | of_tasks), from_a_leader(in_rounds | with_checks),
     from_an_ailing_host(as_leader | in_rounds | with_checks)},
    read_frames};

}  // namespace
