#include <optional>
#include <string>
#include <vector>

#include <roster/ops/detail/describe_pending.hpp>
#include <roster/ops/wait_for.hpp>
#include <roster/resolver.hpp>
#include <roster/source/ec2.hpp>

#include "support/conformance.hpp"
#include "support/scripted_aws.hpp"

BOOST_AUTO_TEST_SUITE(ec2_members)

using namespace test::aws;
using roster::errc;
using roster::detail::contains;
using test::fails;
using test::must;
using test::show;
using answer = std::optional<roster::result<response>>;

struct ec2_source {
  test::trial whole() const { return {aws.policy(), test::with_env(aws.env)}; }
  test::trial listing(response reply) {
    aws.replies["DescribeInstances"] = std::move(reply);
    return whole();
  }
  static std::vector<std::string> addresses() { return {"10.0.0.2:70", "10.0.0.3:70"}; }
  static test::trial absent() {
    return {roster::ec2{}, test::with_env({{"AWS_EC2_METADATA_DISABLED", "true"}})};
  }
  test::trial broken() { return listing({200, "<html></html>"}); }
  test::trial partial() {
    return listing(instances(instance("i-0a", "10.0.0.2") + instance("i-0b", "a b")));
  }
  test::trial stalled() {
    aws.replies["DescribeAutoScalingGroups"] = fault(503, "Unavailable");
    return listing(fault(503, "Unavailable"));
  }

  account aws;
};
ROSTER_TEST_POLICY(ec2_source)

static_assert(!std::is_copy_constructible_v<roster::ec2>, "copies would share a transport");

std::string pending(const roster::resolution& found) {
  std::string text;
  for (const roster::pending_member& each : found.pending())
    text += each.name + "=" + each.state + ";";
  return text;
}

BOOST_FIXTURE_TEST_CASE(members_are_running_and_in_service, account) {
  replies["DescribeAutoScalingGroups"] = group(
      5, entry("i-9f") + entry("i-10") + entry("i-0c", "Standby") + entry("i-0d") + entry("i-0e") +
             entry("i-aa", "InService", element("HealthStatus", "Unhealthy")));
  replies["DescribeInstances"] =
      instances(instance("i-9f", "10.0.0.1") + instance("i-10", "10.0.0.2") +
                instance("i-0c", "10.0.0.3") + instance("i-0d", "10.0.0.4", "stopping") +
                instance("i-aa", "10.0.0.5") + instance("i-warm", "10.0.0.6"));
  const auto found = must(resolve());
  BOOST_TEST(show(found) == "worker(0=10.0.0.2:70 1=10.0.0.1:70 2=10.0.0.5:70)");
  BOOST_TEST(pending(found) == "i-0c=Standby;i-0d=stopping;i-0e=not listed by EC2;");
  BOOST_TEST(found.expected_size("worker").value_or(0) == 5U);
  BOOST_TEST(!found.open_ended());
  BOOST_TEST(transport.sent().size() == 2U);
  BOOST_TEST(contains(pending(must(policy().resolve(ctx().with_waiting()))), "i-aa=Unhealthy"));
  options.order = roster::member_order::address;
  BOOST_TEST(show(resolve()) == "worker(0=10.0.0.1:70 1=10.0.0.2:70 2=10.0.0.5:70)");
}

BOOST_FIXTURE_TEST_CASE(an_empty_group_is_an_empty_job_and_a_missing_one_an_error, account) {
  replies["DescribeAutoScalingGroups"] = group(0, "");
  BOOST_TEST(show(resolve()) == "worker()");
  replies["DescribeAutoScalingGroups"] = groups("");
  fails(resolve(), errc::not_found, {"no Auto Scaling group \"g\" in us-east-1"});
}

BOOST_FIXTURE_TEST_CASE(a_wait_outlasts_a_listing_that_lags, account) {
  first = [this](const request& sent) -> answer {
    if (subject(sent) != "DescribeInstances" || asked("DescribeInstances") > 2) return std::nullopt;
    return instances(instance("i-0a", "10.0.0.2"));
  };
  roster::resolver resolver{policy()};
  roster::wait_options wanted{{roster::quorum::all()}};
  wanted.interval = std::chrono::milliseconds{1};
  BOOST_TEST(must(roster::wait_for(resolver, wanted, ctx())).spec().num_tasks() == 2U);
  BOOST_TEST(asked("DescribeInstances") == 4U);  // Three looks, and then the snapshot.
}

