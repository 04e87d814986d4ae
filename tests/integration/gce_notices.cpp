#include <chrono>
#include <string>

#include <roster/run/detail/health/notice_watch.hpp>

#include "support/cloud.hpp"
#include "support/notices.hpp"

BOOST_AUTO_TEST_SUITE(gce_notices)

struct vm : test::cloud {
  vm() : test::cloud{R"({"vms": [{"name": "oak"}, {"name": "fir"}], "self": "oak"})"} {}

  roster::notice_reader read = roster::gce{}.notices();

  void set(const std::string& members) { apply(R"({"vms": [{"name": "oak", )" + members + "}]}"); }

  /// Reads until the answer is `wanted`, since on a busy machine a reply may miss its turn.
  void expect(const std::string& wanted) {
    const roster::context limit = ctx(std::chrono::seconds{20});
    std::string got;
    while (got != wanted && limit.may_continue()) got = test::in_words(read(limit));
    BOOST_TEST(got == wanted);
  }

  /// The same for an answer that must not change: the keys are read several times first.
  void expect_still(const std::string& wanted) {
    clear_requests();
    const roster::context limit = ctx(std::chrono::seconds{20});
    while (asked("maintenance-event") < 3 && limit.may_continue()) (void)read(limit);
    expect(wanted);
  }
};

constexpr const char* terminates = R"("maintenance_event": "TERMINATE_ON_HOST_MAINTENANCE")";

BOOST_FIXTURE_TEST_CASE(a_preemption_is_due_now_and_only_on_its_own_vm, vm) {
  expect("none");
  apply(R"({"vms": [{"name": "fir", "preempted": true}]})");
  expect_still("none");
  set(R"("preempted": true, "maintenance_in": 600, "on_host_maintenance": "TERMINATE")");
  expect("preemption now");
}

BOOST_FIXTURE_TEST_CASE(a_graceful_shutdown_is_heard_and_can_be_called_off, vm) {
  set(R"("stop_state": "PENDING_STOP")");
  expect("scale-in or stop now");
  set(R"("stop_state": "UNSPECIFIED")");
  expect("none");
}

BOOST_FIXTURE_TEST_CASE(a_live_migration_is_no_end, vm) {
  set(R"("maintenance_event": "MIGRATE_ON_HOST_MAINTENANCE", "maintenance_in": 60)");
  expect_still("none");
}

BOOST_FIXTURE_TEST_CASE(a_termination_gives_five_minutes_only_to_who_saw_it_come, vm) {
  expect("none");
  set(terminates);
  expect("maintenance in 5 min");
  const auto first = test::must(read(ctx())).value_or(roster::end_notice{}).at;
  set(R"("maintenance_in": 600000)");
  expect_still("maintenance in 5 min");
  BOOST_TEST((test::must(read(ctx())).value_or(roster::end_notice{}).at == first));

  read = roster::gce{}.notices();
  expect("maintenance now");
  set(R"("maintenance_in": 3000)");
  expect("maintenance in 50 min");
}

BOOST_FIXTURE_TEST_CASE(a_window_goes_by_the_servers_clock_and_can_move, vm) {
  apply(R"({"metadata_skew": -86400})");
  set(R"("on_host_maintenance": "TERMINATE", "maintenance_in": 7200)");
  expect("maintenance in 120 min");
  set(R"("maintenance_in": 10800)");
  expect("maintenance in 180 min");
  set(R"("maintenance_status": "ONGOING")");
  expect("maintenance now");
  set(R"("maintenance_in": null)");
  expect("none");
}

BOOST_FIXTURE_TEST_CASE(a_window_from_before_the_boot_is_over, vm) {
  set(R"("on_host_maintenance": "TERMINATE", "maintenance_in": -500000000)");
  set(R"("maintenance_status": "ONGOING")");
  expect_still("none");
}

BOOST_FIXTURE_TEST_CASE(the_windows_other_forms_are_understood, vm) {
  set(R"("on_host_maintenance": "TERMINATE")");
  fault(R"("path": "upcoming", "count": -1,
           "headers": {"Metadata-Flavor": "Google", "Date": "Tue, 06 May 2031 07:00:00 GMT"},
           "body": {"maintenanceStatus": "PENDING", "windowStartTime": "2031-05-06T09:00:00Z"})");
  expect("maintenance in 120 min");
  fault(R"("path": "upcoming", "count": -1, "status": 503,
           "body": {"error": "no notifications have been received yet, try again later"})");
  expect_still("none");
}

BOOST_FIXTURE_TEST_CASE(a_failure_neither_gives_nor_withdraws_a_notice, vm) {
  for (const std::string how :
       {R"("status": 503)", R"("status": 404)", R"("action": "reset")", R"("action": "truncate")",
        R"("action": "endless")", R"("body": "TRUE")",
        R"("body": "<html>", "headers": {"Metadata-Flavor": "Google"})"}) {
    BOOST_TEST_CONTEXT(how) {
      expect("none");
      fault(R"("count": -1, )" + how);
      expect("failed");
      apply(R"({"clear_faults": true})");
      set(R"("preempted": true)");
      expect("preemption now");
      fault(R"("count": -1, )" + how);
      expect_still("preemption now");
      apply(R"({"clear_faults": true})");
      set(R"("preempted": false)");
    }
  }
}

BOOST_FIXTURE_TEST_CASE(a_key_that_hangs_hides_no_other, vm) {
  fault(R"("path": "maintenance", "action": "stall", "count": -1)");
  expect("failed");
  set(R"("preempted": true)");
  expect("preemption now");
}

BOOST_FIXTURE_TEST_CASE(a_slow_server_is_still_heard, vm) {
  apply(R"({"delay_ms": 500})");
  set(R"("preempted": true)");
  expect("preemption now");
}

BOOST_FIXTURE_TEST_CASE(a_fault_can_be_one_vms_own, vm) {
  fault(R"("vm": "fir", "status": 500, "count": -1)");
  expect("none");
  env["GCE_METADATA_HOST"] = host_of("fir");
  read = roster::gce{}.notices();
  expect_still("failed");
}

BOOST_FIXTURE_TEST_CASE(off_the_cloud_there_is_no_failure, vm) {
  reset();
  expect("absent");
  env["GCE_METADATA_HOST"] = "127.0.0.1:9";
  read = roster::gce{}.notices();
  expect("absent");
  env.erase("GCE_METADATA_HOST");
  read = roster::gce{}.notices();
  BOOST_TEST(test::in_words(read(ctx())) == "absent");
}

BOOST_FIXTURE_TEST_CASE(a_watch_runs_beside_resolve_and_closes_while_the_server_hangs, vm) {
  apply(R"({"vms": [{"name": "oak", "group": "g", "preempted": true}]})");
  roster::gce policy{options};
  roster::detail::mailbox<std::string> changes;
  const roster::detail::notice_watch watch{
      policy.notices(),
      ctx(),
      [&changes](const auto& notice) { changes.put(test::in_words(notice)); },
      {std::chrono::milliseconds{1}}};
  BOOST_TEST(policy.resolve(ctx()).has_value());
  BOOST_TEST(changes.take(std::chrono::seconds{60}).value_or("") == "preemption now");
  fault(R"("action": "stall", "count": -1)");
  clear_requests();
  while (asked("instance/") == 0)
    roster::detail::pause_until(ctx(std::chrono::milliseconds{5}),
                                roster::clock::time_point::max());
}

BOOST_AUTO_TEST_SUITE_END()
