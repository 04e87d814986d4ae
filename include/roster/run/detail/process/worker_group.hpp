#pragma once

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <roster/run/detail/output/output_pump.hpp>
#include <roster/run/detail/process/held_worker.hpp>
#include <roster/run/detail/process/key_relay.hpp>
#include <roster/run/detail/process/reaper_process.hpp>
#include <roster/run/detail/process/reaper_warnings.hpp>
#include <roster/run/detail/process/worker_input.hpp>
#include <roster/run/detail/process/worker_records.hpp>

namespace roster::detail {

/// What holds for every round.
struct worker_group_options {
  clock::duration grace{};  ///< From the signal to stop until SIGKILL.
  std::string log_dir{};    ///< Where to keep a file for each worker and round; empty for nowhere.
  orphan_handler on_orphaned{};
  std::string progress{};  ///< The text that shows progress; empty for any output.
};

/// The workers of one host, round after round. One thread at a time may use it, and only `wait`
/// moves their output. When it is destroyed, or this process dies, all that they started is killed.
class worker_group {
 public:
  /// Call it before starting threads, opening sockets or raising limits; see `reaper_process`.
  static result<worker_group> open(const worker_group_options& options, const context& ctx) {
    if (!options.log_dir.empty()) {
      if (auto usable = prepare_log_folder(options.log_dir); !usable) return usable.error();
    }
    auto reaper = reaper_process::start(options.grace, options.on_orphaned, ctx);
    if (!reaper) return reaper.error();
    return worker_group{std::move(*reaper), options, ctx};
  }

  /// Once `deadline` has passed, the reaper kills all that the round has and starts no worker, even
  /// if this process is frozen. The clock's maximum means none. Any thread may call it at any time.
  void set_deadline(clock::time_point deadline) const { reaper_.deadline().set(deadline); }

  /// Replaces what `on_orphaned` is to get. With no bytes, it is not called.
  void set_last_words(std::string bytes) {
    link().send({type::last_words, 0, 0, 0, std::move(bytes)});
  }

  /// Gives the next round the input that the first one had, when `idle()`. It fails if that is
  /// gone.
  result<void> rewind_input() { return input_.rewind(); }

  /// Starts a process that is no part of a round until it is given to `start`.
  result<held_worker> hold(const worker_plan& plan, stream_choice choice) {
    auto channel = open_child_stream(STDIN_FILENO);
    if (!channel) return channel.error();
    auto held = spawn(type::hold, plan, choice, std::move(channel->theirs));
    if (held) held->channel = std::move(channel->ours);
    // The answer may have brought news of the round with it, for which no poll would wake.
    hear_reaper();
    unreported_change_ = true;
    return held;
  }

  void drop(const held_worker& held) { link().send({type::drop, 0, held.id}); }

  /// Starts a round, when `idle()`. The relay must last while this is used. If one worker cannot be
  /// started, the others are killed before the error is returned. A deadline that has passed is no
  /// error: see `has_expired`. A `held` process takes the place of its plan.
  result<void> start(std::uint64_t round, const std::vector<worker_plan>& plans,
                     output_relay& relay, held_workers held = {}) {
    if (!idle()) return fail(errc::conflict, "the workers of the last round have not ended");
    failures_.clear();
    workers_.clear();
    killed_.clear();
    failure_while_stopping_.reset();
    relay_ = &relay;
    has_expired_ = false;
    unfinished_ranks_ = static_cast<std::size_t>(std::count_if(
        plans.begin(), plans.end(), [](const worker_plan& each) { return each.ranked; }));
    output_.begin(round, plans.size(), share_standard_input() == input_sharing::all, relay);
    for (const worker_plan& plan : plans) {
      const auto found = held.find(workers_.size());
      if (found != held.end() && adopt(plan, found->second)) continue;
      if (auto started = start_worker(plan, plans.size()); !started) {
        give_up_round();
        if (!has_expired_) return started;
        break;
      }
    }
    // The last answer may have brought more with it, for which no poll would wake.
    hear_reaper();
    unreported_change_ = !failures_.empty() || succeeded() || has_expired_;
    return {};
  }

  /// Sends `signal` to the workers, as `stop_delivery` says, and SIGKILL when the grace since the
  /// first call is over. The rest then have `time_to_clean_up`. How a worker ends once it has been
  /// sent a signal is neither failure nor success.
  void stop(int signal = SIGTERM) {
    if (phase_ != phase::running && phase_ != phase::clearing) return;
    clear(type::stop, signal);
  }

  /// Gives `signal` to the workers, and ends nothing: one without a handler is only warned of.
  void pass_on(int signal) { link().send({type::pass_on, 0, 0, signal}); }

  /// Ends a round that has succeeded. It is as `stop`, but what workers have left behind first has
  /// the grace period to end by itself, so it may take twice as long. That time does not run while
  /// `output_is_held()`.
  void finish() {
    if (phase_ == phase::running) clear(type::finish);
  }

