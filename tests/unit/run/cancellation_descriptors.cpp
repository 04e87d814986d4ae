#include <roster/os/detail/cancellation_descriptors.hpp>

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "support/test.hpp"

BOOST_AUTO_TEST_SUITE(waiting_for_cancellation)

bool would_wake(const roster::context& ctx) {
  const auto all = roster::detail::cancellation_descriptors(ctx).value();
  return std::any_of(all.begin(), all.end(), [](int number) {
    pollfd wanted{number, POLLIN, 0};
    return ::poll(&wanted, 1, 0) == 1;
  });
}

BOOST_AUTO_TEST_CASE(any_flag_of_a_context_wakes_whenever_it_was_raised) {
  const roster::cancellation first;
  const auto ctx = roster::context{}.with_cancellation(first).with_cancellation({});
  BOOST_TEST(!would_wake(ctx));
  first.cancel();
  BOOST_TEST(would_wake(ctx));

  const roster::cancellation early;
  early.cancel();
  BOOST_TEST(would_wake(roster::context{}.with_cancellation(early)));
}

BOOST_AUTO_TEST_CASE(a_fork_wakes_only_itself) {
  const roster::cancellation flag;
  const auto ctx = roster::context{}.with_cancellation(flag);
  BOOST_TEST(!would_wake(ctx));
  const pid_t child = ::fork();
  if (child == 0) {
    flag.cancel();
    ::_exit(would_wake(ctx) ? 0 : 1);
  }
  int status = -1;
  ::waitpid(child, &status, 0);
  BOOST_TEST(status == 0);
  BOOST_TEST(!would_wake(ctx));
}

BOOST_AUTO_TEST_SUITE_END()
