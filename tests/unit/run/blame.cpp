#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <roster/run/detail/agent/loss_backoff.hpp>
#include <roster/run/detail/blame/own_endings.hpp>

#include "group_rig.hpp"
#include "support/test.hpp"

namespace {

using namespace std::chrono_literals;
using namespace roster::detail;

std::string traceback(const std::string& error) {
  return "[rank1]: Traceback (most recent call last):\n[rank1]:   File \"t.py\", line "
         "1\n[rank1]: " +
         error + "\n";
}

const std::string closed =
    "RuntimeError: [gloo/pair.cc:547] Connection closed by peer [10.0.0.1]:3";
const std::string then =
    "\nDuring handling of the above exception, another exception occurred:\n\n";

/// A job whose host `n` has the agent `n + 1`.
struct failing_job {
  failing_job() { options.max_restarts = 100; }

  static worker_failure failure(int host, int rank, int status = 1) {
    return {cat("rank ", rank), cat("h", host), status, "failed", "", false, rank};
  }

  protocol::failure_decision fail(int host, int rank, duration later = 1s,
                                  const std::vector<protocol::member_report>& endings = {}) {
    const auto agent = static_cast<protocol::incarnation>(host) + 1;
    auto decided = restart_budget{options}({std::make_shared<protocol::proposal>(list),
                                            {agent, protocol::pack(failure(host, rank))},
                                            later,
                                            true,
                                            endings},
                                           now += later);
    list.notes = decided.notes;
    return decided;
  }

