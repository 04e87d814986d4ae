#pragma once

#include <optional>
#include <utility>

#include <roster/end_notice.hpp>

namespace roster::detail {

/// Makes one answer, at each read, from several places that may each hold a notice or fail.
class notice_tally {
 public:
  /// What a place said when it last answered. Of two notices for one moment, the first is kept.
  void add(std::optional<end_notice> notice) {
    if (notice && (!earliest_ || notice->at < earliest_->at)) earliest_ = std::move(notice);
  }

  void add_failure(const error& cause) {
    if (!failure_ || failure_->code() == errc::absent) failure_ = cause;
  }

  /// Ends a read. One place's failure hides neither another's notice, nor that it was withdrawn.
  result<std::optional<end_notice>> finish() {
    auto notice = std::exchange(earliest_, std::nullopt);
    const auto failure = std::exchange(failure_, std::nullopt);
    const bool had_notice = std::exchange(has_notice_, notice.has_value());
    if (failure && !notice && !had_notice) return *failure;
    return notice;
  }

 private:
  std::optional<end_notice> earliest_;
  std::optional<error> failure_;
  bool has_notice_ = false;
};

}  // namespace roster::detail
