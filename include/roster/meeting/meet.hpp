#pragma once

#include <memory>
#include <utility>

#include <roster/meeting/detail/io/live_round.hpp>
#include <roster/meeting/detail/io/port_holder.hpp>
#include <roster/meeting/detail/meeting_terms.hpp>
#include <roster/meeting/detail/source_reader.hpp>
#include <roster/meeting/meet_options.hpp>
#include <roster/meeting/meeting.hpp>

namespace roster {
namespace detail::protocol {

class only_round final : public live_round {
 public:
  using live_round::live_round;

  result<void> outlast_exec() override { return start_port_holder(client().close_but_keep_port()); }
};

inline namespace ROSTER_DETAIL_MODE {

inline result<meeting> meet_by(const source_reader& source, const meet_options& options,
                               const meeting_terms& terms, const context& given) {
  const context ctx = given.with_default_timeout(default_wait_timeout);
  if (auto go = ctx.may_continue(); !go) return go.error();
  const auto own = config_of_meeting(options, terms, source.metered, ctx);
  if (!own) return own.error();
  const auto client = std::make_shared<blocking_client>(*own, options);
  if (auto opened = client->rounds().open(source, ctx); !opened) return opened.error();
  auto agreed = client->await_round(&source, duration::max(), ctx);
  if (!agreed) return agreed.error();
  if (agreed->round.is_readmitted) {
    ctx.log(log_level::warning,
            cat("this member has taken its place back in a job that is running; if it is meant to ",
                "start a new one, give that its own ", option_name{"meet_options::run_id"}));
  }
  auto round = std::make_unique<only_round>(client, std::move(*agreed), given, "meet");
  round->number = 1;
  return meeting{std::move(round)};
}

}  // namespace ROSTER_DETAIL_MODE
}  // namespace detail::protocol

inline namespace ROSTER_DETAIL_MODE {

/// Waits until the members that the source lists have come, and all have accepted one list. The
/// source is read only on the calling thread. It ends at the context's deadline, or else after
/// `default_wait_timeout`, saying who is missing and why.
template <class Resolver, class = detail::protocol::if_resolver<Resolver>>
result<meeting> meet(Resolver&& source, const meet_options& options = {}, const context& ctx = {}) {
  return detail::protocol::meet_by(detail::protocol::reader_of(source), options, {}, ctx);
}

}  // namespace ROSTER_DETAIL_MODE
}  // namespace roster
