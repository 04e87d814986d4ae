// The least that starts a Cortex-M. The program has no variables to set up, and reports to the
// debugger or emulator by semihosting.

#include "cluster.hpp"

extern "C" [[noreturn]] void reset() {
  constexpr unsigned sys_exit = 0x18;
  constexpr unsigned success = 0x20026;
  constexpr unsigned failure = 0x20023;
  const unsigned reason = self_test() ? success : failure;
  asm volatile("mov r0, %0; mov r1, %1; bkpt 0xab" : : "r"(sys_exit), "r"(reason) : "r0", "r1");
  for (;;) asm volatile("wfi");
}
