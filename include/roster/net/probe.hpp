#pragma once

#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <exception>
#include <list>
#include <map>
#include <string>
#include <vector>

#include <boost/asio/executor_work_guard.hpp>

#include <roster/net/detail/connection_pool.hpp>
#include <roster/net/detail/dial.hpp>
#include <roster/net/probe_result.hpp>

namespace roster {
namespace detail {

/// How many sockets may be open at once, leaving the program some descriptors of its own.
inline std::size_t socket_budget() {
  rlimit files{};
  if (::getrlimit(RLIMIT_NOFILE, &files) != 0) files.rlim_cur = 256;
  const auto usable = static_cast<std::size_t>(std::clamp<rlim_t>(files.rlim_cur, 2, 2048));
  return usable - std::min<std::size_t>(usable / 2, 128);
}

inline net::probe_outcome classify(error_code failure) {
  if (!failure) return net::probe_outcome::unknown_name;
  if (failure == asio::error::connection_refused) return net::probe_outcome::refused;
  if (failure == asio::error::timed_out) return net::probe_outcome::timed_out;
  return net::probe_outcome::unreachable;
}

inline result<std::vector<net::probe_result>> probe_all(const std::vector<address>& servers,
                                                        clock::duration timeout,
                                                        const context& ctx) {
  asio::io_context io{1};
  const auto busy = asio::make_work_guard(io);
  connection_pool lookups;
  std::map<std::size_t, dial> dialling;
  std::vector<clock::time_point> began;
  std::vector<net::probe_result> results(servers.size());
  const std::size_t budget = socket_budget();
  // A lookup that was given up holds its socket until the system's resolver gives up too.
  std::list<name_lookup> abandoned;

  while (began.size() < servers.size() || !dialling.empty()) {
    if (ctx.cancelled()) return ctx.may_continue().error();
    abandoned.remove_if([](const name_lookup& each) { return each.answer() != nullptr; });
    const std::size_t room = budget - abandoned.size();
    if (room == 0 && clock::now() >= ctx.deadline()) break;
    // A few at a time, so that quick answers are timed before the rest are begun.
    for (int i = 0; i < 16 && began.size() < servers.size() && dialling.size() < room; ++i) {
      const address& server = servers[began.size()];
      const auto now = clock::now();
      dialling.try_emplace(began.size(), io, server, lookups.look_up(server.host),
                           std::min(timeout, time_left(now, ctx.deadline())));
      began.push_back(now);
    }
    for (auto next = dialling.begin(); next != dialling.end();) {
      const auto each = next++;
      const auto ended = each->second.advance();
      if (!ended) continue;
      net::probe_result& outcome = results[each->first];
      outcome = {net::probe_outcome::connected, clock::now() - began[each->first]};
      if (!*ended) {
        outcome.outcome = classify(each->second.failure());
        outcome.detail = ended->error().message();
      }
      if (!*ended && each->second.looking_up()) abandoned.push_back(each->second.lookup());
      dialling.erase(each);
    }
    if (io.poll() == 0) io.run_one_for(std::chrono::milliseconds{2});
  }
  return results;
}

}  // namespace detail

namespace net {

/// Opens and closes a TCP connection to each server, as many at once as the limit on open files
/// allows. Each gets `timeout`, or what is left until the deadline. The results are in their order.
inline result<std::vector<probe_result>> probe(const std::vector<address>& servers,
                                               clock::duration timeout, const context& ctx = {}) {
  try {
    return detail::probe_all(servers, timeout, ctx);
  } catch (const std::exception& thrown) {
    return detail::fail(errc::io, "cannot probe: ", thrown.what());
  }
}

}  // namespace net
}  // namespace roster
