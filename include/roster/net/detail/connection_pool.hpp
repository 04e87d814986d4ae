#pragma once

#include <chrono>
#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <roster/net/detail/connection.hpp>
#include <roster/net/detail/name_lookup.hpp>

namespace roster::detail {

/// What the requests of one transport share: idle connections, name lookups and TLS contexts.
class connection_pool {
 public:
  /// An idle connection made under `key`, or null.
  std::shared_ptr<connection> take(const std::string& key) {
    auto& idle = idle_[key];
    // A firewall may have dropped an old connection without a word, and then a request would stall.
    if (!idle.empty() && clock::now() - idle.back().since > keep_for) idle.clear();
    if (idle.empty()) return nullptr;
    auto link = std::move(idle.back().link);
    idle.pop_back();
    return link;
  }

  void give_back(const std::string& key, std::shared_ptr<connection> link) {
    idle_[key].push_back({std::move(link), clock::now()});
  }

  /// Joins a lookup under way, so that threads do not pile up behind a stalled resolver.
  name_lookup look_up(const std::string& host) {
    const auto earlier = lookups_.find(host);
    if (earlier != lookups_.end() && earlier->second.answer() == nullptr) return earlier->second;
    return lookups_.insert_or_assign(host, name_lookup{host}).first->second;
  }

  /// Made on first use, since loading the system's authorities takes longer than a request.
  result<std::shared_ptr<asio::ssl::context>> tls_context(const net::tls_settings& wanted) {
    auto& tls =
        tls_contexts_[cat(wanted.ca_file, "\n", wanted.ca_pem, "\n", wanted.certificate_pem)];
    if (tls) return tls;
    auto made = make_tls_context(wanted);
    if (made) tls = *made;
    return made;
  }

 private:
  struct idle_connection {
    std::shared_ptr<connection> link;
    clock::time_point since;
  };
  static constexpr std::chrono::seconds keep_for{90};

  std::map<std::string, std::shared_ptr<asio::ssl::context>> tls_contexts_;
  std::map<std::string, std::vector<idle_connection>> idle_;
  std::map<std::string, name_lookup> lookups_;
};

}  // namespace roster::detail
