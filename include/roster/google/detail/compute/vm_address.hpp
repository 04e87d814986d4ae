#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <roster/google/address_kind.hpp>
#include <roster/google/detail/compute/resources.hpp>

namespace roster::detail {

/// The fields of a VM that `vm_host` reads for that kind of address.
constexpr std::string_view address_fields(google::address_kind kind) {
  switch (kind) {
    case google::address_kind::dns:
    case google::address_kind::global_dns:
      return "hostname";
    case google::address_kind::internal:
      return "networkInterfaces(name,networkIP,ipv6Address)";
    default:
      return "networkInterfaces(name,networkIP,ipv6Address,accessConfigs/natIP,"
             "ipv6AccessConfigs/externalIpv6)";
  }
}

inline std::string vm_dns_name(const resource_ref& vm, bool zonal) {
  // The project example.com:lab is lab.example.com in DNS.
  std::string_view id = vm.project;
  const std::string_view domain = contains(id, ":") ? take_field(id, ":") : "";
  return cat(vm.name, zonal ? "." + vm.location : "", ".c.", id, domain.empty() ? "" : ".", domain,
             ".internal");
}

inline std::string_view nic_address(const json_object& nic, google::address_kind kind) {
  const std::string_view internal = json_text(nic, "networkIP");
  const std::string_view internal_v6 = json_text(nic, "ipv6Address");
  const std::string_view external_v6 =
      json_text(json_first(nic, "ipv6AccessConfigs"), "externalIpv6");
  switch (kind) {
    case google::address_kind::internal:
      return internal.empty() ? internal_v6 : internal;
    case google::address_kind::external:
      return internal.empty() ? external_v6 : json_text(json_first(nic, "accessConfigs"), "natIP");
    case google::address_kind::internal_ipv6:
      return internal_v6;
    default:
      return external_v6;
  }
}

/// The host at which peers reach `vm`, whose resource is `fields`.
inline result<std::string> vm_host(const resource_ref& vm, const json_object& fields,
                                   std::size_t nic, google::address_kind kind) {
  using google::address_kind;
  std::string host;
  if (kind == address_kind::dns || kind == address_kind::global_dns) {
    host = json_text(fields, "hostname");
    if (host.empty()) host = vm_dns_name(vm, kind == address_kind::dns);
  } else {
    const auto& nics = json_list(fields, "networkInterfaces");
    if (nic >= nics.size()) {
      return fail(errc::not_found, "the VM ", vm.name, " has no network interface ", nic,
                  "; it has ", nics.size(), ", counted from 0");
    }
    host = nic_address(json_child(nics[nic]), kind);
  }
  if (host.empty()) {
    const bool internal = kind == address_kind::internal || kind == address_kind::internal_ipv6;
    const bool ipv6 = kind == address_kind::internal_ipv6 || kind == address_kind::external_ipv6;
    return fail(errc::not_found, "the VM ", vm.name, " has no ", internal ? "internal" : "external",
                ipv6 ? " IPv6" : "", " address on network interface ", nic)
        .with_hint("choose another kind of address");
  }
  if (is_host(host)) return host;
  return fail(errc::bad_reply, "the VM ", vm.name, " has the malformed address ", quote(host));
}

}  // namespace roster::detail
