#pragma once

#include <string>
#include <utility>
#include <vector>

namespace roster::kube {

/// A request about objects in the client's namespace. No part of it is percent-encoded yet.
struct request {
  std::string method = "GET";      ///< `GET`, `POST`, `PUT`, `PATCH` (a merge patch) or `DELETE`.
  std::string api_version = "v1";  ///< Such as `v1` or `apps/v1`.
  std::string resource{};          ///< Such as `pods`.
  std::string name{};              ///< One object; empty for the collection.
  std::string subresource{};       ///< Such as `log`.
  std::vector<std::pair<std::string, std::string>> query{};  ///< Such as `labelSelector`.
  std::string body{};                                        ///< JSON.
};

}  // namespace roster::kube
