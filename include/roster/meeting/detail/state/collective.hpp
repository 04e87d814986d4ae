#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <roster/limits.hpp>
#include <roster/meeting/detail/state/entries.hpp>
#include <roster/meeting/detail/wire/round_messages.hpp>

namespace roster::detail::protocol {

/// The leader's side of the collectives: it takes a part for each entry, one collective at a time.
class collective {
 public:
  explicit collective(shared_proposal list) : list_{std::move(list)} {}

  /// Gives the reason to end the round if the part does not fit those of the others.
  std::optional<stop> add(std::size_t position, contribute given) {
    if (count_ == 0) {
      parts_.assign(list_->entries->items.size(), std::nullopt);
      kind_ = given.kind;
      first_ = position;
    }
    if (given.kind != kind_ || parts_[position]) {
      stop why{stop_cause::different_collectives, name_at(*list_, position)};
      why.collective = open_collective{kind_};
      why.called = given.kind;
      why.other = name_at(*list_, first_);
      return why;
    }
    bytes_ += given.part.bytes.size();
    if (bytes_ > limits::gathered_bytes) return stop{stop_cause::too_many_bytes};
    parts_[position] = std::move(given.part.bytes);
    ++count_;
    return std::nullopt;
  }

  /// The answer, once every part has come. The next collective then begins.
  std::optional<gathered> take() {
    if (count_ == 0 || count_ < parts_.size()) return std::nullopt;
    gathered all;
    for (const auto& each : std::exchange(parts_, {})) {
      all.parts.bytes += *each;
      if (kind_ == collective_kind::all_gather) {
        all.sizes.push_back(static_cast<std::uint32_t>(each->size()));
      }
    }
    count_ = bytes_ = 0;
    return all;
  }

  /// Whom the collective in progress waits for, if there is one.
  std::optional<open_collective> describe() const {
    if (count_ == 0) return std::nullopt;
    open_collective open{kind_};
    for (std::size_t i = 0; i < parts_.size(); ++i) {
      if (!parts_[i]) open.late.add([&] { return name_at(*list_, i); });
    }
    return open;
  }

 private:
  shared_proposal list_;
  std::vector<std::optional<std::string>> parts_;
  std::size_t count_ = 0;
  std::size_t bytes_ = 0;
  std::size_t first_ = 0;
  collective_kind kind_{};
};

}  // namespace roster::detail::protocol
