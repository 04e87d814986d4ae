#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include <roster/listing.hpp>
#include <roster/run/control.hpp>
#include <roster/run/run_job.hpp>

#include "group_rig.hpp"

namespace run_job_test {

struct this_machine {
  roster::result<roster::resolution> resolve(const roster::context&) const {
    roster::listing members{"this machine"};
    members.add({"127.0.0.1"});
    return members.finish();
  }
};

// A user's own lease, which has seen 40 rounds.
struct noted_lease {
  roster::result<std::uint64_t> acquire(const roster::lease_claim&, const roster::context&) {
    if (refuses) return roster::error{roster::errc::permission_denied, "not for you"};
    *calls += "acquire ";
    return ++round;
  }
  roster::result<void> renew(const roster::context&) const { return {}; }
  roster::result<void> release(const roster::context&) const {
    *calls += "release";
    return {};
  }

  std::string* calls;
  bool refuses = false;
  std::uint64_t round = 40;
};

struct lone_host {
  lone_host() {
    options.meeting.listen_address = "127.0.0.1";
    options.meeting.port = 0;
    options.on_round = [this](std::uint64_t round, const roster::resolution& cluster) {
      rounds += std::to_string(round) + "x" + std::to_string(cluster.spec().num_tasks()) + " ";
    };
  }

  roster::result<roster::job_outcome> run(const std::string& script) {
    const roster::os::command wanted{"/bin/sh", {"-c", "cd " + folder.root() + "; " + script}};
    return roster::run_job(roster::resolver{this_machine{}}, wanted, options,
                           warnings.attached_to(ctx.with_timeout(test::long_enough)));
  }

  std::string file(const char* name) const { return test::text_of(folder.path(name)); }

