// The only file of its program with exceptions. It includes nothing of `cached`, whose lock is
// taken in without_exceptions.cpp.

#include <chrono>
#include <stdexcept>
#include <utility>

#include <roster/source/any_policy.hpp>

#include "support/test.hpp"

roster::any_policy hide_in_a_cache(roster::any_policy policy);

struct fails_at_first {
  bool has_thrown = false;

  roster::result<roster::resolution> resolve(const roster::context& /*ctx*/) {
    if (!std::exchange(has_thrown, true)) throw std::runtime_error{"from the policy"};
    return roster::resolution{};
  }
};

BOOST_AUTO_TEST_CASE(a_throw_frees_a_lock_that_this_file_never_heard_of) {
  const roster::any_policy hidden = hide_in_a_cache(fails_at_first{});
  const auto ctx = roster::context{}.with_timeout(std::chrono::seconds{5});
  BOOST_CHECK_THROW(static_cast<void>(hidden.resolve(ctx)), std::runtime_error);
  BOOST_TEST(hidden.resolve(ctx).has_value());
}
