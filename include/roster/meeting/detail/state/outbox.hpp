#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <roster/error.hpp>
#include <roster/meeting/detail/wire/messages.hpp>
#include <roster/result.hpp>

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
  contact to{};
};

/// Read the source, and answer with `listed`.
struct list_source {};

/// Nobody needs the listing in progress.
struct cancel_listing {};

/// All have accepted this list, and this member's work may start.
struct started {
  shared_proposal list;
  positions own;
  bool is_readmitted = false;  // To a round that was running already.
};

/// A round of hosts runs, and this one is a spare of it.
struct standing_by {
  shared_proposal list;
};

/// That round has ended.
struct stood_down {
  stop why;
};

/// This member's work must not run past this time, whatever becomes of this process.
struct new_deadline {
  time_point until;
};

/// What is to be said for this member, and to whom, if it ends and none of its work is left.
struct last_words {
  farewell said;
  std::vector<contact> to;

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.said);
    field(2, x.to);
  }
};

/// The member has given up, as it was asked to.
struct gave_up {
  std::optional<status> as_leader;
  bool has_leader = false;
};

/// The member will never start, and has left.
struct cannot_start {
  error why;
};

/// The job is over, and nobody needs to hear that from this member.
struct dismissed {};

/// Check this host, and answer with `fitness().set_result`.
struct check_due {
  std::uint64_t ticket = 0;
};

/// Ask the lease's engine, and answer with `lease_answered`.
struct lease_request {
  enum class kind {
    acquire,  // Then, if `job` is recorded as a success, release again.
    renew,
    release,
    record_success,  // Then release.
  };

  kind what = kind::acquire;
  std::uint64_t ticket = 0;
  std::uint64_t job = 0;
  std::uint64_t round = 0;
  round_id ended{};  // A holder that leads no more, and its round; if one is known.
};

struct lease_answer {
  result<std::uint64_t> round = std::uint64_t{0};
  std::string succeeded_at{};
};

/// News for the program around the protocol. A `stop` ends the round, and a `job_result` the job.
/// After a `release`, the member has left.
using notice = std::variant<list_source, cancel_listing, status, started, new_deadline, last_words,
                            gathered, stop, gave_up, cannot_start, job_result, dismissed,
                            lease_request, standing_by, stood_down, control_reply, release,
                            host_loss, check_due, host_set_aside, verdict, survey, survey_result>;

class outbox {
 public:
  link_id dial(contact to) {
    last_link_ += 2;
    actions.push_back({action::kind::dial, last_link_, {}, std::move(to)});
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
