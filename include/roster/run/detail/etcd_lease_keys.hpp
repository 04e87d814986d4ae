#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include <roster/format/detail/json_value.hpp>
#include <roster/net/detail/base64.hpp>
#include <roster/run/detail/lease_rules.hpp>

namespace roster::detail {

/// Both keys at one moment. A missing key has the revision 0.
struct etcd_lease_record {
  const lease_state& state() const { return stored; }

  lease_state stored;
  std::uint64_t holder_revision = 0;
  std::uint64_t round_revision = 0;
  std::string lease_id;
};

/// The transactions on a lease's two keys. `KEY/holder` goes when its etcd lease expires, and
/// `KEY/round` stays.
class etcd_lease_keys {
 public:
  explicit etcd_lease_keys(const std::string& key)
      : holder_{key + "/holder"}, round_{key + "/round"} {}

  json_object reading() const {
    json_object txn;
    add(txn, "success", step("request_range", about(holder_)));
    add(txn, "success", step("request_range", about(round_)));
    return txn;
  }

  /// Makes sense of the reply to `reading`.
  result<etcd_lease_record> read(const json_object& reply) const {
    const auto& parts = json_list(reply, "responses");
    if (parts.size() != 2) return malformed();
    const auto holder = read_entry(json_child(parts[0]));
    if (!holder) return holder.error();
    const auto round = read_entry(json_child(parts[1]));
    if (!round) return round.error();
    const auto number = parse_lease_number(round->revision == 0 ? "0" : round->value);
    if (!number) {
      return fail(errc::bad_reply, quote(round_), " holds ", quote(round->value), ", not a number")
          .with_hint("set it to the last round that ran");
    }
    return etcd_lease_record{
        {holder->value, *number}, holder->revision, round->revision, holder->lease_id};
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

 private:
  struct entry {
    std::string value;
    std::uint64_t revision = 0;
    std::string lease_id;
  };

  static error malformed() { return {errc::bad_reply, "the reply does not hold its two keys"}; }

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
};

}  // namespace roster::detail
