#pragma once

#include <functional>
#include <string>
#include <vector>

#include <roster/meeting/detail/agreed_cluster.hpp>
#include <roster/meeting/detail/setup.hpp>

namespace roster::detail::protocol {

/// What the command adds to a `meet_options`.
struct meeting_terms {
  std::vector<std::string> command{};  // What the member is going to become.
  std::vector<setting> settings{};
  bool whole_hosts = false;
  /// Looks at the cluster before this member accepts it. It runs on the node's thread.
  std::function<result<void>(const resolution&)> check{};
};

/// A meeting is a single round, of tasks.
inline result<config> config_of_meeting(const meet_options& options, const meeting_terms& terms,
                                        bool metered, const context& ctx) {
  auto own = config_of_task(options, "meet", metered, ctx);
  if (!own) return own;
  own->single_round = true;
  own->command = command_of(terms.command, options, ctx);
  if (!terms.command.empty()) own->command_line = digest_of(terms.command);
  own->settings.insert(own->settings.end(), terms.settings.begin(), terms.settings.end());
  own->whole_hosts = terms.whole_hosts;
  if (terms.check) {
    own->check_list = [check = terms.check](const proposal& list, const positions& places) {
      return cluster_of(list, places).and_then(check);
    };
  }
  return own;
}

}  // namespace roster::detail::protocol
