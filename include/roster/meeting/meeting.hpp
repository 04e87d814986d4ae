#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/meeting/detail/agreed_cluster.hpp>
#include <roster/meeting/detail/io/blocking_client.hpp>
#include <roster/meeting/detail/io/port_holder.hpp>

namespace roster {
namespace detail {
struct meeting_access;
}

/// A list that every member in it has accepted, and the connections between those members. While
/// this object exists, its own thread keeps the connections up and tells latecomers that the job
/// has started.
///
/// The collectives are for a job's start-up data. Every member must call the same ones in the same
/// order, from one thread at a time. Each waits under the context that it is given, or else under
/// the one given to `meet`. If that has no deadline, it waits for `default_wait_timeout`. Once one
/// has failed, all later ones fail too.
class meeting {
 public:
  /// The agreed list, with this process's task set.
  const resolution& cluster() const noexcept { return cluster_; }

  /// Sixteen hexadecimal digits that the members of this meeting share, and no other has.
  const std::string& id() const noexcept { return id_; }

  /// Rank 0's `bytes`, of at most `limits::shared_bytes`. What the others give is ignored.
  ///@{
  result<std::string> broadcast(std::string_view bytes) { return broadcast(bytes, ctx_); }
  result<std::string> broadcast(std::string_view bytes, const context& ctx) {
    auto all = take_part(kind::broadcast, is_first_ ? bytes : std::string_view{}, ctx);
    if (!all) return all.error();
    return std::move(all->parts.bytes);
  }
  ///@}

  /// Every member's `bytes` in rank order, followed by those of tasks without a rank. Each may have
  /// `limits::shared_bytes`, and all together `limits::gathered_bytes`.
  ///@{
  result<std::vector<std::string>> all_gather(std::string_view bytes) {
    return all_gather(bytes, ctx_);
  }
  result<std::vector<std::string>> all_gather(std::string_view bytes, const context& ctx) {
    const auto all = take_part(kind::all_gather, bytes, ctx);
    if (!all) return all.error();
    std::vector<std::string> parts;
    parts.reserve(all->sizes.size());
    std::string_view rest = all->parts.bytes;
    for (const std::uint32_t size : all->sizes) {
      rest.remove_prefix(parts.emplace_back(rest.substr(0, size)).size());
    }
    if (parts.size() == cluster_.spec().num_tasks()) return parts;
    return error{errc::bad_reply, "all_gather: the leader's answer lacks a part for each member"};
  }
  ///@}

  /// Returns once every member has called it.
  ///@{
  result<void> barrier() { return barrier(ctx_); }
  result<void> barrier(const context& ctx) {
    if (auto all = take_part(kind::barrier, {}, ctx); !all) return all.error();
    return {};
  }
  ///@}

  /// Call this just before `exec`, with no other thread running. It ends the collectives, and forks
  /// a small process that tells latecomers that the job has started, and gives the list to a member
  /// that is restarted at its own place. That process ends
  /// when this one, and all that inherit its open files, have ended. It keeps none of the program's
  /// files open, so a signer must not need one.
  result<void> outlast_exec() { return detail::protocol::start_port_holder(client_->close()); }

 private:
  friend struct detail::meeting_access;
  using kind = detail::protocol::collective_kind;

  meeting(std::unique_ptr<detail::protocol::blocking_client> client,
          const detail::protocol::started& round, resolution agreed, context ctx)
      : client_{std::move(client)},
        cluster_{std::move(agreed)},
        id_{detail::protocol::id_of(*round.list)},
        is_first_{round.own.front() == 0},
        ctx_{std::move(ctx)} {}

  result<detail::protocol::gathered> take_part(kind which, std::string_view bytes,
                                               const context& ctx) {
    return client_->take_part({which, {std::string{bytes}}},
                              ctx.with_default_timeout(default_wait_timeout));
  }

  std::unique_ptr<detail::protocol::blocking_client> client_;
  resolution cluster_;
  std::string id_;
  bool is_first_;
  context ctx_;
};

struct detail::meeting_access {
  template <class... Parts>
  static meeting make(Parts&&... parts) {
    return meeting{std::forward<Parts>(parts)...};
  }
};

}  // namespace roster
