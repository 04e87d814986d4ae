// This is linked with without_exceptions.cpp in both orders.

#include <chrono>
#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string_view>

#include "support/sequence.hpp"
#include "uses.hpp"

BOOST_AUTO_TEST_SUITE(mixed_exception_modes)

struct throws_once {
  bool has_thrown = false;

  roster::result<roster::resolution> resolve(const roster::context& /*ctx*/) {
    if (!std::exchange(has_thrown, true)) throw std::runtime_error{"from the policy"};
    return test::workers("oak");
  }
};

struct throwing_source {
  // Each copy of a context that is never destroyed keeps `witness` alive.
  roster::context ctx() const {
    return test::with_env()
        .with_timeout(std::chrono::seconds{5})
        .with_log([held = witness](roster::log_level, std::string_view) {});
  }

  std::shared_ptr<int> witness = std::make_shared<int>();
  shared_cache cache = cache_made_without_exceptions(throws_once{});
};

BOOST_DATA_TEST_CASE_F(throwing_source, a_throw_frees_the_lock_and_all_else,
                       boost::unit_test::data::xrange(uses_from_this_file().size()), way) {
  BOOST_CHECK_THROW(uses_from_this_file()[way](cache, ctx()), std::runtime_error);
  BOOST_TEST(witness.use_count() == 1);
  BOOST_TEST(uses_from_this_file()[way](cache, ctx()));
  BOOST_TEST(uses_without_exceptions()[way](cache, ctx()));
}

BOOST_FIXTURE_TEST_CASE(a_throw_through_the_users_inline_code_frees_the_lock, throwing_source) {
  const users_wrapper wrapper{cache};
  BOOST_CHECK_THROW(static_cast<void>(wrapper.resolve(ctx())), std::runtime_error);
  BOOST_TEST(ask_through_wrapper(wrapper, ctx()));
}

BOOST_AUTO_TEST_SUITE_END()
