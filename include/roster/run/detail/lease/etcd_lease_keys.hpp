#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include <roster/format/detail/json_value.hpp>
#include <roster/net/detail/base64.hpp>
#include <roster/run/detail/lease/lease_rules.hpp>

namespace roster::detail {

/// All keys at one moment. A missing key has the revision 0.
struct etcd_lease_record {
  const lease_state& state() const { return stored; }
  const std::string& successes() const { return success_log; }

  lease_state stored;
  std::uint64_t holder_revision = 0;
  std::uint64_t round_revision = 0;
  std::string lease_id;
  std::string success_log;
  std::uint64_t success_revision = 0;
};

/// The transactions on a lease's keys. `KEY/holder` goes when its etcd lease expires, and
/// `KEY/round` and `KEY/succeeded` stay.
class etcd_lease_keys {
 public:
  explicit etcd_lease_keys(const std::string& key)
      : holder_{key + "/holder"}, round_{key + "/round"}, succeeded_{key + "/succeeded"} {}

  json_object reading() const {
    json_object txn;
    add(txn, "success", step("request_range", about(holder_)));
    add(txn, "success", step("request_range", about(round_)));
    add(txn, "success", step("request_range", about(succeeded_)));
    return txn;
  }

  /// Makes sense of the reply to `reading`.
  result<etcd_lease_record> read(const json_object& reply) const {
    const auto& parts = json_list(reply, "responses");
    if (parts.size() != 3) return malformed();
    const auto holder = read_entry(json_child(parts[0]));
    if (!holder) return holder.error();
    const auto round = read_entry(json_child(parts[1]));
    if (!round) return round.error();
    const auto log = read_entry(json_child(parts[2]));
    if (!log) return log.error();
    const auto number = parse_lease_number(round->revision == 0 ? "0" : round->value);
    if (!number) {
      return fail(errc::bad_reply, quote(round_), " holds ", quote(round->value), ", not a number")
          .with_hint("set it to the last round that ran");
    }
    return etcd_lease_record{{holder->value, *number}, holder->revision, round->revision,
                             holder->lease_id,         log->value,       log->revision};
  }

  json_object taking(const etcd_lease_record& seen, const lease_state& next,
                     const std::string& lease_id) const {
    json_object holder = about(holder_);
    holder["value"] = encode_base64(next.holder);
    holder["lease"] = lease_id;
    json_object round = about(round_);
    round["value"] = encode_base64(std::to_string(next.round));
    json_object txn = if_unchanged(seen);
    add(txn, "success", step("request_put", std::move(holder)));
    add(txn, "success", step("request_put", std::move(round)));
    return txn;
  }

  json_object vacating(const etcd_lease_record& seen) const {
    json_object txn = if_unchanged(seen);
    add(txn, "success", step("request_delete_range", about(holder_)));
    return txn;
  }

  json_object storing_successes(const etcd_lease_record& seen, const std::string& log) const {
    json_object entries = about(succeeded_);
    entries["value"] = encode_base64(log);
    json_object txn;
    add(txn, "compare", is_at(succeeded_, seen.success_revision));
    add(txn, "success", step("request_put", std::move(entries)));
    return txn;
  }

 private:
  struct entry {
    std::string value;
    std::uint64_t revision = 0;
    std::string lease_id;
  };

  static error malformed() { return {errc::bad_reply, "the reply does not hold its three keys"}; }

  static result<entry> read_entry(const json_object& part) {
    if (!part.contains("response_range")) return malformed();
    const json_object& range = json_child(part, "response_range");
    if (json_list(range, "kvs").empty()) return entry{};
    const json_object& stored = json_first(range, "kvs");
    auto value = decode_base64(json_text(stored, "value"));
    const auto revision = parse_lease_number(json_digits(stored, "mod_revision"));
    if (!value || !revision) return malformed();
    return entry{std::move(*value), *revision, json_digits(stored, "lease")};
  }

  json_object if_unchanged(const etcd_lease_record& seen) const {
    json_object txn;
    add(txn, "compare", is_at(holder_, seen.holder_revision));
    add(txn, "compare", is_at(round_, seen.round_revision));
    return txn;
  }

  static json_object is_at(const std::string& key, std::uint64_t revision) {
    json_object condition = about(key);
    condition["target"] = "MOD";
    condition["result"] = "EQUAL";
    condition["mod_revision"] = std::to_string(revision);
    return condition;
  }

  static json_object about(const std::string& key) {
    json_object fields;
    fields["key"] = encode_base64(key);
    return fields;
  }

  static json_object step(std::string_view kind, json_object fields) {
    json_object wrapped;
    wrapped[kind] = std::move(fields);
    return wrapped;
  }

  static void add(json_object& txn, std::string_view list, json_object item) {
    boost::json::value& items = txn[list];
    (items.is_array() ? items.get_array() : items.emplace_array()).emplace_back(std::move(item));
  }

  std::string holder_;
  std::string round_;
  std::string succeeded_;
};

}  // namespace roster::detail
