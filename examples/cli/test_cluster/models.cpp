#include "test_cluster/models.hpp"

#include <cstddef>
#include <deque>
#include <system_error>

#include <roster/format/shell.hpp>

#include "text.hpp"

namespace cli {

roster::result<std::filesystem::path> models_folder() {
  namespace fs = std::filesystem;
  std::error_code ignored;
  const fs::path prefix = fs::read_symlink("/proc/self/exe", ignored).parent_path().parent_path();
  const fs::path folder = prefix / "share/roster/models";
  if (fs::exists(folder / "train.py", ignored)) return folder;
  return fail(roster::errc::absent, "the training programs are not in ", folder.string())
      .with_hint("install the command with them");
}

roster::result<std::vector<std::string>> training_arguments(const roster::cluster_spec& servers,
                                                            const training_plan& training,
                                                            const std::string& data) {
  std::vector<std::string> words{"--model-name=" + training.model, cat("--steps=", training.steps),
                                 cat("--timeout=", training.seconds)};
  if (training.sync_replicas) words.emplace_back("--sync-replicas");
  if (!data.empty()) words.push_back("--data=" + data);
  const auto hosts = roster::encode_host_flags(servers);
  if (!hosts) return hosts.error();
  for (std::string_view rest = roster::detail::trim(*hosts); !rest.empty();) {
    words.emplace_back(roster::detail::take_word(rest));
  }
  return words;
}

roster::result<void> require_verdict(std::string_view output) {
  if (roster::detail::contains(output, "training passed")) return {};
  return roster::error{roster::errc::bad_reply,
                       "--python ended with status 0, but train.py did not say that it passed"};
}

roster::error server_died(std::string_view server, std::string_view ending, std::string_view log) {
  constexpr std::size_t shown = 10;
  std::deque<std::string_view> lines;
  for (log = roster::detail::trim(log); !log.empty();) {
    lines.push_back(roster::detail::take_field(log, "\n"));
    if (lines.size() > shown) lines.pop_front();
  }
  std::string message = cat("the server ", server, " ", ending,
                            lines.empty() ? "; it left no log" : "; its log ends:");
  for (const std::string_view line : lines) message.append("\n  | ").append(line.substr(0, 500));
  return {roster::errc::unavailable, std::move(message), false};
}

}  // namespace cli
