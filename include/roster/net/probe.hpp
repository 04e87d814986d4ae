#pragma once

#include <fcntl.h>
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <climits>
#include <cstddef>
#include <deque>
#include <exception>
#include <list>
#include <string>
#include <utility>
#include <vector>

#include <boost/asio/executor_work_guard.hpp>

#include <roster/net/detail/connection_pool.hpp>
#include <roster/net/detail/dial.hpp>
#include <roster/net/probe_result.hpp>

namespace roster {
namespace detail {

/// How many more files this process may open, counted up to `enough`.
inline std::size_t free_descriptors(std::size_t enough) {
  rlimit files{};
  if (::getrlimit(RLIMIT_NOFILE, &files) != 0) files.rlim_cur = 256;
  std::size_t count = 0;
  auto number = static_cast<int>(std::min<rlim_t>(files.rlim_cur, INT_MAX));
  while (number > 0 && count < enough) {
    if (::fcntl(--number, F_GETFD) < 0) ++count;
  }
  return count;
}

/// How many connections may be under way at once. It leaves descriptors for the rest of the program
/// and for the system's resolver, which reports an unknown name when it runs out of them.
inline std::size_t socket_budget(asio::io_context& io) {
  const tcp_socket first{io};  // With it, Asio opens descriptors of its own.
  const std::size_t available = free_descriptors(2048);
  return std::max<std::size_t>(available - std::min<std::size_t>(available * 2 / 3, 128), 1);
}

/// Whether a connection failed because this machine ran out of something, which says nothing about
/// the server.
inline bool is_own_shortage(error_code failure) {
  return failure == boost::system::errc::too_many_files_open ||
         failure == boost::system::errc::too_many_files_open_in_system ||
         failure == boost::system::errc::no_buffer_space ||
         failure == boost::system::errc::not_enough_memory;
}

/// Why a dial failed; no error if its name is unknown.
inline error_code cause_of_failure(const dial& call) {
  const bool lookup_failed = call.looking_up() && call.lookup().answer() != nullptr;
  if (lookup_failed && free_descriptors(1) == 0) return asio::error::no_descriptors;
  return call.failure();
}

inline net::probe_outcome classify(error_code failure) {
  if (!failure) return net::probe_outcome::unknown_name;
  if (failure == asio::error::connection_refused) return net::probe_outcome::refused;
  if (failure == asio::error::timed_out) return net::probe_outcome::timed_out;
  return net::probe_outcome::unreachable;
}

/// Tries each server once. It is used once.
class prober {
 public:
  prober(const std::vector<address>& servers, clock::duration timeout, const context& ctx)
      : servers_{servers}, timeout_{timeout}, ctx_{ctx}, results_(servers.size()) {
    for (std::size_t place = 0; place < servers.size(); ++place) waiting_.push_back(place);
  }

  result<std::vector<net::probe_result>> run() {
    const auto busy = asio::make_work_guard(io_);
    while (!waiting_.empty() || !dialling_.empty()) {
      if (ctx_.cancelled()) return ctx_.may_continue().error();
      abandoned_.remove_if([](const name_lookup& each) { return each.answer() != nullptr; });
      if (dialling_.empty() && !has_room() && clock::now() >= ctx_.deadline()) break;
      // A few at a time, so that quick answers are timed before the rest are begun.
      for (int i = 0; i < 16 && !waiting_.empty() && has_room(); ++i) begin_next();
      for (auto next = dialling_.begin(); next != dialling_.end();) {
        if (auto advanced = advance(next++); !advanced) return advanced.error();
      }
      if (io_.poll() == 0) io_.run_one_for(std::chrono::milliseconds{2});
    }
    return std::move(results_);
  }

 private:
  struct attempt {
    attempt(prober& owner, std::size_t server)
        : place{server},
          call{owner.io_, owner.servers_[place], owner.lookups_.look_up(owner.servers_[place].host),
               std::min(owner.timeout_, time_left(began, owner.ctx_.deadline()))} {}

    std::size_t place;
    clock::time_point began = clock::now();
    dial call;
  };

  bool has_room() const { return dialling_.size() + abandoned_.size() < budget_; }

  void begin_next() {
    dialling_.emplace_back(*this, waiting_.front());
    waiting_.pop_front();
  }

  result<void> advance(std::list<attempt>::iterator each) {
    const auto ended = each->call.advance();
    if (!ended) return {};
    const error_code failure = cause_of_failure(each->call);
    const auto elapsed = clock::now() - each->began;
    if (*ended) {
      results_[each->place] = {net::probe_outcome::connected, elapsed};
    } else if (is_own_shortage(failure)) {
      if (budget_ == 1 && dialling_.size() == 1)
        return fail(errc::io, "cannot probe: ", failure.message());
      budget_ = std::max<std::size_t>(std::min(budget_, dialling_.size()) - 1, 1);
      waiting_.push_front(each->place);
    } else {
      results_[each->place] = {classify(failure), elapsed, ended->error().message()};
      if (each->call.looking_up()) abandoned_.push_back(each->call.lookup());
    }
    dialling_.erase(each);
    return {};
  }

  const std::vector<address>& servers_;
  clock::duration timeout_;
  const context& ctx_;
  std::vector<net::probe_result> results_;
  asio::io_context io_{1};
  std::size_t budget_ = socket_budget(io_);
  connection_pool lookups_;
  std::deque<std::size_t> waiting_;
  std::list<attempt> dialling_;
  // A lookup that was given up holds its socket until the system's resolver gives up too.
  std::list<name_lookup> abandoned_;
};

}  // namespace detail

namespace net {

/// Opens and closes a TCP connection to each server, as many at once as the limit on open files
/// allows. Each gets `timeout`, or what is left until the deadline. The results are in the same
/// order as the servers. If this process cannot open even one socket, the call fails rather than
/// blame a server.
inline result<std::vector<probe_result>> probe(const std::vector<address>& servers,
                                               clock::duration timeout, const context& ctx = {}) {
  try {
    return detail::prober{servers, timeout, ctx}.run();
  } catch (const std::exception& thrown) {
    return detail::fail(errc::io, "cannot probe: ", thrown.what());
  }
}

}  // namespace net
}  // namespace roster
