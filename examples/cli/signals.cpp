#include "signals.hpp"

#include <array>
#include <csignal>

namespace cli {
namespace {

struct caught_signal {
  int number;
  struct sigaction original {};
};

std::array<caught_signal, 3> caught_signals{{{SIGINT}, {SIGTERM}, {SIGHUP}}};
const roster::cancellation interrupted;

}  // namespace

roster::context cancel_on_signals() {
  struct sigaction cancelling {};
  cancelling.sa_handler = [](int) { interrupted.cancel(); };
  cancelling.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (auto& [number, original] : caught_signals) {
    ::sigaction(number, nullptr, &original);
    const bool under_nohup = number == SIGHUP && original.sa_handler == SIG_IGN;
    if (!under_nohup) ::sigaction(number, &cancelling, nullptr);
  }
  return roster::context{}.with_cancellation(interrupted);
}

void restore_signals() {
  for (const auto& [number, original] : caught_signals) ::sigaction(number, &original, nullptr);
}

}  // namespace cli
