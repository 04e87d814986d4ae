#pragma once

#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include <roster/headcount.hpp>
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
  result<resolution> resolve(const context& ctx) {
    return first<resolution>(ctx, [&ctx](auto& policy) { return policy.resolve(ctx); });
  }

  /// The first source's headcount.
  result<headcount> count(const context& ctx) {
    return first<headcount>(ctx, [&ctx](auto& policy) { return take_headcount(policy, ctx); });
  }

 private:
  template <class Answer, class Ask>
  result<Answer> first(const context& ctx, Ask ask) {
    std::optional<result<Answer>> chosen;
    std::string reasons;
    bool may_appear = false;
    detail::visit_parts(parts_, [&](auto& policy) {
      auto answer = ask(policy);
      if (answer || answer.error().code() != errc::absent) {
        chosen.emplace(std::move(answer));
        return false;
      }
      ctx.log(log_level::debug, detail::cat("passing over a source: ", answer.error().message()));
      reasons += detail::cat(reasons.empty() ? "" : "; ", answer.error().message());
      may_appear = may_appear || answer.error().retryable();
      return true;
    });
    if (chosen) return std::move(*chosen);
    return error{errc::absent, reasons.empty() ? "no source is given" : std::move(reasons),
                 may_appear};
  }

  std::tuple<Parts...> parts_;
};

}  // namespace roster
