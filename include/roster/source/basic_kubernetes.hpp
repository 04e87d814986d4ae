#pragma once

#include <utility>

#include <roster/kube/detail/pod_group.hpp>
#include <roster/kube/kubernetes_options.hpp>

namespace roster {

/// The policy for the pods that a label selector matches, over a transport of the user's, which
/// must honour each request's `tls`. One thread may use it at a time.
template <class Transport>
class basic_kubernetes {
 public:
  /// Resolves the pods that `options` name.
  explicit basic_kubernetes(kubernetes_options options, Transport transport = {})
      : pods_{std::move(options), net::any_transport{std::move(transport)}} {}

  /// The pods that have an address and are neither finished nor being deleted, and which of them
  /// this is. The others are `pending`.
  result<resolution> resolve(const context& ctx) {
    return pods_.resolve(ctx.with_default_timeout());
  }

  /// Who is there, and why a JobSet's size cannot be learnt if it cannot.
  result<headcount> count(const context& ctx) { return pods_.count(ctx.with_default_timeout()); }

  /// The API has a quota, which all members share.
  bool metered() const { return true; }

 private:
  detail::pod_group pods_;
};

}  // namespace roster
