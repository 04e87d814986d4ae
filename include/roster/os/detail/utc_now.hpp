#pragma once

#include <ctime>
#include <string>

namespace roster::detail {

/// A time in UTC, as `std::strftime` writes it with `format`.
inline std::string utc_text(const char* format, std::time_t moment) {
  std::tm parts{};
#ifdef _WIN32
  ::gmtime_s(&parts, &moment);
#else
  ::gmtime_r(&moment, &parts);
#endif
  char text[32];
  return {text, std::strftime(text, sizeof text, format, &parts)};
}

/// The same for the present time.
inline std::string utc_now(const char* format) {
  return utc_text(format, std::time(nullptr));
}

}  // namespace roster::detail
