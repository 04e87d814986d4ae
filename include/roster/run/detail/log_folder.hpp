#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <system_error>
#include <utility>

#include <roster/detail/text.hpp>
#include <roster/os/detail/descriptor.hpp>
#include <roster/os/detail/write_all.hpp>
#include <roster/run/detail/write_queue.hpp>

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
    std::string path;
    descriptor sink;
  };

  explicit log_folder(std::string path) : path_{std::move(path)} {}
  ~log_folder() { queue_.drain(context{}.with_timeout(std::chrono::seconds{5})); }

  /// Makes `round-2.rank-3.log` or `round-2.ps-0.log`. If that exists, it is
  /// `round-2.rank-3.2.log`, and so on.
  std::shared_ptr<file> create(std::uint64_t round, std::string label, bool ranked) {
    std::replace_if(
        label.begin(), label.end(), [](char c) { return !is_alphanumeric(c) && c != '_'; }, '-');
    const std::string stem =
        cat(path_, "/round-", std::to_string(round), ranked ? ".rank-" : ".", label);
    auto log = std::make_shared<file>();
    queue_.add(0, [log, stem, trouble = trouble_](const auto& /*abandoned*/) {
      for (int copy = 1; !log->sink; ++copy) {
        log->path = copy == 1 ? stem + ".log" : cat(stem, ".", copy, ".log");
        const int number = ::open(log->path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (number < 0 && errno != EEXIST)
          return trouble->note(system_failure("create", log->path));
        log->sink = descriptor{number};
      }
    });
    return log;
  }

  /// Adds to a file. After a failure it gets no more, so that it has no hole.
  void append(const std::shared_ptr<file>& log, std::string text) {
    const std::size_t size = text.capacity();
    queue_.add(size, [log, text = std::move(text), trouble = trouble_](const auto& /*abandoned*/) {
      if (!log->sink || write_all(log->sink.get(), text)) return;
      trouble->note(system_failure("write", log->path));
      log->sink = descriptor{};
    });
  }

  void close(const std::shared_ptr<file>& log) {
    queue_.add(0, [log](const auto& /*abandoned*/) { log->sink = descriptor{}; });
  }

  bool full() const { return queue_.full(); }
  bool written() const { return queue_.backlog() == 0; }

  /// The job's first failure to write, once.
  std::optional<std::string> take_warning() {
    const std::lock_guard<std::mutex> lock{trouble_->mutex};
    return std::exchange(trouble_->warning, std::nullopt);
  }

 private:
  struct first_trouble {
    void note(const error& cause) {
      const std::lock_guard<std::mutex> lock{mutex};
      if (std::exchange(seen, true)) return;
      warning =
          cause.message() + cat("; the job goes on, but ", option_name{"run_options::log_dir"},
                                " will lack some output");
    }

    std::mutex mutex;
    std::optional<std::string> warning;
    bool seen = false;
  };

  std::string path_;
  std::shared_ptr<first_trouble> trouble_ = std::make_shared<first_trouble>();
  write_queue queue_;
};

}  // namespace roster::detail
