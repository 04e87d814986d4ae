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
// Never destroyed, since a signal can come while the process exits.
const roster::cancellation& interrupted = *new roster::cancellation;

void catch_signals(int flags) {
  struct sigaction cancelling {};
  cancelling.sa_handler = [](int) { interrupted.cancel(); };
  cancelling.sa_flags = flags;
  for (const auto& [number, original] : caught_signals) {
    const bool under_nohup = number == SIGHUP && original.sa_handler == SIG_IGN;
    if (!under_nohup) ::sigaction(number, &cancelling, nullptr);
  }
}

}  // namespace

roster::context cancel_on_signals() {
  for (auto& [number, original] : caught_signals) ::sigaction(number, nullptr, &original);
  catch_signals(static_cast<int>(SA_RESETHAND | SA_RESTART));
  return roster::context{}.with_cancellation(interrupted);
}

void outlast_repeated_signals() {
  catch_signals(SA_RESTART);
}

void restore_signals() {
  for (const auto& [number, original] : caught_signals) ::sigaction(number, &original, nullptr);
}

}  // namespace cli