  roster::run_options options;
  protocol::proposal list;
  duration now = 1000h;
};

protocol::member_report ending_of(protocol::incarnation agent, const worker_failure& failure) {
  return {agent, protocol::pack(host_endings{failure.host, failure, {failure.rank.value()}})};
}

BOOST_AUTO_TEST_SUITE(blame)

BOOST_AUTO_TEST_CASE(a_victim_is_known_by_the_first_error_of_its_last_traceback) {
  const auto is = [](failure_kind kind, const std::string& text, int status = 1) {
    BOOST_TEST((kind_by_text(text, status) == kind), text);
  };
  is(failure_kind::lost_peer, traceback(closed));
  is(failure_kind::lost_peer, traceback(closed) + then + traceback("OSError: cannot save"));
  is(failure_kind::lost_peer, traceback("RuntimeError: [gloo] Timed out waiting 9ms for recv"));
  is(failure_kind::lost_peer,
     "[E] Watchdog caught collective operation timeout: WorkNCCL\nframe #0\n");
  is(failure_kind::error, traceback("ValueError: bad") + then + traceback(closed));
  is(failure_kind::error, traceback(closed) + "retrying\n" + traceback("ValueError: bad"));
  is(failure_kind::error, traceback("TimeoutError: the download timed out"));
  is(failure_kind::error, traceback("torch.distributed.DistNetworkError: address already in use"));
  is(failure_kind::error, "");
  is(failure_kind::error,
     traceback("ValueError: bad") + "[W] TCPStore: Connection reset by peer\n");
  is(failure_kind::error, "NCCL INFO Connection refused, retrying\nbad config\n", 5);
  is(failure_kind::error, "[c10d] TCPStore has timed out\na\nb\nbad config\n", 42);
  is(failure_kind::lost_peer, traceback("ImportError: apex") + "a\nb\n" + closed + "\nframe #0\n",
     134);
  is(failure_kind::error, traceback("ValueError: bad") + "terminate called\n", 134);
  is(failure_kind::lost_connection, traceback("ConnectionResetError: Connection reset by peer"));
}

BOOST_FIXTURE_TEST_CASE(a_kill_for_memory_comes_before_an_earlier_error, failing_job) {
  worker_failure killed = failure(2, 2, 137);
  killed.kind = failure_kind::memory;
  const auto decided = fail(0, 0, 1s, {ending_of(1, failure(0, 0)), ending_of(3, killed)});
  const auto cause = protocol::unpack<worker_failure>(decided.cause);
  BOOST_TEST(cause.status == 137);
  BOOST_TEST(cause.others == "failed too: rank 0");
}

BOOST_FIXTURE_TEST_CASE(an_error_that_other_hosts_share_is_no_strike, failing_job) {
  for (int i = 0; i < 3; ++i)
    BOOST_TEST(fail(0, 0, 1s, {ending_of(2, failure(1, 1))}).blamed == 0U);
}

BOOST_FIXTURE_TEST_CASE(a_hang_is_no_strike_for_a_host_that_has_finished, failing_job) {
  for (const auto first : {rank_condition::finished, rank_condition::halted}) {
    protocol::failed_round round{{}, {2, protocol::pack(hang_of(1s, {}, true))}};
    list.members = 3;
    round.list = std::make_shared<protocol::proposal>(list);
    for (std::int32_t rank = 0; rank < 3; ++rank) {
      host_endings host{cat("h", rank)};
      host.stacks = {
          {rank == 0 ? first : rank_condition::elsewhere, "here", {}, false, {rank}, host.host}};
      round.endings.push_back({static_cast<protocol::incarnation>(rank) + 1, protocol::pack(host)});
    }
    const round_cause cause = cause_finder{round}.find();
    BOOST_TEST(cause.failure.host == "h0");
    BOOST_TEST(cause.agent == (first == rank_condition::halted ? 1U : 0U));
  }
}

BOOST_FIXTURE_TEST_CASE(a_strike_expires, failing_job) {
  fail(1, 1);
  BOOST_TEST(fail(1, 1, 61min).blamed == 0U);
  BOOST_TEST(fail(1, 1, 59min).blamed == 2U);
}

BOOST_FIXTURE_TEST_CASE(a_host_that_stays_bad_is_set_aside_for_ever_longer, failing_job) {
  for (const auto expected : {1h, 4h, 16h}) {
    fail(1, 1, 20h);
    BOOST_TEST((fail(1, 1).blame_lasts == expected));
  }
}

BOOST_FIXTURE_TEST_CASE(a_failure_that_follows_the_rank_ends_the_strikes_for_a_while, failing_job) {
  fail(1, 1);
  fail(1, 1);
  BOOST_TEST(fail(4, 1).cleared == 2U);
  BOOST_TEST(fail(4, 1).blamed == 0U);
  fail(2, 2, 2h);
  BOOST_TEST(fail(2, 2).blamed == 3U);
  BOOST_TEST(fail(3, 3).cleared == 0U);
}

BOOST_FIXTURE_TEST_CASE(only_restarts_within_the_window_count, failing_job) {
  options.max_restarts = 2;
  options.restart_window = 1h;
  for (int i = 0; i < 50; ++i) BOOST_TEST(!fail(0, 0, 31min).ends_job);
  BOOST_TEST(protocol::unpack<restart_count>(list.notes).expiries.size() == 2U);
  BOOST_TEST(fail(0, 0, 1min).ends_job);
}

BOOST_AUTO_TEST_CASE(the_pause_grows_only_while_one_place_keeps_dying) {
  loss_backoff backoff{15s};
  time_point now;
  const auto lose = [&](std::int32_t place, duration later = 3min) {
    backoff.round_begins(now);
    backoff.note({protocol::stop_cause::gone, {"worker", place}}, now += later);
    return whole_milliseconds(backoff.pause());
  };
  for (const int expected : {0, 50, 100}) BOOST_TEST(lose(1) == expected);
  BOOST_TEST(lose(2) == 0);
  BOOST_TEST(lose(2, 1h) == 0);
}

BOOST_AUTO_TEST_CASE(kills_for_memory_are_read_from_either_version_of_cgroups) {
  const test::scratch root;
  BOOST_TEST(memory_kills{root.root()}.count() == 0);
  root.write("proc/self/cgroup", "4:memory:/old\n0::/pod/job\n");
  root.write("proc/self/mountinfo", "30 22 0:26 / /v2 rw - cgroup2 none rw\n");
  root.write("v2/pod/memory.events", "oom 7\noom_kill 3\noom_group_kill 0\n");
  BOOST_TEST(memory_kills{root.root()}.count() == 3);
  root.write("proc/self/mountinfo", "30 22 0:26 / /v1 rw - cgroup cgroup rw,memory\n");
  root.write("v1/old/memory.oom_control", "oom_kill_disable 0\nunder_oom 0\noom_kill 2\n");
  BOOST_TEST(memory_kills{root.root()}.count() == 2);
}

BOOST_AUTO_TEST_CASE(a_kill_is_put_down_to_memory_only_if_the_count_has_risen) {
  test::group_rig rig;
  rig.folder.write("proc/self/cgroup", "0::/\n");
  rig.folder.write("proc/self/mountinfo", "30 22 0:26 / /v2 rw - cgroup2 none rw\n");
  rig.folder.write("v2/memory.events", "oom_kill 3\n");
  const roster::run_options options;
  own_endings endings{options, rig.group, memory_kills{rig.folder.root()}};
  const auto report_after = [&](const std::string& script) {
    auto plans = test::scripts_in(rig.folder, {"echo step 5; " + script});
    endings.round_begins(1, "oak");
    endings.workers_start(plans);
    rig.start(plans);
    rig.run_until([&] { return rig.group.idle(); });
    const worker_failure failure = endings.due_failure(true).value_or(worker_failure{});
    return with_last_lines(describe(failure), failure);
  };
  BOOST_TEST(report_after("kill -9 $$") ==
             "rank 0 on oak was ended by signal 9; its last lines:\n  step 5");
  BOOST_TEST(report_after("echo oom_kill 4 >v2/memory.events; kill -9 $$") ==
             "rank 0 on oak was killed by the kernel for lack of memory");
  BOOST_TEST(contains(report_after("echo oom_kill 5 >v2/memory.events; exit 1"),
                      "status 1, and the kernel has killed a process there for lack of memory"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
