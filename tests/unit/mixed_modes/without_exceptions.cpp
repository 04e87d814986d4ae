#include <chrono>
#include <utility>

#include "uses.hpp"

std::vector<use> uses_without_exceptions() {
  return uses_from_this_file();
}

bool ask_through_wrapper(const users_wrapper& wrapper, const roster::context& ctx) {
  return wrapper.resolve(ctx).has_value();
}

shared_cache cache_made_without_exceptions(roster::any_policy policy) {
  return {std::move(policy), std::chrono::seconds{0}};
}

roster::any_policy hide_in_a_cache(roster::any_policy policy) {
  return cache_made_without_exceptions(std::move(policy));
}
