#include <algorithm>
#include <chrono>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <roster/source/basic_kubernetes.hpp>

#include "backends/network.hpp"
#include "output/console.hpp"
#include "test_cluster/cluster_objects.hpp"
#include "test_cluster/models.hpp"
#include "test_cluster/test_cluster.hpp"
#include "text.hpp"

namespace cli {
namespace {

using roster::errc;
using roster::result;
using pod_states = std::vector<pod_state>;

class kubernetes_cluster final : public test_cluster {
 public:
  explicit kubernetes_cluster(cluster_plan plan) : plan_{std::move(plan)}, objects_{plan_} {}

  result<void> check(const training_plan* training, const roster::context& ctx) override {
    if (auto folder = models_folder(); !folder) return folder.error();
    if (training != nullptr && !training->data.empty() && training->data_claim.empty() &&
        !std::filesystem::exists(training->data)) {
      return invalid("--data: there is no ", training->data,
                     ". It must be here and on the nodes; for data that only the "
                     "cluster has, give --data-claim");
    }
    auto space = objects_.space(ctx);
    if (!space) return space.error();
    space_ = std::move(*space);
    return {};
  }

  result<bool> remove(const roster::context& ctx) override { return objects_.remove(ctx); }

  result<roster::resolution> start(const roster::context& ctx) override {
    const auto manifests = server_manifests(plan_, space_);
    if (!manifests) return manifests.error();
    note(cat("starting the servers in the namespace ", space_));
    if (auto made = objects_.create(*manifests, ctx); !made) return made.error();
    if (auto up = await_servers_ready(ctx); !up) return up.error();

    roster::kubernetes_options options{
        cat(cluster_selector(plan_.name), ",", job_label, "!=", client_job)};
    options.job_label = job_label;
    options.address = roster::pod_address::dns;
    options.client = plan_.kubernetes;
    auto found = roster::basic_kubernetes{std::move(options), make_transport()}.resolve(ctx);
    if (!found) return found;
    if (found->spec() != planned_servers(plan_, space_)->spec()) {
      return roster::error{errc::conflict, "a server's pod went away just after it was ready"};
    }
    found->set_rpc_layer("grpc");
    return found;
  }

  result<void> train(const roster::cluster_spec& servers, const training_plan& training,
                     roster::clock::duration patience, const roster::context& ctx) override {
    const auto manifests = client_manifests(plan_, space_, servers, training);
    if (!manifests) return manifests.error();
    const roster::context starting = ctx.with_timeout(patience);
    if (auto made = objects_.create(*manifests, starting); !made) return made;
    if (auto begun = await_client(starting); !begun) return begun;

    const auto ended = follow_client(ctx.with_timeout(training.limit()));
    if (!ended) return ended.error();
    // An account that may not read logs has only the status to go by.
    if (ended->succeeded) return client_log_ ? require_verdict(*client_log_) : result<void>{};
    // The client may see a server die before Kubernetes reports it.
    const auto explained =
        poll_until(ctx.with_timeout(std::chrono::seconds{2}), interval, [&]() -> result<bool> {
          if (auto pods = look(ctx); !pods) return pods.error();
          return false;
        });
    if (explained.error().code() != errc::timeout) return explained.error();
    return roster::error{errc::unavailable, "train.py " + ended->ending, false};
  }

 private:
  static constexpr std::chrono::milliseconds interval{400};

  static const pod_state* client_among(const pod_states& pods) {
    const auto found = std::find_if(pods.begin(), pods.end(),
                                    [](const pod_state& pod) { return pod.job == client_job; });
    return found != pods.end() ? &*found : nullptr;
  }

  // The pods now, unless a server has died.
  result<pod_states> look(const roster::context& ctx) {
    auto pods = objects_.pods(ctx);
    if (!pods) return pods;
    for (const pod_state& pod : *pods) {
      if (pod.job == client_job || pod.ending.empty()) continue;
      return server_died(pod.name, pod.ending, objects_.log(pod, ctx).value_or({}));
    }
    for (const pod_state& server : servers_) {
      const auto same = [&server](const pod_state& pod) { return pod.uid == server.uid; };
      if (std::none_of(pods->begin(), pods->end(), same))
        return server_died(server.name, "was deleted", {});
    }
    return pods;
  }

