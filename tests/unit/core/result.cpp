#include <roster/result.hpp>

#ifndef _WIN32
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#endif

#include <csignal>
#include <cstdio>
#include <memory>
#include <string>
#include <system_error>
#include <type_traits>
#include <vector>

#include <roster/error_code.hpp>
#include <roster/format/hosts.hpp>
#include <roster/os/read_file.hpp>
#include <roster/source/first_of.hpp>
#include <roster/source/merge.hpp>

#include "support/scratch.hpp"
#include "support/sequence.hpp"

BOOST_AUTO_TEST_SUITE(results_and_errors)

using roster::errc;
using roster::error;
using roster::result;
using test::fails;

error full_disk() {
  return error{errc::io, "the disk is full", true}.with_hint("free some; then try again");
}

#ifndef _WIN32
// What `misuse` writes to standard error, in a process of its own that must abort.
template <class Misuse>
std::string last_words(Misuse misuse) {
  const test::scratch folder;
  const std::string path = folder.path("stderr");
  const pid_t child = ::fork();
  if (child == 0) {
    const rlimit no_core{};
    ::setrlimit(RLIMIT_CORE, &no_core);
    std::signal(SIGABRT, SIG_DFL);
    ::dup2(::creat(path.c_str(), 0600), STDERR_FILENO);
    misuse();
    ::_exit(0);
  }
  int status = 0;
  ::waitpid(child, &status, 0);
  BOOST_TEST((WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT));
  return test::must(roster::os::read_file(path));
}

BOOST_AUTO_TEST_CASE(reading_a_failure_tells_why_before_it_aborts) {
  const result<std::string> failed = full_disk();
  for (const std::string& said : {last_words([&] { static_cast<void>(failed.value()); }),
                                  last_words([&] { static_cast<void>(*failed); }),
                                  last_words([&] { static_cast<void>(failed->size()); }),
                                  last_words([] { result<void>{full_disk()}.value(); })}) {
    BOOST_TEST(said.find(full_disk().message() + "\n") != std::string::npos, said);
  }
  BOOST_TEST(last_words([] { static_cast<void>(result<int>{1}.error()); }).find("successful") !=
             std::string::npos);
}
#endif

static_assert(std::is_same_v<decltype(std::declval<result<int>>().value()), int>);
static_assert(std::is_same_v<decltype(std::declval<const result<int>>().value()), int>);

BOOST_AUTO_TEST_CASE(the_value_of_a_temporary_outlives_it) {
  int sum = 0;
  for (const int each : result<std::vector<int>>{std::vector{1, 2, 3}}.value()) sum += each;
  BOOST_TEST(sum == 6);
}

BOOST_AUTO_TEST_CASE(a_chain_runs_until_its_first_failure) {
  const auto port = [](const std::string& text) { return roster::detail::parse_port(text); };
  const auto next = [](int number) { return number + 1; };
  BOOST_TEST(result<std::string>{"70"}.and_then(port).transform(next).value() == 71);
  fails(result<std::string>{"x"}.and_then(port).transform(next), errc::invalid_input, {"\"x\""});

  int calls = 0;
  const result<int> failed = full_disk();
  const result<void> passed_on = failed.transform([&calls](int) { ++calls; });
  fails(passed_on.and_then([&calls] { return result<int>{++calls}; }), errc::io, {"disk"});
  BOOST_TEST(passed_on.error().hint() == full_disk().hint());
  BOOST_TEST(calls == 0);
  BOOST_TEST(result<void>{}.transform([&calls] { return ++calls; }).value() == 1);
}

BOOST_AUTO_TEST_CASE(a_step_may_move_or_change_the_value_or_be_a_member) {
  using owner = std::unique_ptr<int>;
  BOOST_TEST(
      result<owner>{std::make_unique<int>(7)}.transform([](owner held) { return *held; }).value() ==
      7);
  result<int> number = 1;
  BOOST_TEST(number.transform([](int& held) { ++held; }).has_value());
  BOOST_TEST(*number == 2);
  const auto workers = [] { return result<roster::resolution>{test::workers("oak,fir")}; };
  BOOST_TEST(workers().and_then(&roster::resolution::world_size).value() == 2);
  BOOST_TEST(workers().transform(&roster::resolution::origin).value() == "the list");
}

BOOST_AUTO_TEST_CASE(a_hint_is_kept_apart_and_in_the_message) {
  const error placed = full_disk().within("saving");
  BOOST_TEST(placed.message() == "saving: the disk is full; free some; then try again");
  BOOST_TEST(placed.hint() == "free some; then try again");
  BOOST_TEST(placed.retryable());
  BOOST_TEST(error(errc::io, "one; two").hint().empty());
}

BOOST_AUTO_TEST_CASE(a_hint_comes_through_readers_and_combinators) {
  BOOST_TEST(test::hint_of(roster::format::hosts{}.read("oak\nfir slots=x")) ==
             "write HOST slots=N, N from 1 to 65535");
  const test::sequence absent{error{errc::absent, "no A"}.with_hint("set A")};
  const test::sequence present{test::workers("oak")};
  BOOST_TEST(test::hint_of(roster::first_of{absent, absent}.resolve({})) == "set A");
  BOOST_TEST(test::hint_of(roster::merge{present, absent}.resolve({})) == "set A");
}

BOOST_AUTO_TEST_CASE(a_code_has_a_name_and_converts_to_error_code) {
  BOOST_TEST(to_string(errc::not_found) == "not_found");
  BOOST_TEST(to_string(static_cast<errc>(99)) == "error 99");
  const std::error_code late = errc::timeout;
  BOOST_TEST((late == errc::timeout));
  BOOST_TEST((late == std::errc::timed_out));
  BOOST_TEST((late != std::errc::io_error));
  BOOST_TEST(late.message() == "timeout");
  BOOST_TEST(std::string{late.category().name()} == "roster");
  BOOST_TEST((make_error_code(full_disk()) == errc::io));
}

BOOST_AUTO_TEST_SUITE_END()
