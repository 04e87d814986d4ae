#pragma once

#include <functional>
#include <memory>

#include "message.hpp"

namespace roster_emulator {

/// HTTP and HTTPS on 127.0.0.1, on one background thread.
class server {
 public:
  using handler = std::function<reply(request)>;

  explicit server(handler handle);
  ~server();

  /// Opens a free port and returns `host:port`. It speaks TLS if a kind of `certificate` is named.
  /// Its requests carry `vm`.
  std::string listen(const std::string& certificate, const std::string& vm);
  const std::string& ca_file() const;

 private:
  struct engine;
  std::unique_ptr<engine> engine_;
};

}  // namespace roster_emulator
