#pragma once

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

#include <roster/detail/text.hpp>
#include <roster/run/lease.hpp>

// Who may have a lease, and at which round, whichever engine stores it.
namespace roster::detail {

/// How often one call reads and writes a lease that changes between the two.
inline constexpr int lease_attempts = 8;

/// What an engine stores. A free lease has no holder.
struct lease_state {
  std::string holder;
  std::uint64_t round = 0;
};

inline std::optional<std::uint64_t> parse_lease_number(std::string_view text) {
  std::uint64_t number = 0;
  const char* end = text.data() + text.size();
  const auto read = std::from_chars(text.data(), end, number);
  if (read.ec != std::errc{} || read.ptr != end) return std::nullopt;
  return number;
}

inline result<void> check_lease_claim(const lease_claim& claim) {
  // A server may rewrite other bytes, and the holder would then not know its own name.
  const auto plain = [](char c) { return c >= ' ' && c <= '~'; };
  if (claim.holder.empty() || !std::all_of(claim.holder.begin(), claim.holder.end(), plain)) {
    return invalid("the holder of a lease must be printable ASCII and not empty, but is ",
                   quote(claim.holder));
  }
  if (claim.lifetime <= clock::duration::zero()) {
    return invalid("the lifetime of a lease must be more than zero");
  }
  return {};
}

/// A lifetime as the engines count it. It is rounded up, so that nobody takes over early.
inline std::int64_t lease_seconds(clock::duration lifetime) {
  const clock::duration longest = std::chrono::seconds{INT32_MAX};
  return std::chrono::ceil<std::chrono::seconds>(std::min(lifetime, longest)).count();
}

/// Whether the claimant need not wait for the lease to expire.
inline bool is_open_to(const lease_state& stored, const lease_claim& claim) {
  return stored.holder.empty() || stored.holder == claim.holder ||
         (stored.holder == claim.ended_holder && stored.round == claim.ended_round);
}

inline std::string describe_lease(std::string_view place, const lease_state& stored) {
  if (stored.holder.empty()) return cat(place, " is held by nobody");
  return cat(place, " is held by ", quote(stored.holder), " for round ",
             std::to_string(stored.round));
}

/// Reads the record and gives it to `change`, and again while that loses a race and returns false.
/// A write whose reply was lost looks like a lost race; the next reading shows what became of it.
template <class Engine, class Change>
result<void> change_lease(Engine& engine, errc if_always_lost, const context& ctx, Change change) {
  for (int attempt = 0; attempt < lease_attempts; ++attempt) {
    auto record = engine.read(ctx);
    if (!record) return record.error();
    const result<bool> done = change(*record);
    if (!done) return done.error();
    if (*done) return {};
  }
  return fail(if_always_lost, engine.place(), " was changed by someone else during each of ",
              lease_attempts, " attempts to write it");
}

/// What one process knows of its own part in a lease.
class lease_tenure {
 public:
  /// The state to write for a claim. From here on the lease may be ours, even if no reply comes.
  result<lease_state> offer(const lease_state& stored, const lease_claim& claim,
                            std::string_view place) {
    // Our own last round counts too, in case someone has deleted the record.
    const std::uint64_t last = std::max(stored.round, granted_.round);
    if (last == UINT64_MAX) {
      return fail(errc::limit_exceeded, place, " has reached the highest possible round")
          .with_hint("use another lease");
    }
    const lease_state next{claim.holder, std::max(claim.round, last + 1)};
    offered_ = {next.holder, std::max(next.round, offered_.round)};
    return next;
  }

  /// An offer was stored.
  void begin(const lease_state& written) { granted_ = written; }

  /// The holder has let go, whether or not the engine hears of it.
  void end() { granted_.holder.clear(); }

  /// Fails unless there is something to renew.
  result<void> check_begun(std::string_view place) const {
    if (!granted_.holder.empty()) return {};
    return fail(errc::conflict, place, " was not acquired, or has been released");
  }

  /// Fails unless `stored` is what we were granted.
  result<void> check_kept(const lease_state& stored, std::string_view place) const {
    if (stored.holder == granted_.holder && stored.round == granted_.round) return {};
    return fail(errc::conflict, "the lease for round ", std::to_string(granted_.round),
                " is lost: ", describe_lease(place, stored));
  }

  bool has_offered() const { return !offered_.holder.empty(); }

  /// Whether `stored` comes from an offer of ours.
  bool wrote(const lease_state& stored) const {
    return stored.holder == offered_.holder && stored.round <= offered_.round;
  }

 private:
  lease_state offered_;
  lease_state granted_;
};

}  // namespace roster::detail
