#pragma once

#include <chrono>
#include <cstdint>
#include <set>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <roster/context.hpp>
#include <roster/format/read_options.hpp>  // Released programs get it through this header.
#include <roster/listing.hpp>
#include <roster/net/detail/dns_records.hpp>
#include <roster/source/dns_options.hpp>

namespace roster {

/// The policy for the records of one DNS name, through the system's resolver. It needs neither
/// Boost nor OpenSSL; with glibc before 2.34, link `-lresolv`.
class dns {
 public:
  /// Resolves the name that `options` give.
  explicit dns(dns_options options) : options_{std::move(options)} {}

  /// One member for each record. A name without records is `errc::not_found`, and retryable.
  result<resolution> resolve(const context& ctx) const {
    const auto asked = parse_address(options_.name, options_.port);
    if (!asked) return asked.error();
    if (!detail::is_host_name(asked->host)) {
      return detail::invalid(detail::quote(asked->host), " is an IP address, not a DNS name");
    }
    const auto records = await(asked->host, ctx.with_default_timeout());
    if (!records) return records.error();
    return assemble(*records, *asked);
  }

 private:
  using records_or_error = result<std::vector<std::string>>;

  static records_or_error look_up(const std::string& name, dns_record kind) {
    if (kind == dns_record::automatic && name.front() == '_') kind = dns_record::srv;
    auto found = kind == dns_record::srv
                     ? detail::look_up_srv(name)
                     : detail::look_up_family(name, kind == dns_record::aaaa ? AF_INET6 : AF_INET);
    // Never both families: a machine with two addresses would count twice.
    if (found && found->empty() && kind == dns_record::automatic) {
      found = detail::look_up_family(name, AF_INET6);
    }
    if (!found || !found->empty()) return found;
    constexpr const char* types[] = {"A or AAAA", "A", "AAAA", "SRV"};
    return detail::no_records(name, types[static_cast<int>(kind)]);
  }

  records_or_error await(const std::string& name, const context& ctx) const {
    const auto lookup = detail::name_lookup::running(
        [name, kind = options_.record] { return look_up(name, kind); });
    while (lookup.answer() == nullptr) {
      if (auto go = ctx.may_continue(); !go) return go.error().within("looking up " + name);
      std::this_thread::sleep_for(std::chrono::milliseconds{1});
    }
    return *lookup.answer();
  }

  result<resolution> assemble(const std::vector<std::string>& records, const address& asked) const {
    listing members{"the DNS name " + asked.host};
    std::set<std::string> seen;
    for (const std::string& each : records) {
      const auto where = parse_address(detail::to_lower(each), asked.port);
      if (!where) {
        return detail::recoded(where.error(), errc::bad_reply)
            .within("the records of " + asked.host);
      }
      const std::string text = to_string(*where);
      if (seen.insert(text).second) members.add({text, {}, {}, false, options_.job});
    }
    return members.finish(options_.order);
  }

  dns_options options_;
};

}  // namespace roster
