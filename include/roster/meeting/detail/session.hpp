#pragma once

#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <utility>

#include <roster/detail/mailbox.hpp>
#include <roster/meeting/detail/switchboard.hpp>
#include <roster/os/detail/quiet_thread.hpp>
#include <roster/os/detail/wakeup_pipe.hpp>

namespace roster::detail::protocol {

/// Runs a participant on a thread of its own, so that nothing the program does costs a heartbeat.
class session {
 public:
  /// What to do to the participant, on that thread.
  using errand = std::function<void(participant&, time_point now)>;
  /// Takes notices on that thread, and must not block.
  using listener = std::function<void(notice)>;

  /// Listens at once. Calls wait until `start`.
  static result<std::unique_ptr<session>> open(rules own, const std::string& listen_address,
                                               any_signer signer) {
    incarnation self = 0;
    if (::getentropy(&self, sizeof self) != 0) return system_failure("get", "random bytes");
    auto wakeup = wakeup_pipe::open();
    if (!wakeup) return wakeup.error();
    auto door = doorway::open(listen_address, own.port);
    if (!door) return door.error();
    own.port = door->first_port();
    return std::make_unique<session>(std::move(own), self | 1U, std::move(*door), std::move(signer),
                                     std::move(*wakeup));
  }

  session(rules own, incarnation self, doorway door, any_signer signer, wakeup_pipe wakeup)
      : member_{std::move(own), self, door.door()},
        board_{member_, std::move(door), std::move(signer)},
        wakeup_{std::move(wakeup)} {}

  ~session() { close(); }

  void start(listener tell) {
    tell_ = std::move(tell);
    thread_ = start_quiet_thread([this] { run(); });
  }

  void post(errand work) {
    errands_.put(std::move(work));
    wakeup_.wake();
  }

  /// Leaves, once all that was said has been delivered. The port stays taken.
  void close() {
    if (!thread_.joinable()) return;
    closing_ = true;
    wakeup_.wake();
    thread_.join();
  }

  /// After `close`, answers calls on this thread until `end` is readable.
  void answer_calls_until(const descriptor& end) {
    tell_ = [](const notice&) {};
    board_.take_calls_again();
    while (!board_.wait(end, never)) board_.perform(clock::now());
  }

  /// The socket on which it listens. Only after `close`.
  const descriptor& door() const { return board_.door(); }

  incarnation self() const { return member_.self(); }

 private:
  void run() {
    while (!closing_) {
      while (auto work = errands_.take()) (*work)(member_, clock::now());
      const time_point now = clock::now();
      member_.tick(now);
      board_.perform(now);
      if (board_.is_out_of_descriptors()) tell_(out_of_descriptors{});
      for (notice& each : std::exchange(member_.out.notices, {})) tell_(std::move(each));
      if (board_.wait(wakeup_.reader(), member_.next_tick(now))) wakeup_.clear();
    }
    while (auto work = errands_.take()) (*work)(member_, clock::now());
    member_.leave(clock::now());
    board_.perform(clock::now());
    board_.hang_up_all(clock::now());
    while (board_.has_words_in_flight()) board_.wait(descriptor{}, never);
  }

  participant member_;
  switchboard board_;
  wakeup_pipe wakeup_;
  mailbox<errand> errands_;
  listener tell_;
  std::atomic<bool> closing_{false};
  std::thread thread_;
};

}  // namespace roster::detail::protocol
