#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <roster/meeting/detail/messages.hpp>

// All that the protocol wants done. It does no I/O and reads no clock itself.
namespace roster::detail::protocol {

/// Names a connection. Those that a member makes are even, and those that it takes are odd.
using link_id = std::uint64_t;

constexpr bool is_outgoing(link_id link) {
  return link % 2 == 0;
}

/// A step on the network.
struct action {
  enum class kind { dial, send, hang_up };

  kind what;
  link_id link;
  shared_message said{};
  std::string host{};
  std::uint16_t port = 0;
};

/// Read the source, and answer with `listed`.
struct list_source {};

/// Nobody needs the listing in progress.
struct cancel_listing {};

/// All have accepted this list.
struct started {
  std::shared_ptr<const proposal> list;
};

/// The member has given up, and will not start.
struct gave_up {
  std::string summary;
};

/// The job is over, and nobody needs to hear that from this member.
struct adjourned {};

/// The driver cannot open a connection, for the limit on open files.
struct out_of_descriptors {};

/// Ask the lease's engine, and answer with `lease_answered`.
struct lease_request {
  enum class kind { acquire, renew, release };

  kind what = kind::acquire;
  std::uint64_t ticket = 0;
  std::uint64_t round = 0;
  round_id ended{};  // A round that is known to be over, if there is one.
};

/// News for the program around the protocol. A `stop` ends the round, and a `verdict` the job.
using notice = std::variant<list_source, cancel_listing, standing, started, gathered, stop, gave_up,
                            verdict, adjourned, lease_request, out_of_descriptors>;

class outbox {
 public:
  link_id dial(std::string host, std::uint16_t port) {
    last_link_ += 2;
    actions.push_back({action::kind::dial, last_link_, {}, std::move(host), port});
    return last_link_;
  }

  void send(link_id link, shared_message said) {
    actions.push_back({action::kind::send, link, std::move(said)});
  }

  void send(link_id link, message said) { send(link, share(std::move(said))); }

  /// What was sent before is still delivered. The protocol hears no more of the link.
  void hang_up(link_id link) { actions.push_back({action::kind::hang_up, link}); }

  void tell(notice news) { notices.push_back(std::move(news)); }

  std::uint64_t new_ticket() { return ++last_ticket_; }

  static shared_message share(message said) {
    return std::make_shared<const message>(std::move(said));
  }

  std::vector<action> actions;
  std::vector<notice> notices;

 private:
  link_id last_link_ = 0;
  std::uint64_t last_ticket_ = 0;
};

}  // namespace roster::detail::protocol