  // Why fewer than `wanted` pods are on their way, in Kubernetes' words; or empty.
  std::string obstacles(const pod_states& pods, std::size_t wanted, const roster::context& ctx) {
    std::string text;
    for (const pod_state& pod : pods) {
      if (!pod.obstacle.empty()) text += cat("\n  ", pod.name, ": ", pod.obstacle);
    }
    return text.empty() && pods.size() < wanted ? objects_.warnings(ctx) : text;
  }

  // Polls until `done(pods)`. An obstacle may pass, so it gets a few seconds.
  template <class Done>
  result<void> await_pods(std::size_t wanted, const roster::context& ctx, Done done) {
    constexpr std::chrono::seconds grace{10};
    std::string blocked;
    auto give_up_at = roster::clock::now() + grace;
    auto waited = poll_until(ctx, interval, [&]() -> result<bool> {
      const auto pods = look(ctx);
      if (!pods) return pods.error();
      if (done(*pods)) return true;
      const bool was_clear = std::exchange(blocked, obstacles(*pods, wanted, ctx)).empty();
      if (was_clear && !blocked.empty()) warn("a pod cannot start yet:" + blocked);
      if (was_clear) give_up_at = roster::clock::now() + grace;
      if (plan_.patient || blocked.empty() || roster::clock::now() < give_up_at) return false;
      return roster::error{errc::not_ready,
                           "a pod cannot start (give --timeout to wait for it):" + blocked};
    });
    clear_progress();
    if (waited || waited.error().code() != errc::timeout) return waited;
    return fail(errc::timeout, "timed out waiting for the pods",
                blocked.empty() ? objects_.warnings({}) : blocked);
  }

  result<void> await_servers_ready(const roster::context& ctx) {
    const auto wanted =
        static_cast<std::size_t>(plan_.workers) + static_cast<std::size_t>(plan_.parameter_servers);
    return await_pods(wanted, ctx, [this, wanted](const pod_states& pods) {
      const auto ready = static_cast<std::size_t>(
          std::count_if(pods.begin(), pods.end(), [](const pod_state& pod) { return pod.ready; }));
      show_progress(ready, wanted, cat(ready, " of ", wanted, " servers are up"));
      if (ready == wanted) servers_ = pods;
      return ready == wanted;
    });
  }

  result<void> await_client(const roster::context& ctx) {
    return await_pods(servers_.size() + 1, ctx, [](const pod_states& pods) {
      const pod_state* client = client_among(pods);
      return client != nullptr && (client->started || !client->ending.empty());
    });
  }

  // Prints the client's log as it grows, and returns its last state.
  result<pod_state> follow_client(const roster::context& ctx) {
    pod_state last;
    std::size_t shown = 0;
    bool readable = true;
    const auto followed = poll_until(ctx, interval, [&]() -> result<bool> {
      const auto pods = look(ctx);
      if (!pods) return pods.error();
      const pod_state* client = client_among(*pods);
      if (client == nullptr) return roster::error{errc::not_found, "the training pod was deleted"};
      last = *client;
      const auto log = objects_.log(last, ctx);
      client_log_ = log;
      if (log && log->size() > shown) {
        if (auto printed = print(log->substr(std::exchange(shown, log->size()))); !printed)
          return printed.error();
      } else if (!log && !ctx.cancelled() && std::exchange(readable, false)) {
        warn(log.error().message());
      }
      return !last.ending.empty();
    });
    if (!followed) return followed.error();
    return last;
  }

  cluster_plan plan_;
  cluster_objects objects_;
  std::string space_;
  pod_states servers_;  // As they were when all became ready.
  result<std::string> client_log_ = "";
};

}  // namespace

std::unique_ptr<test_cluster> make_kubernetes_cluster(const cluster_plan& plan) {
  return std::make_unique<kubernetes_cluster>(plan);
}

}  // namespace cli
