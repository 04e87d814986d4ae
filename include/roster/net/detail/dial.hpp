#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include <roster/net/detail/connection.hpp>
#include <roster/net/detail/name_lookup.hpp>

namespace roster::detail {

/// Makes a TCP connection, trying a name's addresses in turn. Its owner runs the io_context and
/// calls `advance` until there is an outcome.
class dial {
 public:
  dial(asio::io_context& io, address server, name_lookup lookup, clock::duration timeout)
      : io_{io}, server_{std::move(server)}, lookup_{std::move(lookup)}, end_{from_now(timeout)} {}

  dial(const dial&) = delete;
  dial& operator=(const dial&) = delete;
  ~dial() {
    if (link_) link_->close();
  }

  bool looking_up() const { return !link_; }

  const name_lookup& lookup() const { return lookup_; }

  /// Why the last address failed; no error if none was tried.
  error_code failure() const { return failure_; }

  std::optional<result<std::shared_ptr<connection>>> advance() {
    const auto now = clock::now();
    const auto* addresses = lookup_.answer();
    if (addresses == nullptr) {
      if (now < end_) return std::nullopt;
      return fail(errc::unreachable, "looking up ", server_.host, " timed out");
    }
    if (!*addresses) return addresses->error();

    if (link_) {
      if (!*status_ && now < try_until_) return std::nullopt;
      failure_ = status_->value_or(error_code{asio::error::timed_out});
      if (!failure_) return std::exchange(link_, nullptr);
      link_->close();
    }
    const std::size_t left = (*addresses)->size() - tried_;
    if (left == 0) {
      return fail(errc::unreachable, "cannot connect to ", to_string(server_), ": ",
                  failure_.message());
    }
    // One silent address must not use up the time of the others.
    try_until_ = left == 1 ? end_ : after(now, time_left(now, end_) / 2);
    link_ = std::make_shared<connection>(io_);
    status_ = std::make_shared<std::optional<error_code>>();
    link_->connect((**addresses)[tried_++], server_.port,
                   [keep = link_, ended = status_](error_code outcome) { *ended = outcome; });
    return std::nullopt;
  }

 private:
  asio::io_context& io_;
  address server_;
  name_lookup lookup_;
  clock::time_point end_;
  clock::time_point try_until_;
  std::size_t tried_ = 0;
  error_code failure_;
  std::shared_ptr<connection> link_;
  std::shared_ptr<std::optional<error_code>> status_;
};

}  // namespace roster::detail
