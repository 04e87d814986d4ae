#pragma once

#include <tuple>
#include <vector>

#include <roster/detail/metered.hpp>
#include <roster/policy.hpp>

// A combinator's part is a policy, or a vector of them where their number is known only at run
// time.
namespace roster::detail {

template <class Policy, class Visit>
bool visit_part(Policy& policy, Visit& visit) {
  static_assert(require_policy<Policy>());
  return visit(policy);
}

template <class Policy, class Visit>
bool visit_part(std::vector<Policy>& policies, Visit& visit) {
  for (Policy& policy : policies) {
    if (!visit_part(policy, visit)) return false;
  }
  return true;
}

/// Calls `visit` on each policy in order, until it returns false.
template <class... Parts, class Visit>
void visit_parts(std::tuple<Parts...>& parts, Visit visit) {
  std::apply([&visit](Parts&... each) { static_cast<void>((visit_part(each, visit) && ...)); },
             parts);
}

template <class... Parts>
bool any_part_is_metered(std::tuple<Parts...>& parts) {
  bool metered = false;
  visit_parts(parts, [&metered](const auto& policy) {
    metered = is_metered(policy);
    return !metered;
  });
  return metered;
}

}  // namespace roster::detail
