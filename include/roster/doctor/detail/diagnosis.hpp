#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <roster/doctor/detail/cloud_checks.hpp>
#include <roster/doctor/detail/connection_check.hpp>
#include <roster/doctor/detail/instance_check.hpp>
#include <roster/doctor/detail/python_check.hpp>
#include <roster/doctor/detail/vm_check.hpp>
#include <roster/ops/check.hpp>
#include <roster/os/detail/utc_time.hpp>
#include <roster/source/detect_options.hpp>

namespace roster::detail {

/// Runs the checks in order, each under its own time limit.
class diagnosis {
 public:
  diagnosis(const diagnose_options& options, const diagnose_tools& tools, context ctx)
      : options_{options}, tools_{tools}, ctx_{std::move(ctx)} {}

  result<diagnostics_report> run() && {
    report_.current_time = utc_now(iso_seconds);
    on_ec2_ = is_about_ec2(options_, tools_.transport, step());
    const check_outcome vm =
        on_ec2_ ? check_instance(report_, tools_.transport, step())
                : check_vm(report_, tools_.transport, options_.tpu.client.retry, step());
    if (on_ec2_ || vm.status != check_status::passed) ctx_ = without_metadata_server(ctx_);
    if (!on_ec2_) examine_tpu();
    resolve_cluster();
    check_outcome credentials = tpu_.credentials ? *tpu_.credentials : check_credentials();
    for (const auto& each : options_.other_credentials) {
      const auto origin = each(step());
      if (!origin && !cluster_ && origin.error().code() == cluster_.error().code()) {
        cluster_fault_is_told_ = true;
      }
      credentials = worse_of(std::move(credentials), judge_other_credentials(origin));
    }

    add("metadata_server", vm);
    add("credentials", credentials);
    if (!on_ec2_) add("tpu", tpu_.state);
    add("cluster", check_members(credentials));
    describe_workers();
    // This goes first, since the framework decides whether the workers should have servers.
    const check_outcome hello = in_python(cpu_hello_world);
    add("connections", check_connections());
    add(cpu_hello_world.name, hello);
    for (const python_check& each : {tpu_initialization, tpu_computation}) {
      if (!on_ec2_) add(each.name, on_tpu(each));
    }
    if (ctx_.cancelled()) return ctx_.may_continue().error();
    return std::move(report_);
  }

 private:
  context step() const { return ctx_.with_timeout(options_.request_timeout); }

  std::string fit_to_share(std::string text) const {
    // `without_metadata_server` set that variable, not the user.
    if (const auto at = text.find(gce_check_is_disabled);
        at != std::string::npos && !report_.checks.empty()) {
      text.replace(at, gce_check_is_disabled.size(), "no metadata server answers");
    }
    text = redact(std::move(text), secret_);
    for (const char* name : {"CLOUDSDK_AUTH_ACCESS_TOKEN", "AWS_SECRET_ACCESS_KEY",
                             "AWS_SESSION_TOKEN", "ROSTER_SECRET", "ETCDCTL_PASSWORD"}) {
      text = redact(std::move(text), first_variable(ctx_, {name}));
    }
    std::replace_if(text.begin(), text.end(), is_control, ' ');
    return text;
  }

  void add(const char* name, const check_outcome& outcome) {
    report_.checks.push_back(
        {name, outcome.status, fit_to_share(outcome.detail), fit_to_share(outcome.fix)});
  }

  void examine_tpu() {
    if (!options_.tpu.project.empty()) report_.project_id = options_.tpu.project;
    tpu_ = tpu_examiner{options_, tools_, report_}.run(step());
    secret_ = tpu_.token;
  }

  void resolve_cluster() {
    if (options_.kind == cluster_kind::none) return;
    cluster_ = options_.cluster(step());
  }

  check_outcome check_credentials() {
    if (on_ec2_) return skipped("nothing that is examined here needs credentials");
    const bool needed = options_.kind == cluster_kind::google;
    const bool is_elsewhere =
        options_.kind == cluster_kind::other || options_.kind == cluster_kind::aws;
    if (!needed && (cluster_ || tpu_.workers || is_elsewhere)) {
      return skipped("nothing that is examined here needs Google's APIs");
    }
    const context ctx = step();
    api_client api{compute_service, google::scopes::compute_read_only, options_.tpu.client,
                   tools_.transport, tools_.tokens};
    const auto token = api.token(ctx);
    if (token) secret_ = token->value;
    if (!token && !needed && token.error().code() == errc::unauthenticated) {
      return skipped("nothing that is examined here needs credentials: " + token.error().message());
    }
    // Any other fault may have come before the API was called, and so proves nothing.
    const bool tried = needed && (cluster_ || blocks_credentials(cluster_.error()));
    cluster_fault_is_told_ = needed && (!token || tried);
    if (!token || tried) return judge_credentials(token, "Compute", error_of(cluster_));
    return judge_credentials(token, "Compute",
                             error_of(try_compute(api, options_.tpu.project, ctx)));
  }

