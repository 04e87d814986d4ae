#include "output/flag_names.hpp"

#include <map>

#include "source_kind.hpp"

namespace cli {
namespace {

// Each kind of source adds its own names through its traits.
constexpr flag_name general_flag_names[] = {
    {"self_options::task", "--task JOB:INDEX"},
    {"read_options::column", "--column"},
    {"host_dialect::mpich", "--read-as mpich"},
    {"host_dialect::list", "--read-as list"},
    {"roster::with_one_task_per_host", "--one-task-per-host"},
    {"roster::with_tasks_per_host", "--tasks-per-host"},
    {"variable_options::master_addr", "--master-addr"},
    {"variable_options::master_port", "--master-port"},
    {"wait_options::quorums", "--wait-for"},
    {"meet_options::allow_minority", "--allow-minority"},
    {"meet_options::heartbeat_timeout", "--heartbeat-timeout"},
    {"meet_options::listen_address", "--meet-address"},
    {"meet_options::port", "--meet-port"},
    {"meet_options::run_id", "--run-id"},
    {"meet_options::signer", "--secret-file"},
    {"meet_options::task", "--task"},
    {"etcd_lease_options::url", "--lease"},
    {"kubernetes_lease_options::name", "--lease"},
    {"control_options::pid", "--pid"},
    {"control_options::run_id", "--run-id"},
    {"run_options::events", "--events"},
    {"run_options::wait_for_replacement", "--wait-for-replacement"},
    {"run_options::check_timeout", "--check-timeout"},
    {"run_options::fatal_statuses", "--fatal-status"},
    {"run_options::hang_timeout", "--hang-timeout"},
    {"run_options::hang_warning", "--hang-warning"},
    {"run_options::progress", "--progress"},
    {"run_options::restart_window", "--restart-window"},
    {"run_options::shown_local_ranks", "--local-ranks-filter"},
    {"run_options::shown_ranks", "--show-ranks"},
    {"run_options::preload", "--preload"},
    {"run_options::start_timeout", "--start-timeout"},
    {"run_options::grace", "--grace"},
    {"run_options::lease", "--lease"},
    {"run_options::max_restarts", "--max-restarts"},
    {"run_options::log_dir", "--log-dir"},
    {"run_options::processes", "--nproc-per-node"},
    {"quorum::exactly", "--wait-for N"},
    {"quorum::any", "--wait-for any"},
    {"roster::wait_for", "--wait-for all"},
    {"roster::rename_job(master, chief)", "--rename-job master=chief"},
    {"roster::check_cluster", "`roster check`"},
    {"google::client_options::ca_file", "--ca-file"},
    {"diagnose_options::tpu.name", "--tpu-name"},
    {"diagnose_options::tpu.zone", "--zone"},
    {"diagnose_options::tpu.project", "--project"},
    {"diagnose_options::python", "--python"},
    {"diagnose_options::python_timeout", "--timeout"},
    {"diagnose_options::spare_tpu = false", "--reset-tpu"},
    {"world_size_options::num_clients", "--num-clients"},
    {"world_size_options::keep_scripts", "--keep-scripts"},
    {"world_size_options::allow_partial", "--wait-for any"},
    {"world_size_options::script", "--template"},
    {"world_size_options::coordinator_script", "--coordinator-template"},
    {"roster::template_syntax", "--template-syntax"},
    {"plan_restore's force", "--force"},
};

std::map<std::string_view, std::string_view> all_flag_names() {
  std::map<std::string_view, std::string_view> flags;
  for (const flag_name& each : general_flag_names) flags[each.option] = each.flag;
  for (const auto& kind : make_source_kinds()) {
    for (const flag_name& each : kind->traits().flags) flags[each.option] = each.flag;
  }
  return flags;
}

}  // namespace

std::string_view flag_for(roster::option_name option) {
  static const auto flags = all_flag_names();
  const auto found = flags.find(option.in_cpp);
  return found == flags.end() ? option.in_cpp : found->second;
}

}  // namespace cli
