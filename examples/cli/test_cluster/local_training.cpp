#include "test_cluster/local_training.hpp"

#include <unistd.h>

#include <chrono>
#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>

#include "output/console.hpp"
#include "test_cluster/models.hpp"
#include "test_cluster/processes.hpp"
#include "text.hpp"

namespace cli {
namespace {

using roster::result;

// What a pipe that does not block holds now.
std::string drain(int pipe) {
  char block[65536];
  const auto count = ::read(pipe, block, sizeof block);
  return {block, count > 0 ? static_cast<std::size_t>(count) : 0};
}

// Runs train.py and returns its output, of which `on_output` gets each piece as it comes.
result<std::string> run_client(roster::os::command command, const roster::context& ctx,
                               const std::function<result<void>(std::string_view)>& on_output) {
  const auto folder = models_folder();
  if (!folder) return folder.error();
  command.arguments.insert(command.arguments.begin(),
                           {"-B", "-u", (*folder / "train.py").string()});
  const auto pipe = roster::detail::open_child_stream(STDOUT_FILENO);
  if (!pipe) return pipe.error();
  auto client = start_detached(command, pipe->theirs.get(), -1, ctx);
  if (!client) return client.error().within("--python");

  std::string output;
  std::optional<roster::os::process_outcome> ending;
  const auto ended = poll_until(ctx, std::chrono::milliseconds{50}, [&]() -> result<bool> {
    const auto looked = client->ending();
    if (!looked) return looked.error();
    ending = *looked;
    const std::string piece = drain(pipe->ours.get());
    output += piece;
    if (auto go = on_output(piece); !go) return go.error();
    return ending && piece.empty();
  });
  client->kill();
  if (!ended) return ended.error();
  if (ending->ok()) return output;
  return roster::error{roster::errc::unavailable, "train.py " + ending->ending(), false};
}

}  // namespace

result<void> check_training_here(const std::string& python, const training_plan& training,
                                 const roster::context& ctx) {
  auto arguments = training_arguments({}, training, training.data);
  if (!arguments) return arguments.error();
  arguments->emplace_back("--check");
  const auto output = run_client({python, std::move(*arguments)}, ctx,
                                 [](std::string_view) { return result<void>{}; });
  if (!output) return output.error().within("checking --python and --data");
  if (roster::detail::contains(*output, "TensorFlow: ")) return {};
  return invalid("checking --python and --data: ", python,
                 " ended with status 0, but train.py did not finish its check");
}

result<void> train_here(const std::string& python, const roster::cluster_spec& servers,
                        const training_plan& training, const roster::context& ctx,
                        const own_servers& own) {
  auto arguments = training_arguments(servers, training, training.data);
  if (!arguments) return arguments.error();
  const auto output =
      run_client({python, std::move(*arguments), own.labels}, ctx.with_timeout(training.limit()),
                 [&own](std::string_view piece) {
                   auto printed = print(piece);
                   // A dead server is the better explanation of a failed client.
                   return printed && own.all_alive ? own.all_alive() : printed;
                 });
  if (!output) return output.error();
  return require_verdict(*output);
}

}  // namespace cli