  check_outcome check_members(const check_outcome& credentials) const {
    const bool guessed = options_.kind == cluster_kind::detected;
    if (!cluster_) {
      const error& cause = cluster_.error();
      if (options_.kind == cluster_kind::none || (guessed && cause.code() == errc::absent)) {
        return skipped(cause.message());
      }
      if (cluster_fault_is_told_ && credentials.status == check_status::failed) {
        return skipped(credentials_failed);
      }
      std::string fix = hint_or(cause, "correct the source, or check the connection to it");
      if (options_.kind == cluster_kind::google) return failed(cause, fix);
      return failed(cause.message(), std::move(fix));
    }
    const std::size_t size = cluster_->spec().num_tasks();
    check_outcome verdict = passed(cat(size, size == 1 ? " task from " : " tasks from ",
                                       cluster_->origin(), guessed ? why_detected : ""));
    for (const cluster_finding& each : check_cluster(*cluster_, options_.self, step())) {
      verdict.detail += "; " + each.message;
      if (!each.fatal) continue;
      verdict.status = check_status::failed;
      verdict.fix =
          cat("correct the list, until ", option_name{"roster::check_cluster"}, " accepts it");
    }
    return verdict;
  }

  check_outcome check_connections() {
    std::vector<address> servers;
    if (tpu_.workers) add_servers(servers, *tpu_.workers);
    const std::size_t workers = servers.size();
    if (cluster_) add_servers(servers, *cluster_);
    if (servers.empty()) return skipped("no address is known");

    const auto probes = tools_.probe(servers, options_.connect_timeout, ctx_);
    if (!probes) return failed(probes.error().message(), "raise the limits on files and threads");
    for (std::size_t i = 0; i < servers.size(); ++i) {
      report_.connections.push_back({servers[i], (*probes)[i]});
    }
    const auto workers_that = [&](net::probe_outcome outcome) {
      return static_cast<std::size_t>(std::count_if(
          probes->begin(), probes->begin() + static_cast<std::ptrdiff_t>(workers),
          [outcome](const net::probe_result& each) { return each.outcome == outcome; }));
    };
    const std::size_t accepted = workers_that(net::probe_outcome::connected);
    python_.local = accepted == 0 && can_work_without_servers();
    workers_answer_ = workers > 0 && (python_.local ? workers_that(net::probe_outcome::refused)
                                                    : accepted) == workers;
    if (workers > 0 && !(python_.local && workers_answer_))
      report_.connected_to_tpu = workers_answer_;
    return judge_connections(report_.connections, python_.local ? workers : 0);
  }

  // JAX never has servers, and TensorFlow has them only for a TPU of several workers.
  bool can_work_without_servers() const {
    return python_.on_worker &&
           (python_.has_jax || (report_.tensorflow_version && python_.workers.size() == 1));
  }

  void describe_workers() {
    if (!tpu_.workers) return;
    python_.on_worker = tpu_.workers->self().has_value();
    for (const task each : *tpu_.workers->spec().begin())
      python_.workers.emplace_back(each.address);
  }

  check_outcome in_python(const python_check& check) {
    ctx_.log(log_level::debug, cat("running ", check.name, " in ", python_.program));
    check_outcome outcome = run_python_check(check, python_, report_, ctx_);
    // The text is shortened only after secrets are removed, so that no part of one is left behind.
    outcome.detail = printable(fit_to_share(std::move(outcome.detail)));
    return outcome;
  }

  check_outcome on_tpu(const python_check& check) {
    if (workers_answer_ && options_.spare_tpu) {
      return skipped("it resets the TPU, which would end a job that is running on it",
                     cat("to run it, give ", option_name{"diagnose_options::spare_tpu = false"}));
    }
    if (workers_answer_) return in_python(check);
    return skipped(tpu_.workers ? "not every TPU worker accepts a connection"
                                : "no TPU worker is known");
  }

  const diagnose_options& options_;
  const diagnose_tools& tools_;
  context ctx_;
  diagnostics_report report_;
  tpu_findings tpu_;
  result<resolution> cluster_ = error{errc::absent, "no cluster is named"};
  std::string secret_;
  python_setup python_{options_.python, options_.python_timeout};
  bool on_ec2_ = false;
  bool workers_answer_ = false;
  bool cluster_fault_is_told_ = false;  // By the check of the credentials.
};

}  // namespace roster::detail
