#pragma once

#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include <roster/source/detail/part_notices.hpp>
#include <roster/source/detail/parts.hpp>
#include <roster/source/detail/union.hpp>

namespace roster {

/// The policy that unites several sources as TensorFlow's UnionClusterResolver does: a job's lists
/// are joined in order; a job with gaps in any source is merged by index, and a clash is an error.
/// This process's task moves with its list. A part may also be a `std::vector` of policies.
template <class... Parts>
class merge {
 public:
  /// Unites `parts` in this order.
  explicit merge(Parts... parts) : parts_{std::move(parts)...} {}

  /// The union, or a part's failure; `errc::absent` only if every part is absent.
  ROSTER_DETAIL_PER_MODE result<resolution> resolve(const context& ctx) const {
    return unite<resolution>([&ctx](auto& policy) { return policy.resolve(ctx); });
  }

  /// The sum of the parts' headcounts.
  ROSTER_DETAIL_PER_MODE result<headcount> count(const context& ctx) const {
    return unite<headcount>([&ctx](auto& policy) { return detail::take_headcount(policy, ctx); });
  }

  /// Whether any part is metered.
  bool metered() const { return detail::any_part_is_metered(parts_); }

  /// Reads the earliest notice of any part.
  ROSTER_DETAIL_PER_MODE notice_reader notices() const { return detail::notices_of_parts(parts_); }

 private:
  template <class Answer, class Ask>
  result<Answer> unite(Ask ask) const {
    std::vector<Answer> answers;
    std::optional<error> failure;
    detail::visit_parts(parts_, [&](auto& policy) {
      auto answer = ask(policy);
      if (answer) answers.push_back(std::move(*answer));
      const bool broken = !answer && answer.error().code() != errc::absent;
      if (!answer && (broken || !failure)) failure = answer.error();
      return !broken;
    });
    if (failure && failure->code() == errc::absent && !answers.empty()) {
      return detail::recoded(*failure, errc::not_found, failure->retryable());
    }
    if (failure) return *failure;
    if (answers.empty()) return error{errc::absent, "no source is given"};
    return detail::unite(std::move(answers));
  }

  mutable std::tuple<Parts...> parts_;  // Const or not, this is as thread-safe as they are.
};

}  // namespace roster
