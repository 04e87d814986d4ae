#pragma once

#include <chrono>
#include <optional>
#include <utility>

#include <roster/meeting/detail/alarm.hpp>
#include <roster/meeting/detail/call_sheet.hpp>

namespace roster::detail::protocol {

/// Keeps a leader's members informed: that the leader is alive, and who is missing.
class bulletin {
 public:
  bulletin(const rules& own, call_sheet& sheet, alarm& wake, time_point now)
      : rules_{own},
        sheet_{sheet},
        alarm_{wake},
        next_beat_{after(now, own.beat_interval())},
        next_standing_{after(now, pause())} {}

  void mark_stale() { is_stale_ = true; }

  void send_beats(time_point now) {
    if (!alarm_.has_come(next_beat_, now)) return;
    sheet_.send_to_all(beat{});
    next_beat_ = after(now, rules_.beat_interval());
    alarm_.set(next_beat_);
  }

  /// Sends what `describe()` gives, if that is due. It is returned if it is news.
  template <class Describe>
  std::optional<standing> send_standing(time_point now, Describe describe) {
    if (!is_stale_ || !alarm_.has_come(next_standing_, now)) return std::nullopt;
    is_stale_ = false;
    next_standing_ = after(now, pause());
    const standing told = describe();
    const bool is_news = !(told == std::exchange(last_, told));
    sheet_.send_to([is_news](const line& each) { return is_news || !each.informed; }, told);
    sheet_.for_each_line([](line& each) { each.informed = each.attached(); });
    return is_news ? std::optional{told} : std::nullopt;
  }

 private:
  // It grows with the members, so that the leader sends at most 5,000 standings a second.
  duration pause() const {
    const auto hosts = static_cast<int>(sheet_.sites().size());
    return milliseconds{200} + std::chrono::microseconds{200} * hosts;
  }

  const rules& rules_;
  call_sheet& sheet_;
  alarm& alarm_;
  time_point next_beat_;
  time_point next_standing_;
  standing last_;
  bool is_stale_ = true;
};

}  // namespace roster::detail::protocol
