#pragma once

#include <ctime>
#include <string>

namespace roster::detail {

/// The present time in UTC, as `std::strftime` writes it with `format`.
inline std::string utc_now(const char* format) {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
#ifdef _WIN32
  ::gmtime_s(&parts, &now);
#else
  ::gmtime_r(&now, &parts);
#endif
  char text[32];
  return {text, std::strftime(text, sizeof text, format, &parts)};
}

}  // namespace roster::detail
