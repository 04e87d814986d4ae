// What Boost calls in place of a throw where exceptions are off.

#include <cstdio>
#include <cstdlib>
#include <exception>

namespace boost {

struct source_location;

[[noreturn]] void throw_exception(const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  std::abort();
}

[[noreturn]] void throw_exception(const std::exception& failure, const source_location& /*at*/) {
  throw_exception(failure);
}

}  // namespace boost
