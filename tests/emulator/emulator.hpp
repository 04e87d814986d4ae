#pragma once

#include <boost/json/value.hpp>
#include <memory>
#include <string>
#include <string_view>

namespace roster_emulator {

/// The access token that every scenario starts with.
inline constexpr const char* default_token = "emulator-token";

/// Google's services on free loopback ports, served by a background thread while this lives.
/// JSON arguments are text, as README.md describes them; a bad one throws `std::runtime_error`.
/// Any thread may call any member.
class emulator {
 public:
  explicit emulator(std::string_view scenario = "{}");
  ~emulator();
  emulator(const emulator&) = delete;
  emulator& operator=(const emulator&) = delete;

  /// `127.0.0.1:PORT` of the plain listener, as `GCE_METADATA_HOST` wants it.
  std::string host() const;
  /// `http://127.0.0.1:PORT`.
  std::string http_url() const;
  /// `https://127.0.0.1:PORT`.
  std::string https_url() const;
  /// The PEM file of the authority that signed the certificates.
  std::string ca_file() const;

  /// Adds to the scenario, or changes it.
  void apply(std::string_view scenario);
  /// Forgets the scenario and the request log, then applies `scenario`.
  void reset(std::string_view scenario = "{}");

  /// The requests so far, oldest first.
  boost::json::array requests();
  /// Empties the request log.
  void clear_requests();
  /// A VM's custom metadata, by key. `vm` is `NAME` or `ZONE/NAME`.
  boost::json::object metadata(std::string_view vm);
  /// The `host:port` of a new listener, whose metadata server is that of `vm`.
  std::string host_of(std::string_view vm);
  /// The URL of a new TLS listener with a `good`, `wrong_host`, `expired` or `untrusted`
  /// certificate.
  std::string https_url_with(std::string_view certificate);
  /// The contents of a new credential file.
  boost::json::object credentials(std::string_view options = "{}");

  /// Any call of the control API; `path` is what follows `/emulator/`.
  boost::json::value control(std::string_view method, std::string_view path,
                             std::string_view body = "{}");

 private:
  struct parts;
  std::unique_ptr<parts> parts_;
};

}  // namespace roster_emulator