  /// Passes output on and notes exits, until a descriptor of `wake_on` is readable, `failures()`,
  /// `succeeded()`, `has_expired()`, `idle()` or `has_reaper()` changes, or `until` comes.
  void wait(const std::vector<int>& wake_on, clock::time_point until) {
    if (std::exchange(unreported_change_, false)) until = clock::now();
    const auto before = state();
    for (;;) {
      polled_.assign(1, link().wanted());
      for (const int each : wake_on) polled_.push_back({each, POLLIN, 0});
      const std::size_t pipes_at = polled_.size();
      auto due = std::min({until, keys_.due(), output_.watch(polled_)});
      if (phase_ == phase::logging) due = std::min(due, from_now(std::chrono::milliseconds{1}));
      poll_until(polled_.data(), polled_.size(), due);
      if (!idle()) output_.pump(polled_.data() + pipes_at, polled_.size() - pipes_at);
      keys_.tick();
      if (polled_[0].revents != 0) link().exchange();
      hear_reaper();
      const auto is_ready = [](const pollfd& each) { return each.revents != 0; };
      const bool is_woken = std::any_of(polled_.data() + 1, polled_.data() + pipes_at, is_ready);
      if (is_woken || state() != before || clock::now() >= until) return;
    }
  }

  /// The round's workers that ended badly before they were sent a signal, in that order. The others
  /// run on until `stop` is called.
  const std::vector<failed_worker>& failures() const noexcept { return failures_; }

  /// Those of the last round, in the order of their plans.
  const std::vector<started_worker>& workers() const noexcept { return workers_; }

  last_output output_of(std::size_t number) {
    return workers_[number].running ? output_.output_of(number) : workers_[number].output;
  }

  const progress_clock& progress() const noexcept { return output_.progress(); }
  bool shows_prompt() const { return output_.shows_prompt(); }

  /// Where workers may leave files, until this is destroyed; empty if there is no such place.
  const std::string& scratch_folder() const noexcept { return reaper_.scratch_folder(); }

  /// The first that ended badly after the signal to stop, and not simply of that signal.
  const std::optional<failed_worker>& failure_while_stopping() const noexcept {
    return failure_while_stopping_;
  }

  /// Whether every ranked worker exited with 0 before any signal was sent to it; true at once if
  /// there are none. It may still turn true after `stop`.
  bool succeeded() const noexcept { return unfinished_ranks_ == 0; }

  /// Whether the deadline has ended the round. The group then becomes idle without a call to
  /// `stop`.
  bool has_expired() const noexcept { return has_expired_; }

  /// Whether no process of the round is left, and its output has been handed to the relay. When
  /// every worker has ended, what they left behind is ended without a call to `stop` or `finish`.
  bool idle() const noexcept { return phase_ == phase::idle; }

  /// Whether the end of a round that has succeeded waits for a slow reader or a slow log folder.
  bool output_is_held() const noexcept { return is_held_; }

  /// The round's warnings of processes that had to be killed; empty if none had.
  const std::string& killed() const noexcept { return killed_; }

  /// As `drain` and `finish` of `log_folder`.
  bool drain_logs(const context& ctx) { return output_.drain_logs(ctx); }
  std::string finish_logs() { return output_.finish_logs(); }

  /// Whether workers can still be started.
  bool has_reaper() noexcept { return link().open() && !reaper_is_stuck_; }

 private:
  using type = reaper_message::type;
  enum class phase : unsigned char { idle, running, clearing, logging };

  worker_group(reaper_process reaper, const worker_group_options& options, context ctx)
      : output_{options.log_dir, options.progress},
        reaper_{std::move(reaper)},
        ctx_{std::move(ctx)} {}

  reaper_link& link() noexcept { return reaper_.link(); }

  std::tuple<std::size_t, bool, bool, bool, bool> state() {
    return {failures_.size(), succeeded(), has_expired_, idle(), has_reaper()};
  }

  result<void> start_worker(const worker_plan& plan, std::size_t count) {
    auto process = spawn(type::start, plan, choose_streams(workers_.size(), count));
    if (!process) return process.error();
    add_worker(plan, *process);
    return {};
  }

