#include "access.hpp"
#include "compute.hpp"

namespace roster_emulator {
namespace {

constexpr std::size_t largest_value = 256 << 10;
constexpr std::size_t largest_metadata = 512 << 10;
constexpr const char* stale_fingerprint =
    "Supplied fingerprint does not match current metadata fingerprint.";

string_map read_items(const json::object& body) {
  static const pattern key_syntax{"[a-zA-Z0-9_-]{1,128}"};
  string_map items;
  const auto* given = body.if_contains("items");
  if (!given) return items;
  if (!given->is_array()) refuse_invalid("resource.items", "", "A list is expected.");
  std::size_t total = 0;
  for (const auto& item : given->get_array()) {
    if (!item.is_object()) refuse_invalid("resource.items", "", "Objects are expected.");
    const auto key = string_at(item.get_object(), "key");
    const auto value = string_at(item.get_object(), "value");
    if (!key_syntax.matches(key)) refuse_invalid("resource.items.key", key);
    if (!items.emplace(key, value).second) refuse_invalid("resource.items.key", key, "Duplicate.");
    total += key.size() + value.size();
    if (value.size() > largest_value || total >= largest_metadata) {
      throw refusal{api_error(413, "fieldSizeTooLarge", "Metadata is too large at '" + key + "'.")};
    }
  }
  return items;
}

void check_request_id(const std::string& id) {
  static const pattern uuid{"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"};
  if (!uuid.matches(id) || id.find_first_not_of("0-") == std::string::npos) {
    refuse_invalid("requestId", id, "Must be a UUID other than zero.");
  }
}

json::object finished_operation(const compute_call& call, const vm& target) {
  const auto id = std::to_string(6000000000000000000 + ++call.state.serial);
  const auto name = "operation-" + id;
  const auto zone = project_link(call.state) + "/zones/" + target.zone;
  const auto now = compute_time(wall_clock::now());
  return {{"kind", "compute#operation"},
          {"id", id},
          {"name", name},
          {"zone", zone},
          {"operationType", "setMetadata"},
          {"targetLink", instance_link(call.state, target)},
          {"targetId", std::to_string(target.id)},
          {"status", "DONE"},
          {"user", call.caller.principal},
          {"progress", 100},
          {"insertTime", now},
          {"endTime", now},
          {"selfLink", zone + "/operations/" + name}};
}

void fail_operation(json::object& failed, int status, const char* phrase, const std::string& code,
                    const std::string& message) {
  failed["error"].emplace_object()["errors"] = array_of({{"code", code}, {"message", message}});
  failed["httpErrorStatusCode"] = status;
  failed["httpErrorMessage"] = phrase;
}

json::value seen_now(const operation& of) {
  auto seen = of.finished;
  if (of.polls_left <= 0 && wall_clock::now() >= of.done_at) return seen;
  for (const char* key : {"error", "httpErrorStatusCode", "httpErrorMessage", "endTime"}) {
    seen.erase(key);
  }
  seen["status"] = "RUNNING";
  seen["progress"] = 0;
  return seen;
}

/// Writes the metadata, or not, and returns the operation as it will end.
json::object write_metadata(const compute_call& call, vm& target) {
  const auto body = json_body(call.in, {"fingerprint", "items", "kind"});
  auto items = read_items(body);
  const auto fingerprint = string_at(body, "fingerprint");
  if (fingerprint.empty()) refuse_invalid("resource.fingerprint", "", "It is required.");
  const bool stale = fingerprint != metadata_fingerprint(target);
  if (stale && !call.state.conflict_in_operation) {
    throw refusal{api_error(412, "conditionNotMet", stale_fingerprint)};
  }
  auto outcome = finished_operation(call, target);
  if (stale) {
    fail_operation(outcome, 412, "PRECONDITION FAILED", "CONDITION_NOT_MET", stale_fingerprint);
  } else if (!target.service_account.empty() &&
             is_denied(call.state, call.caller, "iam.serviceAccounts.actAs")) {
    fail_operation(outcome, 400, "BAD REQUEST", "SERVICE_ACCOUNT_ACCESS_DENIED",
                   "The user does not have access to service account '" + target.service_account +
                       "'. Ask a project owner to grant you the iam.serviceAccountUser role.");
  } else if (!target.operation_error.empty()) {
    fail_operation(outcome, 400, "BAD REQUEST", target.operation_error, "A scripted failure.");
  } else {
    target.metadata = std::move(items);
    target.document = nullptr;
  }
  return outcome;
}

}  // namespace

json::value set_metadata(const compute_call& call) {
  auto& state = call.state;
  auto& target = call.instance();
  const auto request_id = call.in.parameter("requestId");
  const auto request_key = request_id + std::to_string(target.id);
  if (!request_id.empty()) {
    check_request_id(request_id);
    const auto earlier = value_of(state.operation_of_request, request_key);
    if (!earlier.empty()) return seen_now(state.operations.at(earlier));
  }
  auto outcome = write_metadata(call, target);
  const auto name = string_at(outcome, "name");
  if (!request_id.empty()) {
    outcome["clientOperationId"] = request_id;
    state.operation_of_request[request_key] = name;
  }
  const auto done_at = wall_clock::now() + std::chrono::milliseconds{state.operation_ms};
  return seen_now(state.operations[name] = {std::move(outcome), state.operation_polls, done_at});
}

json::value poll_operation(const compute_call& call) {
  auto& operations = call.state.operations;
  const auto found = operations.find(to_integer(call.name) ? "operation-" + call.name : call.name);
  if (found == operations.end() ||
      split(string_at(found->second.finished, "zone"), '/').back() != call.location) {
    refuse_not_found(call.resource("operations"));
  }
  --found->second.polls_left;
  return seen_now(found->second);
}

}  // namespace roster_emulator
