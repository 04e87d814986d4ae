#pragma once

#include <tuple>
#include <type_traits>
#include <vector>

#include <roster/headcount.hpp>
#include <roster/policy.hpp>

// A combinator's part is a policy, or a vector of them where their number is known only at run
// time.
namespace roster::detail {

template <class Part>
inline constexpr bool is_vector = false;

template <class Policy>
inline constexpr bool is_vector<std::vector<Policy>> = true;

template <class Part, class Visit>
bool visit_part(Part& part, Visit& visit) {
  if constexpr (is_vector<std::remove_const_t<Part>>) {
    for (auto& policy : part) {
      if (!visit_part(policy, visit)) return false;
    }
    return true;
  } else {
    static_assert(require_policy<std::remove_const_t<Part>>() && require_callable<Part>());
    return visit(part);
  }
}

/// Calls `visit` on each policy of a tuple of parts in order, until it returns false.
template <class Parts, class Visit>
void visit_parts(Parts& parts, Visit visit) {
  std::apply([&visit](auto&... each) { static_cast<void>((visit_part(each, visit) && ...)); },
             parts);
}

/// The two questions that a combinator passes on to its parts.
inline namespace ROSTER_DETAIL_MODE {

struct ask_to_resolve {
  using answer = resolution;

  template <class Policy>
  result<answer> operator()(Policy& policy, const context& ctx) const {
    return policy.resolve(ctx);
  }
};

struct ask_to_count {
  using answer = headcount;

  template <class Policy>
  result<answer> operator()(Policy& policy, const context& ctx) const {
    return take_headcount(policy, ctx);
  }
};

}  // namespace ROSTER_DETAIL_MODE
}  // namespace roster::detail
