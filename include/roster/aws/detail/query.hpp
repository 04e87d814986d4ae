#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <roster/aws/detail/endpoint.hpp>
#include <roster/aws/detail/xml_reader.hpp>
#include <roster/net/detail/status.hpp>

// AWS's query protocol: a form goes out, and XML comes back.
namespace roster::detail {

/// One action of an API, with its parameters.
struct aws_query {
  aws_service service;
  std::string action;
  url_parameters parameters{};

  /// What a policy must allow, such as `ec2:DescribeInstances`.
  std::string permission() const { return cat(service.name, ":", action); }
};

/// Spaces are written as AWS's own clients write them, and an empty value is kept.
inline std::string form_value(std::string_view text) {
  std::string encoded;
  for (const char c : text) encoded += c == ' ' ? "+" : net::percent_encode({&c, 1});
  return encoded;
}

inline net::request query_request(const aws_query& query, std::string url) {
  net::request made{"POST", std::move(url)};
  made.headers = {{"Content-Type", "application/x-www-form-urlencoded; charset=utf-8"}};
  made.body = cat("Action=", query.action, "&Version=", query.service.version);
  for (const auto& [name, value] : query.parameters) {
    made.body += cat("&", name, "=", form_value(value));
  }
  // An instance with 32 network cards takes tens of kilobytes, and a page holds 1,000.
  made.reply_limit = limits::document_bytes;
  return made;
}

/// Reads the answer to `action`. Any other document, such as a proxy's page, is an error rather
/// than an empty answer.
inline result<void> read_answer(std::string_view body, std::string_view action,
                                const xml_handler& handler) {
  const auto root = read_xml(body, handler);
  if (!root) return root.error();
  if (*root == cat(action, "Response")) return {};
  return fail(errc::bad_reply, "the reply is ", quote(*root), ", which is not an answer to ",
              action);
}

/// What a failed reply says of itself. Both are empty where it is not AWS's.
struct aws_fault {
  std::string code;
  std::string message;

  static aws_fault of(const net::response& reply) {
    aws_fault said;
    const auto read = read_xml(reply.body, [&said](std::string_view path, std::string_view text) {
      if (said.code.empty() && ends_with(path, "Error/Code")) said.code = trim(text);
      if (said.message.empty() && ends_with(path, "Error/Message")) said.message = trim(text);
    });
    return read ? said : aws_fault{};
  }

  bool is_any_of(std::initializer_list<std::string_view> codes) const {
    for (const std::string_view each : codes) {
      if (code == each) return true;
    }
    return false;
  }

  errc kind(int status) const {
    // botocore's list.
    if (is_any_of({"BandwidthLimitExceeded", "EC2ThrottledException", "LimitExceededException",
                   "PriorRequestNotComplete", "ProvisionedThroughputExceededException",
                   "RequestLimitExceeded", "RequestThrottled", "RequestThrottledException",
                   "SlowDown", "ThrottledException", "Throttling", "ThrottlingException",
                   "TooManyRequestsException", "TransactionInProgressException"})) {
      return errc::rate_limited;
    }
    if (is_any_of({"AuthFailure", "SignatureDoesNotMatch", "InvalidClientTokenId", "ExpiredToken",
                   "ExpiredTokenException", "RequestExpired", "RequestTimeTooSkewed",
                   "InvalidIdentityToken", "MissingAuthenticationToken"})) {
      return errc::unauthenticated;
    }
    if (is_any_of({"UnauthorizedOperation", "AccessDenied"})) return errc::permission_denied;
    // One of EC2's calls may not yet know an instance that another has listed.
    if (is_any_of({"InvalidInstanceID.NotFound", "IDPCommunicationError", "RequestTimeout",
                   "RequestTimeoutException"})) {
      return errc::unavailable;
    }
    return code_of_status(status);
  }

  /// As an error, without the `secrets` that AWS echoes when a signature does not match.
  error to_error(int status, std::initializer_list<std::string_view> secrets) const {
    std::string said = cat(code, code.empty() || message.empty() ? "" : ": ", message);
    for (const std::string_view each : secrets) said = redact(std::move(said), each);
    return fail(kind(status), describe_status(status, std::move(said)));
  }
};

}  // namespace roster::detail
