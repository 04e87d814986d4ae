#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <roster/aws/detail/imds.hpp>
#include <roster/aws/detail/notice_values.hpp>
#include <roster/aws/detail/profile.hpp>
#include <roster/detail/notice_tally.hpp>
#include <roster/end_notice.hpp>
#include <roster/net/detail/notice_key.hpp>
#include <roster/net/detail/request_slots.hpp>

namespace roster::detail {

/// Asks this instance's metadata service whether the instance is going to end.
class instance_notices {
 public:
  instance_notices(net::any_transport transport, std::string profile)
      : slots_{std::move(transport), key_count + 1}, profile_{std::move(profile)} {}

  /// A reader that shares nothing with `transport`; empty if that cannot make another.
  static notice_reader reader_beside(const net::any_transport& transport, std::string profile) {
    auto own = transport.another();
    if (!own) return {};
    return [self = std::make_shared<instance_notices>(std::move(*own), std::move(profile))](
               const context& ctx) { return self->read(ctx); };
  }

  result<std::optional<end_notice>> read(const context& ctx) {
    if (auto found = locate(ctx); !found) return found.error();
    if (!token_.empty()) ask_keys(ctx);
    // At first, and whenever the keys have refused a token that has expired.
    if (token_.empty()) {
      if (auto renewed = renew_token(ctx); renewed) {
        ask_keys(ctx);
      } else {
        tally_.add_failure(renewed.error());
      }
    }
    for (const notice_key& key : keys_) {
      const auto failure = key.failure();
      if (failure && has_had_token_) tally_.add_failure(*failure);
    }
    tally_.add(keys_[spot].notice("preemption"));
    tally_.add(keys_[lifecycle].notice("scale-in"));
    tally_.add(keys_[events].notice("maintenance"));
    return tally_.finish();
  }

 private:
  enum key_number : unsigned char { spot, lifecycle, events, key_count };
  static constexpr std::size_t token_slot = key_count;

  result<void> locate(const context& ctx) {
    if (!base_.empty()) return {};
    // A broken profile is for `resolve` to report.
    const imds_endpoint endpoint{aws_profile::load(profile_, ctx).value_or({}), ctx};
    if (!endpoint.expected(ctx)) return fail(errc::absent, "this is not an EC2 instance");
    base_ = endpoint.base;
    on_ec2_ = has_ec2_firmware(ctx);
    return {};
  }

  void ask_keys(const context& ctx) {
    for (std::size_t i = 0; i < key_count; ++i) {
      slots_.send(i, imds_value_request(base_, keys_[i].path(), token_), ctx);
    }
    slots_.await(ctx);
    for (std::size_t i = 0; i < key_count; ++i) {
      const auto got = slots_.take(i);
      if (!got) continue;
      if (got->reply && got->reply->status == 401) token_.clear();
      keys_[i].take(*got);
    }
  }

  result<void> renew_token(const context& ctx) {
    slots_.send(token_slot, imds_token_request(base_, "21600"), ctx);
    slots_.await(ctx);
    const auto got = slots_.take(token_slot);
    const auto kept = got ? keep_token(got->reply) : error{errc::timeout, "there is no answer yet"};
    if (kept) return {};
    const error cause = kept.error().within("asking the instance metadata service for a token");
    // It may be turned off, or named by a variable and not there. Once it has answered, it is
    // merely failing.
    const bool missing =
        cause.code() == errc::permission_denied || (cause.code() == errc::unreachable && !on_ec2_);
    return missing && !has_had_token_ ? recoded(cause, errc::absent, false) : cause;
  }

  result<void> keep_token(const result<net::response>& reply) {
    if (!reply) return reply.error();
    if (auto sound = check_imds_reply(*reply); !sound) return sound;
    const std::string_view token = trim(reply->body);
    if (token.empty() || !made_of(token, "+/=-_.")) {
      return fail(errc::bad_reply, "the reply is not a token");
    }
    token_ = token;
    has_had_token_ = true;
    return {};
  }

  std::array<notice_key, key_count> keys_{{
      {"meta-data/spot/instance-action", parse_spot_action},
      {"meta-data/autoscaling/target-lifecycle-state", parse_target_state},
      {"meta-data/events/maintenance/scheduled", parse_scheduled_events},
  }};
  request_slots slots_;
  notice_tally tally_;
  std::string profile_;
  std::string base_;
  std::string token_;
  bool on_ec2_ = false;
  bool has_had_token_ = false;
};

}  // namespace roster::detail