  bool adopt(const worker_plan& plan, held_worker& held) {
    phase_ = phase::running;
    link().send({type::adopt, static_cast<std::int32_t>(workers_.size()), held.id});
    if (!await_start(plan.command.program)) return false;
    // Only now is it under the deadline.
    ::send(held.channel.get(), "\n", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
    add_worker(plan, held);
    return true;
  }

  void add_worker(const worker_plan& plan, held_worker& process) {
    workers_.push_back({plan.label, plan.ranked, process.id});
    output_.add(plan, std::move(process.ends.out), std::move(process.ends.err));
    keys_.begin(std::move(process.ends.keys));
  }

  result<held_worker> spawn(type how, const worker_plan& plan, stream_choice choice,
                            descriptor channel = descriptor{}) {
    auto ready = ready_for_reaper(plan, ctx_);
    if (!ready) return ready.error();
    auto streams = open_worker_streams(plan, choice);
    if (!streams) return streams.error();
    if (channel) streams->theirs.push_back(std::move(channel));
    if (how == type::start) phase_ = phase::running;
    link().send({how, static_cast<std::int32_t>(workers_.size()), 0, 0, {}, std::move(*ready)},
                std::move(streams->theirs));
    const auto id = await_start(plan.command.program);
    if (!id) return id.error();
    return held_worker{*id, descriptor{}, std::move(streams->ours), choice};
  }

  result<pid_t> await_start(const std::string& program) {
    const auto until = from_now(reaper_process::patience);
    while (const auto answer = link().await(until)) {
      if (answer->kind == type::started) return answer->status;
      if (answer->kind == type::refused)
        return error{static_cast<errc>(answer->status), answer->reason, false};
      note(*answer);
    }
    // Its answer could come at any time now, so it is of no more use.
    link().hang_up();
    reaper_is_stuck_ = true;
    return fail(errc::io, "cannot run ", quote(program), ": the job-keeper process ",
                link().open() ? "does not answer" : "has been killed");
  }

  void give_up_round() {
    stop(SIGKILL);
    hear_reaper();
    const auto until = from_now(std::chrono::seconds{5});
    while (!idle() && clock::now() < until) wait({}, until);
    failures_.clear();
  }

  void clear(type how, int signal = SIGTERM) {
    phase_ = phase::clearing;
    output_.begin_ending();
    is_finishing_ = how == type::finish;
    update_hold();
    link().send({how, 0, 0, signal});
  }

  // A process that is blocked in a write, only because nothing is read from it, has had no grace.
  void update_hold() {
    const bool held = phase_ == phase::clearing && is_finishing_ && output_.full();
    if (std::exchange(is_held_, held) != held) link().send({held ? type::pause : type::resume});
  }

  void hear_reaper() {
    while (const auto message = link().next()) note(*message);
    if (!link().open() && (phase_ == phase::running || phase_ == phase::clearing)) {
      // The reaper was killed, and the workers with it.
      for (std::size_t i = 0; i < workers_.size(); ++i) {
        if (workers_[i].running) note_end({type::ended, static_cast<std::int32_t>(i), -1, SIGKILL});
      }
      note_cleared();
    }
    if (phase_ == phase::running && has_expired_) stop(SIGKILL);
    const auto runs = [](const started_worker& each) { return each.running; };
    if (phase_ == phase::running && std::none_of(workers_.begin(), workers_.end(), runs))
      clear(failures_.empty() ? type::finish : type::stop);
    if (phase_ == phase::logging && (output_.logs_written() || clock::now() >= logs_due_))
      phase_ = phase::idle;
    update_hold();
  }

  void note(const reaper_message& news) {
    if (news.kind == type::ended || news.kind == type::stopped) note_end(news);
    if (news.kind == type::cleared) note_cleared();
    if (news.kind == type::expired) has_expired_ = true;
    std::string warning = warning_for(news);
    if (warning.empty() || workers_.empty()) return;
    if (news.kind == type::expired || news.kind == type::killed) add_clause(killed_, warning);
    relay_->log(log_level::warning, std::move(warning));
  }

  void note_end(const reaper_message& news) {
    const auto number = static_cast<std::size_t>(news.worker);
    if (number >= workers_.size()) return;
    started_worker& ended = workers_[number];
    ended.output = output_.output_of(number);
    ended.running = false;
    const bool was_signalled = news.kind == type::stopped;
    if (news.status == 0) {
      ended.has_succeeded = !was_signalled;
      if (ended.ranked && !was_signalled) --unfinished_ranks_;
      return;
    }
    const failed_worker failed{ended.label,  news.status,  news.signal,
                               ended.output, ended.ranked, number};
    if (!was_signalled) return failures_.push_back(failed);
    if (!failure_while_stopping_ && !is_death_by_stop(news)) failure_while_stopping_ = failed;
  }

  // A shell, and many a handler, exits with 128 plus the signal.
  static bool is_death_by_stop(const reaper_message& news) {
    const int number = news.signal != 0 ? news.signal : news.status - 128;
    return number == SIGTERM || number == SIGKILL || number == SIGINT || number == SIGHUP ||
           number == SIGQUIT;
  }

  // The files are waited for, but a folder that stalls must not hold up the next round.
  void note_cleared() {
    output_.finish();
    keys_.end();
    phase_ = phase::logging;
    logs_due_ = from_now(std::chrono::seconds{2});
  }

  // Before the reaper, so that workers are killed before their pipes close.
  output_pump output_;
  worker_input input_;
  key_relay keys_;
  reaper_process reaper_;
  context ctx_;
  output_relay* relay_ = nullptr;
  std::string killed_;
  std::vector<started_worker> workers_;
  std::vector<pollfd> polled_;
  std::vector<failed_worker> failures_;
  std::optional<failed_worker> failure_while_stopping_;
  std::size_t unfinished_ranks_ = 0;
  clock::time_point logs_due_;
  phase phase_ = phase::idle;
  bool has_expired_ = false;
  bool is_finishing_ = false;
  bool is_held_ = false;
  bool reaper_is_stuck_ = false;
  bool unreported_change_ = false;
};

}  // namespace roster::detail
