#pragma once

#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include <roster/headcount.hpp>
#include <roster/source/detail/part_notices.hpp>
#include <roster/source/detail/parts.hpp>

namespace roster {

/// The policy that takes the first source that is there. It moves on from one that is absent, and
/// reports one that is present but broken. A part may also be a `std::vector` of policies.
template <class... Parts>
class first_of {
 public:
  /// Tries `parts` in this order.
  explicit first_of(Parts... parts) : parts_{std::move(parts)...} {}

  /// The first source's answer; `errc::absent`, with each one's reason, if none is there.
  ROSTER_DETAIL_PER_MODE result<resolution> resolve(const context& ctx) const {
    return first<resolution>(ctx, [&ctx](auto& policy) { return policy.resolve(ctx); });
  }

  /// The first source's headcount.
  ROSTER_DETAIL_PER_MODE result<headcount> count(const context& ctx) const {
    return first<headcount>(ctx,
                            [&ctx](auto& policy) { return detail::take_headcount(policy, ctx); });
  }

  /// Whether any part is metered.
  bool metered() const { return detail::any_part_is_metered(parts_); }

  /// Reads the earliest notice of any part.
  ROSTER_DETAIL_PER_MODE notice_reader notices() const { return detail::notices_of_parts(parts_); }

 private:
  template <class Answer, class Ask>
  result<Answer> first(const context& ctx, Ask ask) const {
    std::optional<result<Answer>> chosen;
    std::string reasons;
    std::string hint;
    bool may_appear = false;
    detail::visit_parts(parts_, [&](auto& policy) {
      auto answer = ask(policy);
      if (answer || answer.error().code() != errc::absent) {
        chosen.emplace(std::move(answer));
        return false;
      }
      ctx.log(log_level::debug, detail::cat("passing over a source: ", answer.error().message()));
      reasons += detail::cat(reasons.empty() ? "" : "; ", answer.error().message());
      if (hint.empty()) hint = answer.error().hint();
      may_appear = may_appear || answer.error().retryable();
      return true;
    });
    if (chosen) return std::move(*chosen);
    if (reasons.empty()) reasons = "no source is given";
    return detail::hinted({errc::absent, std::move(reasons), may_appear}, hint);
  }

  mutable std::tuple<Parts...> parts_;  // Const or not, this is as thread-safe as they are.
};

}  // namespace roster
