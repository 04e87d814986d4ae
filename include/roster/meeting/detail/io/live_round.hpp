#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <roster/meeting/detail/io/blocking_client.hpp>
#include <roster/meeting/meeting.hpp>

namespace roster::detail::protocol {

/// A round as a `meeting` shows it, with the member's side of the collectives.
class live_round : public round_handle {
 public:
  /// `ctx` was given to the function `given_to`.
  live_round(std::shared_ptr<blocking_client> client, agreed_round agreed, context ctx,
             const char* given_to)
      : client_{std::move(client)},
        watch_{std::move(agreed.watch)},
        round_{agreed.round.list->id},
        is_first_{agreed.round.own.front() == 0},
        ctx_{std::move(ctx)},
        given_to_{given_to} {
    const proposal& list = *agreed.round.list;
    cluster = std::move(agreed.cluster);
    id = id_of(list);
    number = round_.number;
    ended_descriptor = watch_->descriptor();
    if (list.changes) {
      lost_ranks.assign(list.changes->lost.begin(), list.changes->lost.end());
      new_ranks.assign(list.changes->added.begin(), list.changes->added.end());
      return;
    }
    const std::int32_t first = list.facts.slice_first_rank;
    for (const entry& each : list.entries->items) {
      if (has_rank(each.job))
        new_ranks.push_back(first + static_cast<std::int32_t>(new_ranks.size()));
    }
  }

  bool has_ended() noexcept override { return watch_->has_ended(); }
  std::optional<error> why_ended() override { return watch_->why_ended(); }

  result<std::string> broadcast(std::string_view bytes, const context* ctx) override {
    auto all = take_part(collective_kind::broadcast, is_first_ ? bytes : std::string_view{}, ctx);
    if (!all) return all.error();
    return std::move(all->parts.bytes);
  }

  result<std::vector<std::string>> all_gather(std::string_view bytes, const context* ctx) override {
    const auto all = take_part(collective_kind::all_gather, bytes, ctx);
    if (!all) return all.error();
    std::vector<std::string> parts;
    std::string_view rest = all->parts.bytes;
    for (const std::uint32_t size : all->sizes) {
      rest.remove_prefix(parts.emplace_back(rest.substr(0, size)).size());
    }
    if (parts.size() == cluster.spec().num_tasks()) return parts;
    return error{errc::bad_reply, "all_gather: the leader's answer lacks a part for each member"};
  }

  result<void> barrier(const context* ctx) override {
    if (auto all = take_part(collective_kind::barrier, {}, ctx); !all) return all.error();
    return {};
  }

  result<void> outlast_exec() override {
    return error{errc::unsupported, "a membership cannot outlast exec; use meet for that"};
  }

 protected:
  blocking_client& client() { return *client_; }

 private:
  result<gathered> take_part(collective_kind kind, std::string_view bytes, const context* own) {
    if (!failure_) failure_ = watch_->why_ended();
    if (!failure_ && bytes.size() > limits::shared_bytes) {
      failure_ = fail(errc::limit_exceeded, bytes.size(), " bytes are over the limit of ",
                      limits::shared_bytes);
      client_->abandon(round_, *watch_, *failure_, clock::now());
    }
    if (failure_) return failure_->within(name_of(kind));
    client_->rounds().post(
        [round = round_, part = contribute{kind, {std::string{bytes}}}](
            node& member, time_point) mutable { member.give(round, std::move(part)); });
    auto all =
        await_parts(own != nullptr ? *own : ctx_, own != nullptr ? name_of(kind) : given_to_);
    if (all) return std::move(*all);
    return failure_->within(name_of(kind));
  }

  // An answer that has come before the round's end counts.
  std::optional<gathered> await_parts(const context& given, const char* given_to) {
    const context ctx = given.with_default_timeout(default_wait_timeout);
    const time_point start = clock::now();
    std::optional<open_collective> open;
    for (result<void> go; go; go = ctx.may_continue()) {
      const bool is_over = watch_->has_ended();
      const duration nap = can_be_cancelled(ctx) ? cancellation_latency : timing::progress_repeat;
      const duration patience = std::min(nap, time_left(clock::now(), ctx.deadline()));
      auto news = watch_->notices.take(is_over ? duration{} : patience);
      if (!news && is_over) {
        failure_ = watch_->why_ended();
        return std::nullopt;
      }
      if (!news) continue;
      if (auto* all = std::get_if<gathered>(&*news)) return std::move(*all);
      if (const auto* told = std::get_if<status>(&*news)) open = told->collective;
    }
    const error why = client_->abandon(round_, *watch_, ctx.may_continue().error(), start, open);
    failure_ = with_owner_of_deadline(why, given, given_to);
    return std::nullopt;
  }

  const std::shared_ptr<blocking_client> client_;
  const std::shared_ptr<round_watch> watch_;
  const round_id round_;
  const bool is_first_;
  const context ctx_;
  const char* const given_to_;
  std::optional<error> failure_;  // Of the first collective that has failed.
};

}  // namespace roster::detail::protocol
