// libFuzzer's entry points. ROSTER_FUZZ_TARGET names the target, so that all share one build, and
// its seeds are written to the folder ROSTER_FUZZ_CORPUS.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <string>

#include "target.hpp"

namespace {

const fuzz::target* chosen = nullptr;

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* name = std::getenv("ROSTER_FUZZ_TARGET");
  const auto found = fuzz::target::all().find(name != nullptr ? name : "");
  fuzz::require(found != fuzz::target::all().end(), "ROSTER_FUZZ_TARGET names a target");
  chosen = found->second;
  if (const char* corpus = std::getenv("ROSTER_FUZZ_CORPUS")) {
    for (std::size_t i = 0; i < chosen->seeds.size(); ++i) {
      std::ofstream{corpus + ("/seed-" + std::to_string(i)), std::ios::binary} << chosen->seeds[i];
    }
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  chosen->run({reinterpret_cast<const char*>(data), size});
  return 0;
}
