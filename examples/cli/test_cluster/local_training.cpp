#include "test_cluster/local_training.hpp"

#include <chrono>
#include <vector>

#include "test_cluster/models.hpp"
#include "test_cluster/processes.hpp"

namespace cli {
namespace {

roster::result<void> run_client(const std::string& python, std::vector<std::string> arguments,
                                const background_process::outputs& files,
                                const roster::context& ctx,
                                const std::function<roster::result<void>()>& watch_servers) {
  const auto folder = models_folder();
  if (!folder) return folder.error();
  arguments.insert(arguments.begin(), {"-B", "-u", (*folder / "train.py").string()});
  auto client = background_process::start({python, std::move(arguments)}, files, ctx);
  if (!client) return client.error().within("--python");

  auto ended = poll_until(ctx, std::chrono::milliseconds{50}, [&]() -> roster::result<bool> {
    // The servers are asked last, since a dead one is the better explanation of a failed client.
    const bool done = client->ending().has_value();
    if (!watch_servers) return done;
    if (auto alive = watch_servers(); !alive) return alive.error();
    return done;
  });
  client->kill();
  if (!ended || client->ending()->ok()) return ended;
  return roster::error{roster::errc::unavailable, "train.py " + client->ending()->ending(), false};
}

}  // namespace

roster::result<void> check_training_here(const std::string& python, const training_plan& training,
                                         const roster::context& ctx) {
  auto arguments = training_arguments({}, training, training.data);
  if (!arguments) return arguments.error();
  arguments->emplace_back("--check");
  auto checked = run_client(python, std::move(*arguments), {"/dev/null"}, ctx, {});
  if (checked) return checked;
  return checked.error().within("checking --python and --data");
}

roster::result<void> train_here(const std::string& python, const roster::cluster_spec& servers,
                                const training_plan& training, const roster::context& ctx,
                                const std::function<roster::result<void>()>& watch_servers) {
  auto arguments = training_arguments(servers, training, training.data);
  if (!arguments) return arguments.error();
  return run_client(python, std::move(*arguments), {}, ctx.with_timeout(training.limit()),
                    watch_servers);
}

}  // namespace cli
