#include <atomic>
#include <chrono>
#include <future>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include <roster/net/detail/name_lookup.hpp>

#include "support/test.hpp"

BOOST_AUTO_TEST_SUITE(name_lookups)

using roster::detail::name_lookup;
using addresses = std::vector<std::string>;

// Stands for the resolver's state, which glibc frees as a thread ends.
struct slow_to_free {
  ~slow_to_free() {
    std::this_thread::sleep_for(std::chrono::milliseconds{50});
    freed->store(true);
  }
  std::shared_ptr<std::atomic<bool>> freed;
};

BOOST_AUTO_TEST_CASE(an_answered_lookup_leaves_no_thread_behind) {
  const auto freed = std::make_shared<std::atomic<bool>>(false);
  const auto lookup = name_lookup::running([freed] {
    thread_local const slow_to_free state{freed};
    return addresses{"192.0.2.1"};
  });
  BOOST_TEST_REQUIRE(lookup.wait({}).has_value());
  BOOST_TEST(freed->load());
}

BOOST_AUTO_TEST_CASE(a_blocked_lookup_is_not_waited_for) {
  std::promise<void> release;
  const auto outcome = std::make_shared<std::promise<std::future_status>>();
  auto seen = outcome->get_future();
  name_lookup::running([released = release.get_future(), outcome] {
    outcome->set_value(released.wait_for(std::chrono::seconds{10}));
    return addresses{};
  });
  release.set_value();
  BOOST_TEST((seen.get() == std::future_status::ready));
}

BOOST_AUTO_TEST_SUITE_END()
