// Stands in for the commonest macros of Boost.Test where exceptions are off. Its folder goes first
// on the include path. A file that uses any other macro is left to the real Boost.Test.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <sstream>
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

inline bool fail(const char* file, int line, const std::ostringstream& text) {
  ++failures;
  std::fprintf(stderr, "%s:%d: failed in %s: %s\n", file, line, current, text.str().c_str());
  return false;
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
   ::plain_test::fail(__FILE__, __LINE__, std::ostringstream{} << #condition " " << message))
#define BOOST_TEST(...) PLAIN_TEST_CHECK(__VA_ARGS__, "", )
#define BOOST_TEST_REQUIRE(...) (BOOST_TEST(__VA_ARGS__) ? void() : std::exit(1))
#define BOOST_TEST_CONTEXT(...)

#ifdef BOOST_TEST_MODULE
int main() {
  for (const auto& each : plain_test::cases) {
    plain_test::current = each.name;
    each.run();
  }
  std::printf("%zu cases, %d checks, %d failures\n", plain_test::cases.size(), plain_test::checks,
              plain_test::failures);
  return plain_test::failures == 0 && plain_test::checks > 0 ? 0 : 1;
}
#endif
