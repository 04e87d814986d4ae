#pragma once

#include <optional>
#include <tuple>
#include <utility>
#include <vector>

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
  ///@{
  ROSTER_DETAIL_PER_MODE result<resolution> resolve(const context& ctx) {
    return unite(parts_, detail::ask_to_resolve{}, ctx);
  }
  ROSTER_DETAIL_PER_MODE result<resolution> resolve(const context& ctx) const {
    return unite(parts_, detail::ask_to_resolve{}, ctx);
  }
  ///@}

  /// The sum of the parts' headcounts.
  ///@{
  ROSTER_DETAIL_PER_MODE result<headcount> count(const context& ctx) {
    return unite(parts_, detail::ask_to_count{}, ctx);
  }
  ROSTER_DETAIL_PER_MODE result<headcount> count(const context& ctx) const {
    return unite(parts_, detail::ask_to_count{}, ctx);
  }
  ///@}

 private:
  template <class MaybeConst, class Ask, class Answer = typename Ask::answer>
  static result<Answer> unite(MaybeConst& parts, Ask ask, const context& ctx) {
    std::vector<Answer> answers;
    std::optional<error> failure;
    detail::visit_parts(parts, [&](auto& policy) {
      auto answer = ask(policy, ctx);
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

  std::tuple<Parts...> parts_;
};

}  // namespace roster
