#include <memory>

#include "commands/commands.hpp"
#include "flag_types.hpp"
#include "output/console.hpp"
#include "test_cluster/lifecycle.hpp"

namespace cli {
namespace {

std::shared_ptr<cluster_flags> declare_cluster(CLI::App& command) {
  auto flags = std::make_shared<cluster_flags>();
  add_common_flags(command, flags->shared);
  add_cluster_name_flags(command, *flags);
  add_kube_client_flags(command, flags->shared.kube);
  return flags;
}

}  // namespace

action declare_up(CLI::App& command) {
  const auto flags = declare_cluster(command);
  add_cluster_shape_flags(command, *flags);
  add_parsed(command, "--task", flags->shared.task, roster::parse_task_id,
             "The task, for formats that describe only one")
      ->type_name("JOB:INDEX");
  return [flags](const invocation& call) {
    return bring_up(*flags, with_console_log(call.ctx, flags->shared.verbose));
  };
}

action declare_down(CLI::App& command) {
  const auto flags = declare_cluster(command);
  return [flags](const invocation& call) -> roster::result<void> {
    const roster::context ctx = with_console_log(call.ctx, flags->shared.verbose);
    const auto removed = open_cluster(*flags)->remove(ctx.with_timeout(flags->patience()));
    if (!removed) return removed.error();
    note((*removed ? "removed the cluster " : "there is no cluster named ") + flags->plan.name);
    return {};
  };
}

}  // namespace cli
