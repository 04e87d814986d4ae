#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <roster/net/url.hpp>

namespace roster::detail {

struct etcd_url {
  std::vector<std::string> endpoints;  // At least one, each without a final slash.
  std::string key;
};

/// Errors do not repeat the text, since it may hold a password.
inline result<etcd_url> parse_etcd_url(std::string_view text) {
  if (contains(text, "@")) {
    return invalid("an etcd URL cannot hold an @")
        .with_hint("give a user and a password in ETCDCTL_USER and ETCDCTL_PASSWORD");
  }
  etcd_url parts;
  // One scheme for all, so that a failover never sends a password in the clear.
  const std::string_view scheme = starts_with(text, "https://") ? "https://" : "http://";
  do {
    if (!consume(text, scheme)) {
      return invalid("etcd's endpoints must all begin with http://, or all with https://");
    }
    const std::string_view authority = text.substr(0, text.find_first_of(",/"));
    text.remove_prefix(authority.size());
    parts.endpoints.push_back(cat(scheme, authority));
    const auto url = net::parse_url(parts.endpoints.back());
    if (!url || url->authority != authority || !ends_with(authority, cat(":", url->server.port))) {
      return invalid("an etcd endpoint needs a host and a port, as in http://oak:2379");
    }
  } while (consume(text, ","));
  if (contains(text, "://")) return invalid("give the etcd key only once, after the last endpoint");
  consume(text, "/");
  parts.key = text.substr(0, text.find_last_not_of('/') + 1);
  return parts;
}

}  // namespace roster::detail
