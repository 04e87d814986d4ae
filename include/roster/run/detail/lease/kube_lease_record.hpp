#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <roster/format/detail/json_value.hpp>
#include <roster/os/detail/utc_time.hpp>
#include <roster/run/detail/lease/lease_rules.hpp>

namespace roster::detail {

/// A Lease object. It is edited in place, so that whatever others have put in it stays.
class kube_lease_record {
 public:
  /// One that is yet to be created.
  explicit kube_lease_record(std::string_view name) {
    object_["apiVersion"] = "coordination.k8s.io/v1";
    object_["kind"] = "Lease";
    part(object_, "metadata")["name"] = name;
  }

  static result<kube_lease_record> read(json_object object) {
    kube_lease_record record{std::move(object)};
    // Without a version, a write would be unconditional.
    if (json_text(record.object_, "kind") != "Lease" || !record.exists()) {
      return fail(errc::bad_reply, "the reply is not a Lease with a resourceVersion");
    }
    record.state_.holder = json_text(record.spec(), "holderIdentity");
    const json_object& notes = json_child(record.metadata(), "annotations");
    if (!notes.contains(round_note)) return record;
    const auto round = parse_lease_number(json_text(notes, round_note));
    if (!round) {
      return fail(errc::bad_reply, "its annotation ", round_note, " is ",
                  quote(json_text(notes, round_note)), ", not a number")
          .with_hint("set it to the last round that ran");
    }
    record.state_.round = *round;
    return record;
  }

  bool exists() const { return !json_text(metadata(), "resourceVersion").empty(); }

  /// It differs after any write.
  std::string version() const {
    return cat(json_text(metadata(), "uid"), " ", json_text(metadata(), "resourceVersion"));
  }

  /// As it was read.
  const lease_state& state() const { return state_; }

  /// The lifetime that the holder asked for.
  std::optional<clock::duration> lifetime() const {
    const auto seconds = json_count(spec(), "leaseDurationSeconds");
    if (!seconds) return std::nullopt;
    return std::chrono::seconds{*seconds};
  }

  void take(const lease_state& next, clock::duration length) {
    const std::int32_t transitions = json_count(spec(), "leaseTransitions").value_or(0);
    const bool changes_hands = exists() && next.holder != state_.holder && transitions < INT32_MAX;
    part(part(object_, "metadata"), "annotations")[round_note] = std::to_string(next.round);
    json_object& fields = part(object_, "spec");
    fields["holderIdentity"] = next.holder;
    fields["leaseDurationSeconds"] = lease_seconds(length);
    fields["leaseTransitions"] = transitions + (changes_hands ? 1 : 0);
    fields["acquireTime"] = micro_time();
    renew();
  }

  /// Nobody reads the time. It is there to make the record change.
  void renew() { part(object_, "spec")["renewTime"] = micro_time(); }

  void vacate() { part(object_, "spec").erase("holderIdentity"); }

  std::string successes() const {
    return std::string{json_text(json_child(metadata(), "annotations"), success_note)};
  }

  void set_successes(const std::string& log) {
    part(part(object_, "metadata"), "annotations")[success_note] = log;
  }

  std::string json() const { return boost::json::serialize(object_); }

 private:
  static constexpr std::string_view round_note = "roster/round";
  static constexpr std::string_view success_note = "roster/succeeded";

  explicit kube_lease_record(json_object object) : object_(std::move(object)) {}

  const json_object& metadata() const { return json_child(object_, "metadata"); }
  const json_object& spec() const { return json_child(object_, "spec"); }

  static json_object& part(json_object& parent, std::string_view key) {
    boost::json::value& child = parent[key];
    return child.is_object() ? child.get_object() : child.emplace_object();
  }

  // Kubernetes' MicroTime, which has exactly six decimals.
  static std::string micro_time() {
    const auto now = std::chrono::system_clock::now();
    const auto whole = std::chrono::floor<std::chrono::seconds>(now);
    const auto micros = std::chrono::floor<std::chrono::microseconds>(now - whole).count();
    return cat(utc_text("%Y-%m-%dT%H:%M:%S.", std::chrono::system_clock::to_time_t(whole)),
               cat(1000000 + micros).substr(1), "Z");
  }

  json_object object_;
  lease_state state_;
};

}  // namespace roster::detail
