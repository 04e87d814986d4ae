// Stands in for the few macros of Boost.Test that tests/unit uses, on targets that have no
// exceptions or no build of Boost. Its folder goes first on the include path.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <vector>

namespace plain_test {

struct test_case {
  const char* name;
  void (*run)();
};

inline std::vector<test_case> cases;
inline int checks = 0;
inline int failures = 0;

inline bool check(bool holds, const char* file, int line, const char* text) {
  ++checks;
  if (holds) return true;
  ++failures;
  std::fprintf(stderr, "%s:%d: failed: %s\n", file, line, text);
  return false;
}

}  // namespace plain_test

#define BOOST_AUTO_TEST_SUITE(name) namespace name {
#define BOOST_AUTO_TEST_SUITE_END() }
#define BOOST_AUTO_TEST_CASE(name)                                                         \
  struct name {                                                                            \
    static void run();                                                                     \
  };                                                                                       \
  const bool name##_is_listed = (::plain_test::cases.push_back({#name, name::run}), true); \
  void name::run()

#define PLAIN_TEST_CHECK(condition, ...) \
  ::plain_test::check(static_cast<bool>(condition), __FILE__, __LINE__, #condition)
#define BOOST_TEST(...) PLAIN_TEST_CHECK(__VA_ARGS__, )
#define BOOST_TEST_REQUIRE(...) (BOOST_TEST(__VA_ARGS__) ? void() : std::exit(1))
#define BOOST_TEST_CONTEXT(...)

#ifdef BOOST_TEST_MODULE
int main() {
  for (const auto& each : plain_test::cases) {
    const int earlier = plain_test::failures;
    each.run();
    if (plain_test::failures != earlier) std::fprintf(stderr, "in %s\n", each.name);
  }
  std::printf("%zu cases, %d checks, %d failures\n", plain_test::cases.size(), plain_test::checks,
              plain_test::failures);
  return plain_test::failures == 0 && plain_test::checks > 0 ? 0 : 1;
}
#endif
