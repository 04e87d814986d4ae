#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <roster/meeting/detail/state/entries.hpp>
#include <roster/meeting/detail/state/invariant.hpp>
#include <roster/meeting/detail/state/outbox.hpp>
#include <roster/meeting/detail/state/timing.hpp>

namespace roster::detail::protocol {

/// A member's part in one round.
struct own_round {
  shared_proposal list;
  positions own;  // None for a spare.
  bool finished = false;
  std::size_t witnesses = 0;
  time_point left_at = never;
};

/// What a member knows of past rounds, and must tell each leader that it follows.
class round_memory {
 public:
  /// The last round that it knows to have started, and a later one that it has only accepted.
  std::optional<own_round> started;
  std::optional<own_round> accepted;

  /// The later of the two, or null.
  own_round* latest() { return accepted ? &*accepted : started ? &*started : nullptr; }

  std::uint64_t highest_number() const { return highest_; }

  void accept(shared_proposal list, positions own) {
    invariant(own.empty() || list->id.number > highest_, "a member's rounds rise");
    highest_ = std::max(highest_, list->id.number);
    // A member that has finished and was cut off comes back to its own round as a spare does.
    if (started && started->list->id == list->id) {
      accepted = started;
      return;
    }
    const std::size_t witnesses = list->witnesses;
    accepted = own_round{std::move(list), std::move(own), false, witnesses};
  }

  void commit() {
    invariant(accepted.has_value(), "a member starts only a list that it has accepted");
    started = std::exchange(accepted, std::nullopt);
    started->left_at = never;
    const auto is_outdated = [this](const farewell& each) { return !concerns_us(each); };
    farewells_.erase(std::remove_if(farewells_.begin(), farewells_.end(), is_outdated),
                     farewells_.end());
  }

  void leave_round(time_point now) {
    for (auto* each : {&started, &accepted}) {
      if (*each) (*each)->left_at = std::min((*each)->left_at, now);
    }
  }

  void write_into(invite_ok& answer, const invite& asked, time_point now) const {
    const auto describe = [&](const own_round& round) {
      past_round told = summary_of(round);
      told.age = time_left(round.left_at, now);
      if (!asked.knows(told.id)) told.list = make_patch(*round.list, nullptr);
      return told;
    };
    if (started) answer.started = describe(*started);
    if (accepted) answer.accepted = describe(*accepted);
  }

  last_words words_of(incarnation self) {
    last_words words{{self}, latest()->list->contacts};
    if (started) words.said.rounds.push_back(summary_of(*started));
    if (accepted) words.said.rounds.push_back(summary_of(*accepted));
    return words;
  }

  /// Keeps another member's farewell for later leaders. False if it is not news of our rounds.
  bool remember(const farewell& said) {
    const auto is_same = [&said](const farewell& each) { return each.who == said.who; };
    if (!concerns_us(said) || farewells_.size() == limits::meeting_members ||
        std::any_of(farewells_.begin(), farewells_.end(), is_same)) {
      return false;
    }
    farewells_.push_back(said);
    return true;
  }

  const std::vector<farewell>& farewells() const { return farewells_; }

  bool concerns_us(const farewell& said) const {
    return std::any_of(said.rounds.begin(), said.rounds.end(), [this](const past_round& each) {
      return (started && each.id == started->list->id) ||
             (accepted && each.id == accepted->list->id);
    });
  }

 private:
  static past_round summary_of(const own_round& round) {
    return {round.list->id, round.own, round.finished, round.witnesses};
  }

  std::uint64_t highest_ = 0;
  std::vector<farewell> farewells_;
};

}  // namespace roster::detail::protocol
