#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <roster/detail/pause.hpp>
#include <roster/net/probe.hpp>
#include <roster/ops/wait_for.hpp>

namespace roster {
namespace detail {

struct silent_server {
  task_id task;
  address where;
  std::string why;
};

inline error report_silent(const error& stop, const std::vector<silent_server>& silent,
                           std::size_t total) {
  constexpr std::size_t shown = 50;
  std::string text = cat(stop.message(), ": ", silent.size(), " of ", total,
                         " members never accepted a connection");
  for (std::size_t i = 0; i < std::min(silent.size(), shown); ++i) {
    text += cat("\n  ", to_string(silent[i].task), " at ", to_string(silent[i].where), ": ",
                silent[i].why);
  }
  if (silent.size() > shown) text += cat("\n  and ", silent.size() - shown, " more");
  return {stop.code(), std::move(text)};
}

}  // namespace detail

/// Waits until every task's address has accepted a TCP connection. At the deadline, or else after
/// `default_wait_timeout`, the error names those that never did and how far each got.
inline result<void> wait_for_servers(
    const cluster_spec& spec, const context& outer = {},
    const std::function<void(const wait_progress&)>& on_progress = {}) {
  using std::chrono::milliseconds;
  const context ctx = outer.with_default_timeout(default_wait_timeout);
  std::vector<detail::silent_server> silent;
  for (const job& tasks : spec) {
    for (const task each : tasks) {
      auto where = parse_address(each.address);
      if (!where) return where.error();
      silent.push_back({{tasks.name(), each.index}, std::move(*where), {}});
    }
  }
  const std::size_t total = silent.size();
  for (int round = 1;; ++round) {
    std::vector<address> servers;
    servers.reserve(silent.size());
    for (const auto& each : silent) servers.push_back(each.where);
    auto results = net::probe(servers, std::chrono::seconds{5}, ctx);
    if (!results) return results.error();

    // An attempt that the deadline cut short is less informative than the one before it.
    const bool cut_short = round > 1 && !ctx.may_continue();
    std::vector<detail::silent_server> still;
    for (std::size_t i = 0; i < silent.size(); ++i) {
      if ((*results)[i].outcome == net::probe_outcome::connected) continue;
      still.push_back(std::move(silent[i]));
      if (!cut_short) still.back().why = std::move((*results)[i].detail);
    }
    silent = std::move(still);
    if (silent.empty()) return {};

    const std::size_t ready = total - silent.size();
    const std::string summary = detail::cat(ready, " of ", total, " members accept connections");
    ctx.log(log_level::debug, detail::cat(summary, "; ", silent.front().why));
    if (on_progress) on_progress({ready, total, summary});
    detail::pause_until(
        ctx, detail::from_now(detail::backoff(round, milliseconds{100}, milliseconds{1000})));
    if (auto go = ctx.may_continue(); !go) return detail::report_silent(go.error(), silent, total);
  }
}

}  // namespace roster
