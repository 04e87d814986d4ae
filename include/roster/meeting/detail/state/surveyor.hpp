#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include <roster/limits.hpp>
#include <roster/meeting/detail/state/round_driver.hpp>

namespace roster::detail::protocol {

/// Puts a follower's question to the members of the running round, and gathers their answers.
class surveyor {
 public:
  surveyor(peer_table& table, const round_driver& rounds, next_wakeup& wake, outbox& out)
      : table_{table}, rounds_{rounds}, wake_{wake}, out_{out} {}

  void take(const peer& from, survey asked, time_point now) {
    const bool is_running = rounds_.current() == phase::running;
    if (asked.patience == duration{}) {
      const auto is_witness = [](const peer& each) { return each.voted != vote::not_asked; };
      if (is_running) table_.send_to(is_witness, std::move(asked));
      return;
    }
    if (!is_running || open_.size() == limits::meeting_members)
      return out_.send(from.link, survey_result{asked.ticket});
    open_survey& open = open_[++last_ticket_];
    open = {from.link, rounds_.round()->id(), after(now, asked.patience), {asked.ticket, true}};
    table_.for_each([&open](const peer& each) {
      if (!each.assigned.empty()) open.awaited.insert(each.link);
    });
    asked.ticket = last_ticket_;
    table_.send_to([](const peer& each) { return !each.assigned.empty(); }, std::move(asked));
    wake_.by(open.due);
  }

  void take(const peer& from, survey_answer given) {
    const auto found = open_.find(given.ticket);
    if (found == open_.end()) return;
    open_survey& open = found->second;
    // One that does not fit counts as silent.
    const std::size_t bytes = open.bytes + given.answer.bytes.size();
    if (bytes > limits::gathered_bytes || open.awaited.erase(from.link) == 0) return;
    open.bytes = bytes;
    open.result.answers.push_back(std::move(given.answer));
    if (!open.awaited.empty()) return;
    conclude(open);
    open_.erase(found);
  }

  /// Ends those whose time is up, or whose round is over.
  void tick(time_point now) {
    for (auto each = open_.begin(); each != open_.end();) {
      open_survey& open = each->second;
      const bool runs = rounds_.current() == phase::running && rounds_.round()->id() == open.round;
      if (!runs) open.result = {open.result.ticket};
      const bool is_over = !runs || now >= open.due;
      is_over ? conclude(open) : wake_.by(open.due);
      each = is_over ? open_.erase(each) : std::next(each);
    }
  }

 private:
  struct open_survey {
    link_id asker = 0;
    round_id round;
    time_point due;
    survey_result result;
    std::set<link_id> awaited{};
    std::size_t bytes = 0;
  };

  void conclude(open_survey& open) {
    for (const link_id link : open.awaited) {
      // One that has gone while its round goes on had finished.
      const peer* each = open.result.has_round ? table_.find(link) : nullptr;
      if (each != nullptr) open.result.silent.add([&] { return rounds_.name_of(*each); });
    }
    if (table_.find(open.asker) != nullptr) out_.send(open.asker, std::move(open.result));
  }

  peer_table& table_;
  const round_driver& rounds_;
  next_wakeup& wake_;
  outbox& out_;
  std::map<std::uint64_t, open_survey> open_;
  std::uint64_t last_ticket_ = 0;
};

}  // namespace roster::detail::protocol
