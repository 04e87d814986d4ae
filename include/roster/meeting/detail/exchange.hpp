#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <roster/limits.hpp>
#include <roster/meeting/detail/roll_call.hpp>

namespace roster::detail::protocol {

inline const char* name_of(collective kind) {
  if (kind == collective::barrier) return "barrier";
  return kind == collective::broadcast ? "broadcast" : "all_gather";
}

/// The name of a seat's first task in the agreed list, such as `worker:1 (fir)`.
inline std::string describe_seat(const proposal& list, std::size_t position) {
  place agreed = list.seats[position].listed;
  agreed.index = 0;
  for (std::size_t i = 0; i < position; ++i) {
    if (list.seats[i].listed.job == agreed.job) agreed.index += list.seats[i].processes;
  }
  return describe(agreed);
}

/// The leader's side of the collectives: it takes a part from each seat, one collective at a time.
class exchange {
 public:
  /// `list` must outlive this.
  explicit exchange(const proposal& list) : list_{list}, parts_(list.seats.size()) {
    for (std::size_t i = 0; i < list.seats.size(); ++i) positions_[list.seats[i].holder] = i;
  }

  /// Fails if the part does not fit those of the others.
  result<void> add(incarnation from, contribute given) {
    const std::size_t position = positions_[from];
    if (count_ == 0) {
      kind_ = given.kind;
      first_ = position;
    }
    if (given.kind != kind_ || parts_[position]) {
      return fail(errc::conflict, describe_seat(list_, position), " called ", name_of(given.kind),
                  " while ", describe_seat(list_, first_), " called ", name_of(kind_));
    }
    bytes_ += given.part.bytes.size();
    if (bytes_ > limits::gathered_bytes) {
      return fail(errc::limit_exceeded, "the parts are over ", limits::gathered_bytes,
                  " bytes in all");
    }
    parts_[position] = std::move(given.part.bytes);
    ++count_;
    return {};
  }

  /// The answer, once every seat has given its part. The next collective then begins.
  std::optional<gathered> take() {
    if (count_ < parts_.size()) return std::nullopt;
    gathered all;
    for (auto& each : parts_) {
      const std::string part = std::exchange(each, std::nullopt).value_or("");
      all.parts.bytes += part;
      if (kind_ == collective::all_gather)
        all.sizes.push_back(static_cast<std::uint32_t>(part.size()));
    }
    count_ = bytes_ = 0;
    return all;
  }

  /// Whom the collective in progress waits for; empty if there is none.
  std::string summary() const {
    if (count_ == 0) return {};
    short_list late;
    for (std::size_t i = 0, named = 0; i < parts_.size(); ++i) {
      // A name costs a pass over the seats, and only the first few are shown.
      if (!parts_[i]) late.add(++named <= 10 ? describe_seat(list_, i) : "");
    }
    return cat("still to call ", name_of(kind_), ": ", late.str());
  }

 private:
  const proposal& list_;
  std::unordered_map<incarnation, std::size_t> positions_;
  std::vector<std::optional<std::string>> parts_;
  std::size_t count_ = 0;
  std::size_t bytes_ = 0;
  std::size_t first_ = 0;
  collective kind_ = collective::barrier;
};

}  // namespace roster::detail::protocol
