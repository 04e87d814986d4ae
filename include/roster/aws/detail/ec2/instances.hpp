#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/aws/address_kind.hpp>
#include <roster/aws/detail/query_client.hpp>

// EC2's DescribeInstances.
namespace roster::detail {

/// What is kept of an instance.
struct ec2_instance {
  std::string state;
  std::string type;
  std::string zone;
  std::string host;  // Empty if it has no address of the kind wanted.
  std::vector<std::string> topology{};
};

/// By id.
using ec2_instances = std::map<std::string, ec2_instance>;

/// Turns the elements of a listing into instances.
class instance_reader {
 public:
  instance_reader(ec2_instances& into, aws::address_kind kind) : into_{&into}, kind_{kind} {}

  // Whole paths are matched, since an interface has fields of the same names as its instance.
  void operator()(std::string_view path, std::string_view text) {
    if (!consume(path, "reservationSet/item/instancesSet/item")) return;
    if (path.empty()) return end_instance();
    if (consume(path, "/networkInterfaceSet/item")) return read_interface(path, text);
    if (path == "/instanceId") seen_.id = text;
    if (path == "/instanceState/name") seen_.state = text;
    if (path == "/instanceType") seen_.type = text;
    if (path == "/placement/availabilityZone") seen_.zone = text;
    if (path == "/privateIpAddress") seen_.private_ip = text;
    if (path == "/ipAddress") seen_.public_ip = text;
    if (path == "/ipv6Address") seen_.ipv6 = text;
    if (path == "/privateDnsName") seen_.private_name = text;
    if (path == "/dnsName") seen_.public_name = text;
  }

 private:
  struct instance_fields {
    std::string id, state, type, zone;
    std::string private_ip, public_ip, private_name, public_name;
    std::string ipv6, interface_ipv6;
  };

  struct interface_fields {
    bool primary = true;
    std::string ipv6;
  };

  void read_interface(std::string_view path, std::string_view text) {
    if (path == "/attachment/deviceIndex" || path == "/attachment/networkCardIndex") {
      nic_.primary = nic_.primary && text == "0";
    } else if (path == "/ipv6AddressesSet/item/ipv6Address") {
      // The addresses come in no fixed order, and every member must choose the same one.
      if (nic_.ipv6.empty() || text < nic_.ipv6) nic_.ipv6 = text;
    } else if (path.empty()) {
      if (nic_.primary) seen_.interface_ipv6 = nic_.ipv6;
      nic_ = {};
    }
  }

  const std::string& chosen_host() const {
    const std::string& ipv6 = seen_.ipv6.empty() ? seen_.interface_ipv6 : seen_.ipv6;
    switch (kind_) {
      case aws::address_kind::private_ip:
        return seen_.private_ip.empty() ? ipv6 : seen_.private_ip;
      case aws::address_kind::public_ip:
        return seen_.private_ip.empty() ? ipv6 : seen_.public_ip;
      case aws::address_kind::private_name:
        return seen_.private_name;
      case aws::address_kind::public_name:
        return seen_.public_name;
      default:
        return ipv6;
    }
  }

  void end_instance() {
    (*into_)[seen_.id] = {printable(seen_.state), seen_.type, printable(seen_.zone), chosen_host()};
    seen_ = {};
  }

  ec2_instances* into_;
  aws::address_kind kind_;
  instance_fields seen_;
  interface_fields nic_;
};

/// A filter's value that matches `text` alone, whatever wildcards it holds.
inline std::string exact_filter_value(std::string_view text) {
  std::string value;
  for (const char c : text) {
    if (c == '*' || c == '?' || c == '\\') value += '\\';
    value += c;
  }
  return value;
}

/// The query for the instances that have all of `tags`, apart from those that are gone for good.
inline aws_query instances_query(const std::map<std::string, std::string>& tags) {
  aws_query query{ec2_service, "DescribeInstances", {{"MaxResults", "1000"}}};
  std::size_t filters = 0;
  const auto filter = [&](std::string name, const std::vector<std::string>& values) {
    const std::string prefix = cat("Filter.", ++filters);
    query.parameters.emplace_back(prefix + ".Name", std::move(name));
    for (std::size_t i = 0; i < values.size(); ++i) {
      query.parameters.emplace_back(cat(prefix, ".Value.", i + 1), values[i]);
    }
  };
  for (const auto& [key, value] : tags) filter("tag:" + key, {exact_filter_value(value)});
  filter("instance-state-name", {"pending", "running", "shutting-down", "stopping", "stopped"});
  return query;
}

constexpr std::string_view describe(aws::address_kind kind) {
  switch (kind) {
    case aws::address_kind::private_ip:
      return "private address";
    case aws::address_kind::public_ip:
      return "public address";
    case aws::address_kind::private_name:
      return "private DNS name";
    case aws::address_kind::public_name:
      return "public DNS name";
    default:
      return "IPv6 address";
  }
}

}  // namespace roster::detail
