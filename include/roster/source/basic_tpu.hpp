#pragma once

#include <utility>

#include <roster/google/detail/tpu/tpu_finder.hpp>
#include <roster/google/tpu_options.hpp>

namespace roster {

/// The policy for a Cloud TPU, over a transport and a token source of the user's. It keeps its
/// token and connections between calls; one thread may use it at a time.
template <class Transport, class Tokens>
class basic_tpu {
 public:
  /// Resolves the TPU that `options` name; by default, the environment's or this machine's own.
  explicit basic_tpu(tpu_options options = {}, Transport transport = {}, Tokens tokens = {})
      : finder_{std::move(options), net::any_transport{std::move(transport)},
                google::any_tokens{std::move(tokens)}} {}

  /// The workers in their own order. A node that is not READY is `errc::not_ready`, retryable
  /// unless it cannot recover; a machine that has no TPU and names none is `errc::absent`.
  result<resolution> resolve(const context& ctx) {
    return finder_.resolve(ctx.with_default_timeout());
  }

  /// The API has a quota, which all members share.
  bool metered() const { return true; }

 private:
  detail::tpu_finder finder_;
};

}  // namespace roster
