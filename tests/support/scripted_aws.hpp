#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include <roster/aws/default_credentials.hpp>
#include <roster/source/basic_ec2.hpp>

#include "support/scripted_transport.hpp"
#include "support/test.hpp"
#include "support/warning_log.hpp"

namespace test::aws {

using roster::net::request;
using roster::net::response;

inline std::string element(const std::string& name, const std::string& content) {
  return "<" + name + ">" + content + "</" + name + ">";
}

/// An instance as EC2 lists it, with a second interface whose address comes first.
inline std::string instance(const std::string& id, const std::string& ip,
                            const std::string& state = "running", const std::string& more = "") {
  const std::string second =
      element("privateIpAddress", "10.9.9.9") + element("attachment", element("deviceIndex", "1"));
  return element("item", element("networkInterfaceSet", element("item", second)) +
                             element("instanceId", id) + element("privateIpAddress", ip) +
                             element("instanceState", element("name", state)) + more);
}

inline response instances(const std::string& items, const std::string& next = "") {
  const std::string reservation = element("item", element("instancesSet", items));
  return {200, element("DescribeInstancesResponse",
                       element("reservationSet", reservation) + element("nextToken", next))};
}

/// An instance as its group lists it.
inline std::string entry(const std::string& id, const std::string& lifecycle = "InService",
                         const std::string& more = "") {
  return element("member", element("InstanceId", id) + element("LifecycleState", lifecycle) + more);
}

inline response groups(const std::string& members) {
  return {200, element("DescribeAutoScalingGroupsResponse",
                       element("DescribeAutoScalingGroupsResult",
                               element("AutoScalingGroups", members)))};
}

inline response group(int capacity, const std::string& entries, const std::string& more = "") {
  return groups(element("member", element("DesiredCapacity", std::to_string(capacity)) +
                                      element("Instances", entries) + more));
}

inline response fault(int status, const std::string& code, const std::string& message = "no") {
  const std::string said = element("Code", code) + element("Message", message);
  return {status, element("Response", element("Errors", element("Error", said)))};
}

inline std::string header(const request& sent, std::string_view name) {
  return std::string{response{0, {}, sent.headers}.find_header(name)};
}

/// A request's action, or else its URL.
inline std::string subject(const request& sent) {
  std::string_view body = sent.body;
  if (!roster::detail::consume(body, "Action=")) return sent.url;
  return std::string{roster::detail::take_field(body, "&")};
}

/// AWS as a table of replies, with a group of two. Nothing is dialled, whatever the URL.
struct account {
  account() { options.client.retry = quick_retries(); }
  account(const account&) = delete;
  account& operator=(const account&) = delete;

  std::map<std::string, response> replies{
      {"DescribeAutoScalingGroups", group(2, entry("i-0a") + entry("i-0b"))},
      {"DescribeInstances",
       instances(instance("i-0b", "10.0.0.3") + instance("i-0a", "10.0.0.2"))}};
  /// Is asked before the table.
  std::function<std::optional<roster::result<response>>(const request&)> first;
  scripted_transport transport{[this](const request& sent) -> roster::result<response> {
    if (auto own = first ? first(sent) : std::nullopt) return *own;
    const auto found = replies.find(subject(sent));
    if (found != replies.end()) return found->second;
    return roster::error{roster::errc::unreachable, "nobody is at " + subject(sent)};
  }};
  variables env{{"AWS_ACCESS_KEY_ID", "AKID"},
                {"AWS_SECRET_ACCESS_KEY", "secret-of-the-variables"}};
  roster::ec2_options options{"us-east-1", "g", {}, 70};
  warning_log warnings;

  /// Makes this machine an instance in eu-west-1.
  void become(const std::string& id) {
    env["AWS_EC2_METADATA_SERVICE_ENDPOINT"] = "http://imds.test";
    replies["http://imds.test/latest/api/token"] = {200, "imds-token"};
    replies["http://imds.test/latest/dynamic/instance-identity/document"] = {
        200, R"({"region": "eu-west-1", "instanceId": ")" + id + "\"}"};
  }

  roster::context ctx() const {
    return warnings.attached_to(with_env(env)).with_timeout(std::chrono::seconds{30});
  }

  auto policy() const {
    return roster::basic_ec2{options, transport, roster::aws::default_credentials{}};
  }

  roster::result<roster::resolution> resolve() const { return policy().resolve(ctx()); }

  std::size_t asked(std::string_view about) const {
    std::size_t count = 0;
    for (const request& each : transport.sent()) count += subject(each) == about ? 1U : 0U;
    return count;
  }

  /// The latest request on a subject.
  request last(std::string_view about) const {
    BOOST_TEST_REQUIRE(asked(about) != 0U, "nothing was asked about " << about);
    auto each = transport.sent().rbegin();
    while (subject(*each) != about) ++each;
    return *each;
  }
};

}  // namespace test::aws
