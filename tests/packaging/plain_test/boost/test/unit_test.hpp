// Stands in for the few macros of Boost.Test that tests/unit uses, on targets that have no
// exceptions or no build of Boost. Its folder goes first on the include path.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <set>
#include <sstream>
#include <string>
#include <vector>

namespace plain_test {

struct test_case {
  const char* name;
  void (*run)();
};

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
#define BOOST_AUTO_TEST_CASE(name)                                                                 \
  struct name {                                                                                    \
    static void test_method();                                                                     \
  };                                                                                               \
  const bool name##_is_listed = (::plain_test::cases.push_back({#name, name::test_method}), true); \
  void name::test_method()

#define PLAIN_TEST_CHECK(condition, message, ...)        \
  (::plain_test::passes(static_cast<bool>(condition)) || \
   ::plain_test::fail(__FILE__, __LINE__, std::ostringstream{} << #condition " " << message))
#define BOOST_TEST(...) PLAIN_TEST_CHECK(__VA_ARGS__, "", )
#define BOOST_TEST_REQUIRE(...) (BOOST_TEST(__VA_ARGS__) ? void() : std::exit(1))
#define BOOST_TEST_CONTEXT(...)

#ifdef BOOST_TEST_MODULE
// The arguments name cases to leave out.
int main(int argc, char** argv) {
  const std::set<std::string> left_out(argv + 1, argv + argc);
  for (const auto& each : plain_test::cases) {
    if (left_out.count(each.name) != 0) continue;
    plain_test::current = each.name;
    each.run();
  }
  std::printf("%zu cases, %d checks, %d failures\n", plain_test::cases.size(), plain_test::checks,
              plain_test::failures);
  return plain_test::failures == 0 && plain_test::checks > 0 ? 0 : 1;
}
#endif