BOOST_FIXTURE_TEST_CASE(a_capacity_that_counts_no_instances_is_not_waited_for, account) {
  const std::string weight = element("WeightedCapacity", "4");
  const std::pair<response, const char*> cases[] = {
      {group(8, entry("i-0a"), element("DesiredCapacityType", "vcpu")), "sized in vcpu"},
      {group(8, entry("i-0a", "InService", weight)), "sized in weighted units"},
      {group(8, "", element("MixedInstancesPolicy", element("member", weight))), "weighted"}};
  for (const auto& [reply, words] : cases) {
    replies["DescribeAutoScalingGroups"] = reply;
    roster::resolver resolver{policy()};
    fails(roster::wait_for(resolver, {{roster::quorum::all()}}, ctx()), errc::unsupported,
          {words, "quorum::exactly"});
    BOOST_TEST(must(resolve()).open_ended());
  }
  replies["DescribeAutoScalingGroups"] =
      group(8, entry("i-0a", "InService", element("WeightedCapacity", "1")),
            element("DesiredCapacityType", "units"));
  BOOST_TEST(must(resolve()).expected_size("worker").value_or(0) == 8U);
}

BOOST_FIXTURE_TEST_CASE(tags_stay_text, account) {
  options.group.clear();
  options.tags = {{"a&b", "x *?\\="}, {"empty", ""}};
  BOOST_TEST(must(resolve()).open_ended());
  BOOST_TEST(contains(last("DescribeInstances").body,
                      "&Filter.1.Name=tag%3Aa%26b&Filter.1.Value.1=x+%5C%2A%5C%3F%5C%5C%3D"
                      "&Filter.2.Name=tag%3Aempty&Filter.2.Value.1=&"));
  BOOST_TEST(asked("DescribeAutoScalingGroups") == 0U);
  replies["DescribeInstances"] = instances("");
  BOOST_TEST(show(resolve()) == "worker()");
  BOOST_TEST(warnings.has("tags are case-sensitive"));
  options.group = "g";
  fails(resolve(), errc::invalid_input, {"not both"});
}

BOOST_FIXTURE_TEST_CASE(each_kind_of_address_is_that_of_the_primary_interface, account) {
  const auto nic = [](const char* card, const std::string& addresses) {
    return element("item", element("ipv6AddressesSet", addresses) +
                               element("attachment", element("deviceIndex", "0") +
                                                         element("networkCardIndex", card)));
  };
  const auto ipv6 = [](const char* text) { return element("item", element("ipv6Address", text)); };
  const std::string nics =
      element("networkInterfaceSet",
              nic("0", ipv6("fd00::7") + ipv6("fd00::5")) + nic("1", ipv6("fd00::1")));
  const std::string names =
      element("privateDnsName", "ip-a.internal") + element("dnsName", "a.example");
  replies["DescribeAutoScalingGroups"] = group(1, entry("i-0a"));
  const auto host = [this](roster::aws::address_kind kind) {
    options.address = kind;
    return show(resolve());
  };
  using kind = roster::aws::address_kind;
  replies["DescribeInstances"] = instances(
      instance("i-0a", "10.0.0.2", "running", nics + names + element("ipAddress", "192.0.2.1")));
  BOOST_TEST(host(kind::private_ip) == "worker(0=10.0.0.2:70)");
  BOOST_TEST(host(kind::public_ip) == "worker(0=192.0.2.1:70)");
  BOOST_TEST(host(kind::ipv6) == "worker(0=[fd00::5]:70)");
  BOOST_TEST(host(kind::private_name) == "worker(0=ip-a.internal:70)");
  BOOST_TEST(host(kind::public_name) == "worker(0=a.example:70)");
  replies["DescribeInstances"] =
      instances(instance("i-0a", "", "running", nics + element("ipv6Address", "fd00::7")));
  BOOST_TEST(host(kind::private_ip) == "worker(0=[fd00::7]:70)");
  replies["DescribeInstances"] = instances(instance("i-0a", "10.0.0.2", "running", nics));
  options.address = kind::public_ip;
  fails(resolve(), errc::not_found, {"i-0a has no public address"});
}

