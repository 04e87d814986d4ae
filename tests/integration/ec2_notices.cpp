#include <optional>
#include <string>

#include "support/notices.hpp"
#include "support/scripted_aws.hpp"

BOOST_AUTO_TEST_SUITE(ec2_notices)

using roster::net::request;
using roster::net::response;

struct twin_transport : test::scripted_transport {
  twin_transport another() const { return *this; }
};

constexpr const char* token_url = "http://imds.test/latest/api/token";
constexpr const char* spot = "spot/instance-action";
constexpr const char* lifecycle = "autoscaling/target-lifecycle-state";
constexpr const char* scheduled = "events/maintenance/scheduled";

/// Its service's clock stands at 07:00 on 6 May 2031.
struct instance : test::aws::account {
  instance() {
    become("i-0a");
    for (const char* key : {spot, lifecycle, scheduled}) set(key, "", 404);
  }

  roster::notice_reader read =
      roster::basic_ec2{options, twin_transport{transport}, roster::aws::default_credentials{}}
          .notices();

  void set(const std::string& key, const std::string& value, int status = 200) {
    replies["http://imds.test/latest/meta-data/" + key] = {
        status, value, {{"Date", "Tue, 06 May 2031 07:00:00 GMT"}}};
  }

  std::string heard() const { return test::in_words(read(ctx())); }
};

constexpr const char* interruption = R"({"action": "terminate", "time": "2031-05-06T07:02:00Z"})";

std::string event(const std::string& code, const std::string& day,
                  const std::string& state = "active") {
  return R"({"Code": ")" + code + R"(", "State": ")" + state + R"(", "NotBefore": ")" + day +
         R"( 09:00:00 GMT"})";
}

BOOST_FIXTURE_TEST_CASE(an_interruption_goes_by_the_services_clock_and_never_slips, instance) {
  BOOST_TEST(heard() == "none");
  set(spot, interruption);
  BOOST_TEST(heard() == "preemption in 2 min");
  const auto at = [this] { return test::must(read(ctx())).value_or(roster::end_notice{}).at; };
  const auto earlier = at();
  BOOST_TEST((at() == earlier));
  set(spot, R"({"action": "stop", "time": "2031-05-06T06:00:00Z"})");
  BOOST_TEST(heard() == "preemption now");
  set(spot, "", 404);
  BOOST_TEST(heard() == "none");
}

BOOST_FIXTURE_TEST_CASE(some_interruptions_promise_no_time, instance) {
  set(spot, R"({"action": "hibernate", "time": "2031-05-06T07:02:00Z"})");
  BOOST_TEST(heard() == "preemption now");
  set(spot, R"({"action": "stop"})");
  BOOST_TEST(heard() == "preemption now");
}

BOOST_FIXTURE_TEST_CASE(only_some_target_states_are_an_end, instance) {
  for (const char* state : {"InService", "Standby", "Detached", "Warmed:Running"}) {
    set(lifecycle, state);
    BOOST_TEST(heard() == "none", state);
  }
  set(spot, interruption);
  for (const char* state : {"Terminated", "Warmed:Stopped", "Warmed:Hibernated"}) {
    set(lifecycle, state);
    BOOST_TEST(heard() == "scale-in now", state);
  }
}

BOOST_FIXTURE_TEST_CASE(the_first_event_that_is_still_to_end_the_instance_counts, instance) {
  const std::string others = event("instance-stop", "6 May 2031", "canceled") + "," +
                             event("system-reboot", "6 May 2031", "completed") + "," +
                             event("system-maintenance", "6 May 2031") + "," +
                             event("system-reboot", "21 Jan 2009");
  set(scheduled, "[" + others + "]");
  BOOST_TEST(heard() == "none");
  const std::string retirement = event("instance-retirement", "7 May 2031");
  set(scheduled,
      "[" + retirement + "," + event("instance-stop", "6 May 2031") + "," + others + "]");
  BOOST_TEST(heard() == "maintenance in 120 min");
  set(scheduled, "[" + retirement + "]");
  BOOST_TEST(heard() == "maintenance in 1560 min");
  set(scheduled, "[" + event("instance-stop", "soon") + "]");
  BOOST_TEST(heard() == "maintenance in 1560 min");
  set(scheduled, "[]");
  BOOST_TEST(heard() == "none");
}

BOOST_FIXTURE_TEST_CASE(a_failing_key_gives_no_notice_and_hides_none, instance) {
  for (const char* key : {spot, lifecycle, scheduled}) {
    for (const response& bad : {response{500, "Terminated"}, response{429}, response{200, "<html>"},
                                response{200, R"({"action": "termi)"}, response{200, ""}}) {
      set(key, bad.body, bad.status);
      BOOST_TEST(heard() == "failed", key << ": " << bad.body);
    }
    set(key, "", 404);
    BOOST_TEST(heard() == "none");
  }
  set(lifecycle, "", 500);
  set(spot, interruption);
  BOOST_TEST(heard() == "preemption in 2 min");
  replies.clear();
  BOOST_TEST(heard() == "preemption in 2 min");
}

BOOST_FIXTURE_TEST_CASE(a_token_is_kept_until_it_is_refused, instance) {
  BOOST_TEST(heard() == "none");
  BOOST_TEST(heard() == "none");
  BOOST_TEST(asked(token_url) == 1U);
  first = [](const request& sent) -> std::optional<roster::result<response>> {
    if (test::aws::header(sent, "X-aws-ec2-metadata-token") == "imds-token") return response{401};
    return std::nullopt;
  };
  replies[token_url] = {403};
  BOOST_TEST(heard() == "failed");
  replies[token_url] = {200, "two\r\nlines"};
  BOOST_TEST(heard() == "failed");
  replies[token_url] = {200, "new-token"};
  set(spot, interruption);
  BOOST_TEST(heard() == "preemption in 2 min");
}

BOOST_FIXTURE_TEST_CASE(off_the_cloud_there_is_no_failure, instance) {
  env["AWS_EC2_METADATA_DISABLED"] = "true";
  BOOST_TEST(heard() == "absent");
  BOOST_TEST(transport.sent().empty());
  env.erase("AWS_EC2_METADATA_DISABLED");
  replies[token_url] = {403};
  BOOST_TEST(heard() == "absent");
}

BOOST_FIXTURE_TEST_CASE(a_transport_that_cannot_make_another_is_never_shared, instance) {
  BOOST_TEST(!policy().notices());
}

BOOST_AUTO_TEST_SUITE_END()
