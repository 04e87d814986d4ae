#pragma once

#include <string>
#include <string_view>

#include <roster/format/detail/json_value.hpp>
#include <roster/kube/request.hpp>
#include <roster/net/detail/status.hpp>

namespace roster::detail {

/// What a Role calls this request.
inline std::string kube_verb(const kube::request& wanted) {
  if (wanted.method == "GET") return wanted.name.empty() ? "list" : "get";
  if (wanted.method == "DELETE") return wanted.name.empty() ? "deletecollection" : "delete";
  if (wanted.method == "POST") return "create";
  return wanted.method == "PUT" ? "update" : to_lower(wanted.method);
}

/// The flag of `kubectl create rolebinding` for the user that a refusal names.
inline std::string role_subject(std::string_view said) {
  constexpr std::string_view opening = "User \"";
  said.remove_prefix(said.find(opening) + opening.size());
  std::string_view user = take_field(said, "\"");
  // The line will be pasted into a shell.
  if (user.empty() || !made_of(user, ":-_.@/+")) return "--user=USER";
  return cat(consume(user, "system:serviceaccount:") ? "--serviceaccount=" : "--user=", user);
}

/// The commands that let the user whom a refusal names use `verbs` on `resource`.
inline std::string role_commands(std::string_view role, std::string_view verbs,
                                 std::string_view resource, std::string_view space,
                                 std::string_view said) {
  const std::string create = cat("\n  kubectl --namespace=", space, " create ");
  return cat("an administrator can add the Role with:", create, "role ", role, " --verb=", verbs,
             " --resource=", resource, create, "rolebinding ", role, " --role=", role, " ",
             role_subject(said));
}

inline std::string role_advice(const kube::request& wanted, std::string_view space,
                               std::string_view said) {
  std::string_view version = wanted.api_version;
  const std::string_view group = take_field(version, "/");
  const bool part = !wanted.subresource.empty();
  const std::string verb = kube_verb(wanted);
  const std::string role =
      cat("roster-", verb, "-", wanted.resource, part ? "-" : "", wanted.subresource);
  const std::string resource = cat(wanted.resource, version.empty() ? "" : cat(".", group),
                                   part ? "/" : "", wanted.subresource);
  return role_commands(role, verb, resource, space, said);
}

/// The error for a reply that is not 2xx.
inline error kube_refusal(const net::response& reply, const kube::request& wanted,
                          std::string_view space, std::string_view token) {
  const json_object status = parse_json_object(reply.body).value_or({});
  const std::string said = redact(std::string{json_text(status, "message")}, token);
  std::string message = describe_status(reply.status, said);
  if (reply.status == 401) message += "; the server does not accept these credentials";
  std::string fix;
  // Quotas and admission rules answer 403 too, and no Role helps there.
  if (reply.status == 403 && contains(said, "User \"") && contains(said, "\" cannot ")) {
    fix = role_advice(wanted, space, said);
  }
  return error{code_of_status(reply.status), std::move(message)}.with_hint(fix);
}

}  // namespace roster::detail
