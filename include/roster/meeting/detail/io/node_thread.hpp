#pragma once

#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <roster/context.hpp>
#include <roster/detail/mailbox.hpp>
#include <roster/meeting/detail/io/event_loop.hpp>
#include <roster/os/detail/quiet_thread.hpp>
#include <roster/os/detail/wakeup_pipe.hpp>

namespace roster::detail::protocol {

/// Runs a node on a thread of its own, so that nothing the program does costs a heartbeat.
class node_thread {
 public:
  /// What to do to the node, on that thread.
  using command = std::function<void(node&, time_point now)>;

  /// These are called on that thread, and must not block.
  struct handlers {
    std::function<void(notice&)> on_notice;
    std::function<void(const error&)> on_fault;
  };

  /// Listens at once, on `listen_address` or else as the listing needs, if there is one yet. Calls
  /// wait until `start`.
  static result<std::unique_ptr<node_thread>> open(config own, const std::string& listen_address,
                                                   const shared_listing& listed,
                                                   any_signer signer) {
    std::uint64_t random[2] = {};
    if (::getentropy(random, sizeof random) != 0) return system_failure("get", "random bytes");
    auto wakeup = wakeup_pipe::open();
    if (!wakeup) return wakeup.error();
    const bool follows_listing = listen_address.empty();
    auto port = listener::open(
        follows_listing && listed ? addresses_for(*listed) : std::vector{listen_address}, own.port);
    if (!port) return port.error();
    own.port = port->first_port();
    auto member =
        std::make_unique<node>(std::move(own), random[0] | 1U, random[1] | 1U, port->offset());
    return std::make_unique<node_thread>(std::move(member), std::move(*port), follows_listing,
                                         std::move(signer), std::move(*wakeup));
  }

  node_thread(std::unique_ptr<node> member, listener port, bool follows_listing, any_signer signer,
              wakeup_pipe wakeup)
      : member_{std::move(member)},
        loop_{*member_, std::move(port), std::move(signer)},
        follows_listing_{follows_listing},
        wakeup_{std::move(wakeup)} {}

  ~node_thread() { close(); }

  void start(handlers given) {
    handlers_ = std::move(given);
    thread_ = start_quiet_thread([this] { run(); });
  }

  void post(command work) {
    commands_.put(std::move(work));
    wakeup_.wake();
  }

  void post_listing(shared_listing listed) {
    post([this, fresh = std::move(listed)](node& member, time_point now) {
      if (follows_listing_ && fresh->size() != 0) loop_.listen_on(addresses_for(*fresh));
      member.listed(fresh, now);
    });
  }

  /// Leaves, once all that was said has been delivered, or `is_hurried()`. The port stays taken.
  void close(const std::function<bool()>& is_hurried = {}) {
    if (!thread_.joinable()) return;
    closing_ = true;
    wakeup_.wake();
    while (is_hurried && !has_closed_.take(cancellation_latency)) {
      hurried_ = is_hurried();
      wakeup_.wake();
    }
    thread_.join();
  }

  /// After `close`, frees the descriptors of the links that have ended.
  void close_links() { loop_.close_links(); }

  /// After `close_links`, answers calls on this thread until `end` is readable.
  void answer_calls_until(const descriptor& end) {
    handlers_ = {[](const notice&) {}, [](const error&) {}};
    member_->offer_list();
    loop_.take_calls_again();
    while (!step(end)) {
    }
  }

  /// The sockets on which it listens. Only after `close`.
  const std::vector<descriptor>& ports() const { return loop_.ports(); }

  incarnation self() const { return member_->self(); }

 private:
  void run() {
    while (!closing_) {
      obey();
      if (step(wakeup_.reader())) wakeup_.clear();
    }
    obey();
    member_->leave(clock::now());
    loop_.perform(clock::now());
    pass_on_notices();
    loop_.hang_up_all(clock::now());
    while (loop_.has_words_in_flight() && !hurried_) {
      if (loop_.wait(wakeup_.reader(), never)) wakeup_.clear();
    }
    has_closed_.put(true);
  }

  void obey() {
    while (auto work = commands_.take()) (*work)(*member_, clock::now());
  }

  bool step(const descriptor& wake) {
    const time_point now = clock::now();
    member_->tick(now);
    loop_.perform(now);
    if (loop_.is_out_of_descriptors()) {
      handlers_.on_fault(system_failure("call", "the other members", EMFILE));
    }
    pass_on_notices();
    return loop_.wait(wake, member_->next_tick(now));
  }

  void pass_on_notices() {
    for (notice& each : std::exchange(member_->out.notices, {})) handlers_.on_notice(each);
  }

  const std::unique_ptr<node> member_;
  event_loop loop_;
  const bool follows_listing_;
  wakeup_pipe wakeup_;
  mailbox<command> commands_;
  handlers handlers_;
  std::atomic<bool> closing_{false};
  std::atomic<bool> hurried_{false};
  mailbox<bool> has_closed_;
  std::thread thread_;
};

}  // namespace roster::detail::protocol
