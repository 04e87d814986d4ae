#pragma once

#include <chrono>
#include <cstddef>
#include <ctime>
#include <optional>
#include <string>
#include <string_view>

#include <roster/detail/message.hpp>
#include <roster/detail/text.hpp>

namespace roster::detail {

/// The format of `2031-05-06T07:08:09Z`.
inline constexpr const char* iso_seconds = "%Y-%m-%dT%H:%M:%SZ";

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

/// Such as `2031-05-06T07:08:09.123Z`.
inline std::string utc_milliseconds(std::chrono::system_clock::time_point moment) {
  const auto count =
      std::chrono::floor<std::chrono::milliseconds>(moment.time_since_epoch()).count();
  return utc_text("%Y-%m-%dT%H:%M:%S.", static_cast<std::time_t>(count / 1000)) +
         std::to_string(1000 + count % 1000).substr(1) + "Z";
}

/// Reads `2031-05-06T07:08:09Z`, or the same with an offset such as `+02:00`. Any fraction of a
/// second is dropped.
inline std::optional<std::time_t> parse_utc_time(std::string_view text) {
  constexpr std::size_t offset_size = 6;
  std::time_t ahead = 0;
  if (!ends_with(text, "Z")) {
    if (text.size() < offset_size) return std::nullopt;
    std::string_view offset = text.substr(text.size() - offset_size);
    const bool east = consume(offset, "+");
    if (!east && !consume(offset, "-")) return std::nullopt;
    const auto hours = parse_unsigned(take_field(offset, ":"), 23);
    const auto minutes = parse_unsigned(offset, 59);
    if (!hours || !minutes) return std::nullopt;
    ahead = static_cast<std::time_t>(*hours * 60 + *minutes) * (east ? 60 : -60);
    text.remove_suffix(offset_size);
  }
  std::tm parts{};
  for (int* part : {&parts.tm_year, &parts.tm_mon, &parts.tm_mday, &parts.tm_hour, &parts.tm_min,
                    &parts.tm_sec}) {
    const auto number = parse_unsigned(take_field(text, "-T:.Z"), 9999);
    if (!number) return std::nullopt;
    *part = static_cast<int>(*number);
  }
  parts.tm_year -= 1900;
  parts.tm_mon -= 1;
#ifdef _WIN32
  return ::_mkgmtime(&parts) - ahead;
#else
  return ::timegm(&parts) - ahead;
#endif
}

/// Reads `06 May 2031 07:08:09 GMT`.
inline std::optional<std::time_t> parse_gmt_time(std::string_view text) {
  const std::string_view day = take_word(text);
  const std::string_view month = take_word(text);
  const std::string_view year = take_word(text);
  const auto place = std::string_view{"JanFebMarAprMayJunJulAugSepOctNovDec"}.find(month);
  if (month.size() != 3 || place == std::string_view::npos) return std::nullopt;
  return parse_utc_time(cat(year, "-", place / 3 + 1, "-", day, "T", take_word(text), "Z"));
}

/// Reads a `Date` header, which has the day of the week before that.
inline std::optional<std::time_t> parse_http_date(std::string_view text) {
  take_word(text);
  return parse_gmt_time(text);
}

}  // namespace roster::detail