BOOST_FIXTURE_TEST_CASE(an_instance_finds_its_own_region_group_and_task, account) {
  become("i-0b");
  env["AWS_REGION"] = "us-west-2";
  options.region = options.group = "";
  const auto reply = [](const std::string& members) {
    return response{200, element("DescribeAutoScalingInstancesResponse",
                                 element("DescribeAutoScalingInstancesResult",
                                         element("AutoScalingInstances", members)))};
  };
  replies["DescribeAutoScalingInstances"] =
      reply(element("member", element("AutoScalingGroupName", "a &amp; b")));
  const auto found = must(resolve());
  BOOST_TEST(show(found) == "worker(0=10.0.0.2:70 1=10.0.0.3:70) @worker:1");
  BOOST_TEST(found.origin() == "the Auto Scaling group eu-west-1/a & b");
  BOOST_TEST(last("http://imds.test/latest/api/token").method == "PUT");
  BOOST_TEST(header(last("http://imds.test/latest/dynamic/instance-identity/document"),
                    "x-aws-ec2-metadata-token") == "imds-token");

  replies["DescribeAutoScalingGroups"] = group(2, entry("i-0a") + entry("i-0b", "Pending:Wait"));
  BOOST_TEST(contains(must(resolve()).exclusion(), "i-0b, is Pending:Wait"));
  replies["DescribeAutoScalingInstances"] = reply("");
  fails(resolve(), errc::absent, {"i-0b, is not in an Auto Scaling group"});
}

BOOST_FIXTURE_TEST_CASE(a_silent_metadata_service_names_the_hop_limit_and_is_asked_once, account) {
  become("i-0b");
  first = [](const request& sent) -> answer {
    if (sent.method != "PUT") return std::nullopt;
    return roster::error{errc::timeout, "timed out waiting for imds.test:80"};
  };
  auto source = policy();
  BOOST_TEST(!must(source.resolve(ctx())).self());
  BOOST_TEST(warnings.has("hop limit"));
  const std::size_t tries = asked("http://imds.test/latest/api/token");
  must(source.resolve(ctx()));
  BOOST_TEST(asked("http://imds.test/latest/api/token") == tries);
  options.group.clear();
  fails(resolve(), errc::unreachable, {"hop limit"});
}

BOOST_FIXTURE_TEST_CASE(topology_orders_members_and_a_wait_expects_it_of_their_like, account) {
  options.order = roster::member_order::topology;
  const std::string large = element("instanceType", "p5.48xlarge");
  replies["DescribeAutoScalingGroups"] =
      group(5, entry("i-1") + entry("i-2") + entry("i-3") + entry("i-4") + entry("i-5"));
  replies["DescribeInstances"] =
      instances(instance("i-1", "10.0.0.1") + instance("i-2", "10.0.0.2", "running", large) +
                instance("i-3", "10.0.0.3", "running", large) +
                instance("i-4", "10.0.0.4", "running", large) +
                instance("i-5", "10.0.0.5", "running", large));
  const auto placed = [](const char* id, const char* leaf) {
    return element("item",
                   element("instanceId", id) +
                       element("networkNodeSet", element("item", "top") + element("item", leaf)));
  };
  replies["DescribeInstanceTopology"] = {
      200, element("DescribeInstanceTopologyResponse",
                   element("instanceSet",
                           placed("i-4", "b") + placed("i-3", "a") + placed("i-2", "b")))};
  const auto found = must(resolve());
  std::string names;
  for (const roster::member& each : found.members()) names += each.name + " ";
  BOOST_TEST(names == "i-3 i-2 i-4 i-1 i-5 ");
  BOOST_TEST((found.members().at(0).topology == std::vector<std::string>{"top", "a"}));
  BOOST_TEST(warnings.has("no topology, so they come last: i-1, i-5"));
  BOOST_TEST(pending(must(policy().resolve(ctx().with_waiting()))) == "i-5=without a topology;");
}

BOOST_AUTO_TEST_SUITE_END()
