#pragma once

#include <utility>

#include <roster/end_notice.hpp>
#include <roster/google/detail/compute/gce_group.hpp>
#include <roster/google/gce_options.hpp>

namespace roster {

/// The policy for a Compute Engine instance group, over a transport and a token source of the
/// user's. It keeps its token and connections between calls; one thread may use it at a time.
template <class Transport, class Tokens>
class basic_gce {
 public:
  /// Resolves the group that `options` name; by default, this VM's own.
  explicit basic_gce(gce_options options = {}, Transport transport = {}, Tokens tokens = {})
      : group_{std::move(options), net::any_transport{std::move(transport)},
               google::any_tokens{std::move(tokens)}} {}

  /// The group's running VMs, and which of them this is. While the caller waits, those that their
  /// managed group is removing or recreating are left out.
  result<resolution> resolve(const context& ctx) {
    return group_.resolve(ctx.with_default_timeout());
  }

  /// Who is there, from one listing and without addresses.
  result<headcount> count(const context& ctx) { return group_.count(ctx.with_default_timeout()); }

  /// The API has a quota, which all members share.
  bool metered() const { return true; }

  /// Reads this VM's notices from its metadata. It is empty if the transport has no `another`.
  notice_reader notices() const { return group_.notices(); }

 private:
  detail::gce_group group_;
};

}  // namespace roster
