// Calls both Boost.JSON and OpenSSL, without the cost of compiling Beast.

#include <roster/format/json.hpp>
#include <roster/meeting/hmac_signer.hpp>

roster::result<roster::cluster_spec> find_cluster() {
  const char* document = R"({"worker": ["oak"]})";
  const roster::hmac_signer signer{"secret"};
  if (!signer.verify(document, signer.sign(document))) {
    return roster::error{roster::errc::invalid_input, "the signature is wrong"};
  }
  const auto found = roster::format::json{}.read(document);
  if (!found) return found.error();
  return found->spec();
}
