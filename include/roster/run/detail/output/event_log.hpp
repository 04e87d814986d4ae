#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/format/detail/json_value.hpp>
#include <roster/os/detail/descriptor.hpp>
#include <roster/os/detail/utc_time.hpp>
#include <roster/os/detail/write_all.hpp>
#include <roster/run/detail/output/output_loss.hpp>
#include <roster/run/detail/output/write_queue.hpp>

namespace roster::detail {

/// Appends a host's events to files, a line of JSON in one write. It has a thread of its own, since
/// a shared folder may stall. Any thread may add events.
class event_log {
 public:
  /// `agent` names this host in each line.
  explicit event_log(std::string agent) : agent_{std::move(agent)} {}

  /// Before the first event. Either may be empty. Hosts may share the folder, so the file there is
  /// named for this one.
  result<void> open(const std::string& path, const std::string& log_dir) {
    if (auto opened = path.empty() ? result<void>{} : open(path); !opened) {
      return recoded(opened.error(), opened.error().code(), false)
          .with_hint("give ", option_name{"run_options::events"}, " a file that can be written");
    }
    if (log_dir.empty()) return {};
    std::string name = agent_;
    std::replace(name.begin(), name.end(), '/', '-');
    return open(cat(log_dir, "/events.", name, ".jsonl"));
  }

  bool is_written() const { return !files_.empty(); }

  void add(std::string_view event, const json_object& details) {
    if (!is_written()) return;
    json_object whole{{"version", 1},
                      {"time", utc_milliseconds(std::chrono::system_clock::now())},
                      {"event", event},
                      {"agent", agent_}};
    for (const auto& each : details) whole[each.key()] = each.value();
    const std::string line = boost::json::serialize(whole) + "\n";
    for (const auto& each : files_) {
      if (queue_->full()) {
        loss_->add(line.size(), each->path, ETIMEDOUT);
        continue;
      }
      queue_->add(line.size(), [each, line, loss = loss_](const auto& /*abandoned*/) {
        if (const int failure = append(*each, line)) loss->add(line.size(), each->path, failure);
      });
    }
  }

  /// The job's first failure to write, once.
  std::optional<std::string> take_warning() { return loss_->take_warning(); }

  /// Waits a while for what is not written yet. Returns a report of all that has been lost.
  std::string finish() {
    if (queue_ && !queue_->drain(context{}.with_timeout(std::chrono::seconds{5})))
      loss_->add(0, files_.front()->path, ETIMEDOUT);
    return loss_->report();
  }

 private:
  struct file {
    std::string path;
    descriptor sink;
    bool is_in_mid_line;
  };

  result<void> open(const std::string& path) {
    // Otherwise a named pipe that has no reader would block.
    descriptor sink{
        ::open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666)};
    if (!sink || ::fcntl(sink.get(), F_SETFL, O_APPEND) != 0) return system_failure("open", path);
    if (!queue_) queue_ = std::make_unique<write_queue>();
    files_.push_back(std::make_shared<file>(file{path, std::move(sink), ends_in_mid_line(path)}));
    return {};
  }

  // As after a power cut.
  static bool ends_in_mid_line(const std::string& path) {
    struct stat facts {};
    if (::stat(path.c_str(), &facts) != 0 || !S_ISREG(facts.st_mode)) return false;
    const descriptor source{::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
    char last = '\n';
    return ::pread(source.get(), &last, 1, facts.st_size - 1) == 1 && last != '\n';
  }

  // Returns the `errno` of a failure, or 0. A full disk may take only a part, which is taken back
  // unless another writer has added to the file since.
  static int append(file& to, const std::string& line) {
    const std::string text = (to.is_in_mid_line ? "\n" : "") + line;
    std::string_view rest = text;
    const int sink = to.sink.get();
    const int failure = write_in_parts(sink, rest, [](std::string_view all) { return all; });
    const auto written = static_cast<off_t>(text.size() - rest.size());
    if (failure == 0) to.is_in_mid_line = false;
    if (failure == 0 || written == 0) return failure;
    const off_t end = ::lseek(sink, 0, SEEK_CUR);
    if (end != ::lseek(sink, 0, SEEK_END) || ::ftruncate(sink, end - written) != 0)
      to.is_in_mid_line = true;
    return failure;
  }

  const std::string agent_;
  std::vector<std::shared_ptr<file>> files_;
  std::shared_ptr<output_loss> loss_ = std::make_shared<output_loss>();
  std::unique_ptr<write_queue> queue_;
};

}  // namespace roster::detail