  test::scratch folder;
  test::warning_log warnings;
  roster::run_options options;
  roster::context ctx = test::with_env();
  std::string rounds;
};

BOOST_FIXTURE_TEST_SUITE(running_a_job, lone_host)

BOOST_AUTO_TEST_CASE(it_succeeds_when_every_worker_has) {
  options.processes = 2;
  const auto outcome = test::must(run("echo $WORLD_SIZE >rank$RANK"));
  BOOST_TEST(outcome.status == 0);
  BOOST_TEST(outcome.failure == "");
  BOOST_TEST(file("rank0") + file("rank1") == "2\n2\n");
  BOOST_TEST(rounds == "1x2 ");
}

BOOST_AUTO_TEST_CASE(the_failure_after_the_last_restart_is_the_outcome) {
  options.max_restarts = 2;
  const auto outcome = test::must(run("exit $((ROSTER_ROUND + 10))"));
  BOOST_TEST(outcome.status == 13);
  BOOST_TEST(outcome.failure == "rank 0 on 127.0.0.1 exited with status 13");
  BOOST_TEST(rounds == "1x1 2x1 3x1 ");
}

BOOST_AUTO_TEST_CASE(a_job_that_has_lost_output_goes_on_but_is_no_success) {
  options.log_dir = folder.path("logs");
  options.max_restarts = 1;
  // Another thread makes the log, and rm would fail if that came in the middle.
  const auto outcome = test::must(
      run("if [ -e logs ]; then until [ -e logs/round-1.rank-0.log ]; do sleep 0.01; done; "
          "rm -r logs; exit 3; fi; echo >&2; echo >done"));
  BOOST_TEST(file("done") == "\n");
  BOOST_TEST(outcome.status == 1);
  BOOST_TEST(roster::detail::starts_with(outcome.failure, "the job succeeded, but 1 byte"));
  BOOST_TEST(roster::detail::contains(outcome.failure, "round-2.rank-0.log"));
}

BOOST_AUTO_TEST_CASE(the_outcome_names_what_was_killed) {
  options.grace = std::chrono::milliseconds{20};
  const auto outcome = test::must(run("sleep 600 & until grep -q sleep /proc/$!/comm; do :; done"));
  BOOST_TEST(outcome.status == 0);
  BOOST_TEST(roster::detail::contains(outcome.killed, "sleep (pid "));
}

BOOST_AUTO_TEST_CASE(a_cancelled_job_is_an_error_though_its_worker_exits_with_0) {
  const roster::cancellation stop;
  ctx = ctx.with_cancellation(stop);
  options.stop_signal = [] { return SIGUSR1; };
  // The thread comes after the fork.
  std::thread canceller;
  options.on_round = [&](std::uint64_t, const roster::resolution&) {
    canceller = std::thread{[&] {
      test::comes_true([this] { return !file("ready").empty(); });
      stop.cancel();
    }};
  };
  const auto outcome =
      run("trap 'echo saved >checkpoint; exit 0' USR1; sleep 600 & echo >ready; wait");
  canceller.join();
  test::fails(outcome, roster::errc::cancelled);
  BOOST_TEST(file("checkpoint") == "saved\n");
}

BOOST_AUTO_TEST_CASE(workers_start_once_on_round_has_returned) {
  options.on_round = [this](std::uint64_t, const roster::resolution&) {
    std::this_thread::sleep_for(std::chrono::milliseconds{100});
    folder.write("hosts", "oak");
  };
  BOOST_TEST(test::must(run("test -e hosts")).status == 0);
}

BOOST_AUTO_TEST_CASE(a_stop_during_on_round_starts_no_worker) {
  const roster::cancellation stop;
  ctx = ctx.with_cancellation(stop);
  std::atomic<bool> is_heard{false};
  options.stop_signal = [&is_heard] {
    is_heard = true;
    return SIGTERM;
  };
  options.on_round = [&](std::uint64_t, const roster::resolution&) {
    stop.cancel();
    if (test::comes_true([&] { return is_heard.load(); })) rounds = "heard";
  };
  test::fails(run("echo >ran"), roster::errc::cancelled);
  BOOST_TEST(rounds == "heard");
  BOOST_TEST(file("ran") == "");
}

BOOST_AUTO_TEST_CASE(a_meeting_that_is_never_complete_starts_nothing) {
  options.meeting.quorums = {roster::quorum::exactly(2)};
  options.meeting_timeout = std::chrono::milliseconds{200};
  test::fails(run("true"), roster::errc::timeout);
  BOOST_TEST(rounds == "");
}

BOOST_AUTO_TEST_CASE(a_lease_numbers_the_rounds_and_is_released) {
  std::string calls;
  options.lease = noted_lease{&calls};
  options.max_restarts = 1;
  BOOST_TEST(test::must(run("test $ROSTER_ROUND = 42")).status == 0);
  BOOST_TEST(rounds == "41x1 42x1 ");
  BOOST_TEST(calls == "acquire acquire release");
}

BOOST_AUTO_TEST_CASE(a_lease_that_is_refused_for_good_ends_the_wait) {
  std::string calls;
  options.lease = noted_lease{&calls, true};
  test::fails(run("true"), roster::errc::permission_denied, {"not for you"});
  BOOST_TEST(rounds == "");
}

BOOST_AUTO_TEST_CASE(a_program_can_ask_restart_and_stop_it) {
  const roster::control_options own{"", ::getpid()};
  std::optional<roster::result<roster::job_status>> status;
  std::vector<roster::result<void>> replies;
  std::thread user;
  options.processes = 2;
  options.on_round = [&](std::uint64_t round, const roster::resolution&) {
    if (round != 1) return;
    user = std::thread{[&] {
      replies.push_back(roster::restart_job(own));
      status = roster::read_job_status(own);
      replies.push_back(roster::drain_host("birch", own));
      replies.push_back(roster::stop_job(own));
    }};
  };
  const auto outcome = run("exec sleep 600");
  user.join();
  BOOST_TEST(test::must(outcome).status == 143);
  BOOST_TEST(outcome->planned_end == "the job was stopped from 127.0.0.1");
  BOOST_TEST(outcome->failure == "");
  BOOST_TEST((replies.at(0) && replies.at(2)));
  test::fails(replies.at(1), roster::errc::not_found, {"birch"});
  const roster::job_status shown = test::must(status.value_or(roster::job_status{}));
  BOOST_TEST((shown.state == roster::job_state::running));
  BOOST_TEST(shown.round == 2U);
  BOOST_TEST(shown.restarts == 0U);
  BOOST_TEST((shown.hosts.at(0).ranks == std::vector<std::int32_t>{0, 1}));
}

BOOST_AUTO_TEST_CASE(a_sources_notice_is_a_planned_end) {
  struct doomed_machine : this_machine {
    roster::notice_reader notices() const {
      return [](const roster::context&) -> roster::result<std::optional<roster::end_notice>> {
        return std::optional{roster::end_notice{"eviction", roster::clock::now()}};
      };
    }
  };
  const auto outcome = test::must(
      roster::run_job(roster::resolver{doomed_machine{}}, {"/bin/sleep", {"600"}}, options, ctx));
  BOOST_TEST(outcome.status == 143);
  BOOST_TEST(outcome.planned_end == "this host is leaving before its eviction");
}

BOOST_AUTO_TEST_CASE(a_negative_count_is_refused) {
  options.processes = -1;
  test::fails(run("true"), roster::errc::invalid_input, {"run_options::processes"});
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace run_job_test
