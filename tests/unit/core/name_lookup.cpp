#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstddef>
#include <filesystem>
#include <future>
#include <iterator>
#include <limits>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include <roster/net/detail/name_lookup.hpp>
#include <roster/ops/check_names.hpp>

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

BOOST_AUTO_TEST_CASE(an_answer_comes_after_the_resolvers_state_is_freed) {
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

// Containers limit threads, and a stalled resolver holds one for each name.
BOOST_AUTO_TEST_CASE(a_blocked_lookup_costs_one_thread) {
  const auto threads = [] {
    return std::distance(std::filesystem::directory_iterator{"/proc/self/task"}, {});
  };
  constexpr int count = 32;
  const auto before = threads();
  const auto started = std::make_shared<std::atomic<int>>(0);
  std::promise<void> release;
  const auto released = release.get_future().share();
  for (int made = 0; made < count; ++made) {
    name_lookup::running([started, released] {
      ++*started;
      released.wait();
      return addresses{};
    });
  }
  while (started->load() < count) std::this_thread::sleep_for(std::chrono::milliseconds{1});
  BOOST_TEST(threads() - before <= count + 2);  // A sanitizer may start its own.
  release.set_value();
}

#ifdef __GLIBC__
// Gives new threads a stack that cannot be had, since a limit on threads does not hold for root.
class no_more_threads {
 public:
  no_more_threads() {
    ::pthread_getattr_default_np(&usual_);
    pthread_attr_t huge;
    ::pthread_attr_init(&huge);
    ::pthread_attr_setstacksize(&huge, std::numeric_limits<std::size_t>::max() / 16 * 15);
    ::pthread_setattr_default_np(&huge);
    ::pthread_attr_destroy(&huge);
  }
  no_more_threads(const no_more_threads&) = delete;
  no_more_threads& operator=(const no_more_threads&) = delete;
  ~no_more_threads() {
    ::pthread_setattr_default_np(&usual_);
    ::pthread_attr_destroy(&usual_);
  }

 private:
  pthread_attr_t usual_{};
};

BOOST_FIXTURE_TEST_CASE(a_thread_that_cannot_start_is_the_lookups_error, no_more_threads) {
  const auto lookup = name_lookup::running([] { return addresses{}; });
  BOOST_TEST_REQUIRE(lookup.wait({}).has_value());
  test::fails(*lookup.answer(), roster::errc::io, {"cannot start a thread"});

  const auto spec = test::must(roster::cluster_spec::make({{"worker", {"localhost:1"}}}));
  const auto findings = roster::check_names(spec);
  BOOST_TEST_REQUIRE(findings.size() == 1U);
  BOOST_TEST(roster::detail::contains(findings[0].message, "not checked"));
}
#endif

// The doorkeeper of a meeting is such a child.
BOOST_AUTO_TEST_CASE(a_forked_child_may_read_and_drop_its_parents_lookups) {
  std::vector<name_lookup> lookups;
  while (lookups.size() < 32) lookups.push_back(name_lookup::running([] { return addresses{}; }));
  // Not `wait`, since the child must be the first to read the answers.
  std::this_thread::sleep_for(std::chrono::milliseconds{200});
  const pid_t child = ::fork();
  BOOST_TEST_REQUIRE(child >= 0);
  if (child == 0) {
    std::signal(SIGSEGV, SIG_DFL);  // Boost.Test would go on with the other tests here.
    for (const name_lookup& each : lookups) each.answer();
    lookups.clear();
    std::raise(SIGKILL);  // At an exit, ThreadSanitizer would miss the parent's threads.
  }
  int status = -1;
  ::waitpid(child, &status, 0);
  BOOST_TEST(WTERMSIG(status) == SIGKILL);
}

BOOST_AUTO_TEST_SUITE_END()
