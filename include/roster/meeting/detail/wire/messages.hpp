#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include <roster/meeting/detail/wire/control_messages.hpp>
#include <roster/meeting/detail/wire/election_messages.hpp>
#include <roster/meeting/detail/wire/fields.hpp>
#include <roster/meeting/detail/wire/health_messages.hpp>
#include <roster/meeting/detail/wire/round_messages.hpp>
#include <roster/meeting/detail/wire/status.hpp>

// A frame holds one field, whose number says which message it is. The headers above define them.
namespace roster::detail::protocol {

/// A message of a later release, which is ignored.
struct unknown_message {
  static constexpr std::uint32_t number = 1000;

  template <class Self, class Field>
  static void fields(Self&, Field&) {}
};

using message =
    std::variant<unknown_message, invite, invite_ok, refusal, verify, verify_ok, heartbeat,
                 heartbeat_ok, take_over, farewell, ready, assignment, propose, accept, commit,
                 readmit, report, leaving, stop, stop_ok, job_result, job_result_ok, dismiss,
                 turn_away, contribute, gathered, status, will, will_ok, end_warning,
                 control_request, control_reply, release, host_loss, check_result, blame,
                 host_set_aside, verdict, survey, survey_answer, survey_result>;

/// One message may go to every member, and is then held and encoded once.
using shared_message = std::shared_ptr<const message>;

inline std::string encode(const message& said) {
  field_writer writer;
  std::visit([&writer](const auto& body) { writer(body.number, body); }, said);
  return std::move(writer).bytes();
}

template <std::size_t Kind = 0>
void decode_body(const wire_reader& frame, message& said, wire_fault& fault) {
  if constexpr (Kind < std::variant_size_v<message>) {
    if (!frame.is_bytes(std::variant_alternative_t<Kind, message>::number)) {
      return decode_body<Kind + 1>(frame, said, fault);
    }
    field_reader::decode(frame.bytes(), said.emplace<Kind>(), fault);
  }
}

/// Nothing unless `bytes` are exactly one message.
inline std::optional<message> decode(std::string_view bytes) {
  wire_fault fault;
  wire_reader frame{bytes, fault};
  if (!frame.next()) return std::nullopt;
  message said;
  decode_body(frame, said, fault);
  if (frame.next() || fault.what != nullptr) return std::nullopt;
  return said;
}

}  // namespace roster::detail::protocol
