#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include <roster/detail/text.hpp>
#include <roster/os/detail/descriptor.hpp>
#include <roster/os/detail/write_all.hpp>
#include <roster/run/detail/output/output_loss.hpp>
#include <roster/run/detail/output/write_queue.hpp>

namespace roster::detail {

/// Makes the folder and those above it, and proves that a file can be made there.
inline result<void> prepare_log_folder(const std::string& path) {
  const auto refusal = [](const error& cause) {
    return recoded(cause, cause.code(), false)
        .with_hint("give ", option_name{"run_options::log_dir"}, " a folder that can be written");
  };
  std::error_code failure;
  std::filesystem::create_directories(path, failure);
  if (failure) return refusal(system_failure("make the folder", path, failure.value()));
  std::string trial = path + "/.roster-XXXXXX";
  if (!descriptor{::mkostemp(trial.data(), O_CLOEXEC)})
    return refusal(system_failure("write in", path));
  ::unlink(trial.c_str());
  return {};
}

/// The workers' log files. They are written on a thread of their own, since a shared folder may
/// stall.
class log_folder {
 public:
  /// One worker's file of one round. Only that thread looks inside.
  struct file {
    std::string stem;
    std::string path{};
    descriptor sink{};
    gap_marker gaps{};
  };

  explicit log_folder(std::string path) : path_{std::move(path)} {}

  /// Makes `round-2.rank-3.log` or `round-2.ps-0.log`. If that exists, it is
  /// `round-2.rank-3.2.log`, and so on.
  std::shared_ptr<file> create(std::uint64_t round, std::string label, bool ranked) {
    std::replace_if(
        label.begin(), label.end(), [](char c) { return !is_alphanumeric(c) && c != '_'; }, '-');
    auto log = std::make_shared<file>(
        file{cat(path_, "/round-", std::to_string(round), ranked ? ".rank-" : ".", label)});
    // If this fails, each write tries again.
    queue_.add(0, [log](const auto& /*abandoned*/) { open(*log); });
    return log;
  }

  /// Adds to a file. What it refuses is lost, and leaves a marked gap.
  void append(const std::shared_ptr<file>& log, std::string text) {
    const std::size_t size = text.capacity();
    queue_.add(size, [log, text = std::move(text), loss = loss_](const auto& /*abandoned*/) {
      write(*log, text, *loss);
    });
  }

  void close(const std::shared_ptr<file>& log) {
    queue_.add(0, [log, loss = loss_](const auto& /*abandoned*/) {
      write(*log, "", *loss);  // Marks a gap at the very end.
      const int failure = late_write_failure(log->sink.get());
      if (failure != 0) loss->add(0, log->path, failure);
      log->sink = descriptor{};
    });
  }

  bool full() const { return queue_.full(); }
  bool written() const { return queue_.backlog() == 0; }

  /// The job's first failure to write, once.
  std::optional<std::string> take_warning() { return loss_->take_warning(); }

  /// Waits until all is written, or the context ends. Returns whether all is.
  bool drain(const context& ctx) { return queue_.drain(ctx); }

  /// Gives up what is not written yet. Returns a report of all that has been lost, or nothing.
  std::string finish() {
    if (!written()) loss_->add(0, path_, ETIMEDOUT);
    return loss_->report();
  }

 private:
  /// Returns the `errno` of a failure, or 0.
  static int open(file& log) {
    for (int copy = 1; !log.sink; ++copy) {
      log.path = copy == 1 ? log.stem + ".log" : cat(log.stem, ".", copy, ".log");
      // With O_APPEND, the file may be emptied to make room.
      const int number =
          ::open(log.path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
      if (number < 0 && errno != EEXIST) return errno;
      log.sink = descriptor{number};
    }
    return 0;
  }

  static void write(file& log, std::string_view text, output_loss& loss) {
    const int failure = log.gaps.pass(text, [&log](std::string_view& rest) {
      if (const int refusal = open(log)) return refusal;
      return write_in_parts(log.sink.get(), rest, [](std::string_view all) { return all; });
    });
    if (!text.empty()) loss.add(text.size(), log.path, failure);
  }

  std::string path_;
  std::shared_ptr<output_loss> loss_ = std::make_shared<output_loss>();
  write_queue queue_;
};

}  // namespace roster::detail
