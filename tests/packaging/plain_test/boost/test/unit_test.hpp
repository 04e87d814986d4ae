// Stands in for the commonest macros of Boost.Test, where exceptions are off or Boost.Test has no
// build. It is also quicker to compile. Its folder goes first on the include path. A file that uses
// any other macro is left to the real Boost.Test. The program's arguments are cases to leave out.
#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <string>
#include <vector>

namespace plain_test {

struct test_case {
  const char* name;
  void (*run)();
};

struct no_fixture {};

inline std::vector<test_case> cases;
inline const char* current = "";
inline int checks = 0;
inline int failures = 0;

inline bool passes(bool holds) {
  ++checks;
  return holds;
}

inline std::ostream& fail(const char* file, int line, const char* condition) {
  ++failures;
  return std::cerr << file << ':' << line << ": failed in " << current << ": " << condition << ' ';
}

}  // namespace plain_test

#define BOOST_AUTO_TEST_SUITE(name) namespace name {
#define BOOST_AUTO_TEST_SUITE_END() }
#define BOOST_AUTO_TEST_CASE(name) BOOST_FIXTURE_TEST_CASE(name, ::plain_test::no_fixture)
#define BOOST_FIXTURE_TEST_CASE(name, fixture)                                    \
  struct name : fixture {                                                         \
    void test_method();                                                           \
    static void run_on_a_new_fixture() { name{}.test_method(); }                  \
  };                                                                              \
  const bool name##_is_listed =                                                   \
      (::plain_test::cases.push_back({#name, name::run_on_a_new_fixture}), true); \
  void name::test_method()

#define PLAIN_TEST_CHECK(condition, message, ...)        \
  (::plain_test::passes(static_cast<bool>(condition)) || \
   (::plain_test::fail(__FILE__, __LINE__, #condition) << message << '\n', false))
#define BOOST_TEST(...) PLAIN_TEST_CHECK(__VA_ARGS__, "", )
#define BOOST_TEST_REQUIRE(...) (BOOST_TEST(__VA_ARGS__) ? void() : std::exit(1))
#define BOOST_TEST_CONTEXT(...)

#ifdef BOOST_TEST_MODULE
int main(int count, char** words) {
  std::size_t ran = 0;
  for (const auto& each : plain_test::cases) {
    if (std::count(words + 1, words + count, std::string{each.name}) > 0) continue;
    ++ran;
    plain_test::current = each.name;
    each.run();
  }
  std::printf("%zu cases, %d checks, %d failures\n", ran, plain_test::checks, plain_test::failures);
  return plain_test::failures == 0 && plain_test::checks > 0 ? 0 : 1;
}
#endif
