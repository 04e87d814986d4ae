#include <cstdio>
#include <string_view>

#include "timing.hpp"

int main(int argc, char** argv) {
  const std::string_view which = argc == 2 ? argv[1] : "";
  if (which == "codec") {
    bench::compare_codecs();
  } else if (which == "growth") {
    bench::measure_growth();
  } else {
    std::fputs("usage: roster-bench codec|growth\n", stderr);
    return 2;
  }
}
