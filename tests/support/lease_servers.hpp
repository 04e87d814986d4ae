#pragma once

// As much of Kubernetes and of etcd as a lease needs, to stand behind a scripted transport.

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include <roster/format/detail/json_value.hpp>
#include <roster/net/detail/base64.hpp>
#include <roster/net/http.hpp>

namespace test {

inline boost::json::object json_of(std::string_view text) {
  return roster::detail::parse_json_object(text).value();
}

inline std::string text_at(const boost::json::value& object, std::string_view key) {
  return roster::detail::json_digits(roster::detail::json_child(object), key);
}

/// An API server with room for one Lease.
struct lease_api_server {
  roster::net::response answer(const roster::net::request& wanted) {
    if (wanted.method != "POST" && stored.empty()) return {404, "{}"};
    if (wanted.method == "GET") return {200, boost::json::serialize(stored)};
    boost::json::object next = json_of(wanted.body);
    const std::string expected = stored.empty() ? "" : std::to_string(version);
    if (text_at(next["metadata"], "resourceVersion") != expected) return {409, "{}"};
    store(next);
    return {200, boost::json::serialize(stored)};
  }

  void store(boost::json::object next) {
    next["metadata"].get_object()["resourceVersion"] = std::to_string(++version);
    stored = next;
  }

  std::string holder() const {
    return text_at(roster::detail::json_child(stored, "spec"), "holderIdentity");
  }

  void set_round(const std::string& text) {
    stored["metadata"].get_object()["annotations"].get_object()["roster/round"] = text;
    store(stored);
  }

  boost::json::object stored;
  int version = 0;
};

/// etcd's JSON gateway, which leaves out what is false or empty.
struct lease_etcd_server {
  struct entry {
    std::string value;
    int revision = 0;
    std::string lease{};
  };

  roster::net::response answer(const roster::net::request& wanted) {
    using roster::detail::cat;
    const boost::json::object body = json_of(wanted.body);
    const std::string_view method = roster::detail::last_segment(wanted.url);
    if (method == "txn") return transact(body);
    if (method == "grant") {
      const std::string id = cat(7587883457000000000 + ++granted);
      leases.insert(id);
      return {200, cat(R"({"header":{},"ID":")", id, R"(","TTL":")", text_at(body, "TTL"), "\"}")};
    }
    const bool alive = leases.count(text_at(body, "ID")) != 0;
    return {200, cat(R"({"result":{"header":{})", alive ? R"(,"TTL":"9")" : "", "}}\n")};
  }

  roster::net::response transact(const boost::json::object& txn) {
    using namespace roster::detail;
    for (const auto& each : json_list(txn, "compare")) {
      if (cat(keys[decoded(each, "key")].revision) == text_at(each, "mod_revision")) continue;
      return {200, R"({"header":{}})"};
    }
    std::string parts;
    for (const auto& each : json_list(txn, "success")) {
      const auto& step = *json_child(each).begin();
      const std::string lease = text_at(step.value(), "lease");
      if (!lease.empty() && leases.count(lease) == 0) {
        return {404, R"({"message":"etcdserver: requested lease not found"})"};
      }
      entry& kept = keys[decoded(step.value(), "key")];
      if (step.key() == "request_put") kept = {decoded(step.value(), "value"), ++revision, lease};
      if (step.key() == "request_delete_range") kept = {};
      const std::string found =
          cat(R"("kvs":[{"value":")", encode_base64(kept.value), R"(","mod_revision":")",
              kept.revision, R"(","lease":")", kept.lease, "\"}]");
      parts += cat(parts.empty() ? "" : ",", R"({"response_range":{)",
                   kept.revision == 0 ? "" : found, "}}");
    }
    return {200, cat(R"({"header":{},"succeeded":true,"responses":[)", parts, "]}")};
  }

  static std::string decoded(const boost::json::value& object, std::string_view key) {
    return roster::detail::decode_base64(text_at(object, key)).value_or("not base64");
  }

  void expire() {
    leases.clear();
    for (auto& [key, kept] : keys) {
      if (!kept.lease.empty()) kept = {};
    }
  }

  std::string holder() { return keys["roster/job/holder"].value; }
  void set_round(const std::string& text) { keys["roster/job/round"] = {text, ++revision}; }

  std::map<std::string, entry> keys;
  std::set<std::string> leases;
  int revision = 0;
  std::int64_t granted = 0;
};

}  // namespace test
