#include "text.hpp"

#include <openssl/evp.h>

#include <algorithm>
#include <charconv>
#include <ctime>

namespace roster_emulator {

bool consume(std::string_view& text, std::string_view prefix) {
  if (!starts_with(text, prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

bool contains(const strings& list, std::string_view item) {
  return std::find(list.begin(), list.end(), item) != list.end();
}

strings split(std::string_view text, char separator) {
  strings pieces;
  if (text.empty()) return pieces;
  for (;;) {
    const auto end = text.find(separator);
    pieces.emplace_back(text.substr(0, end));
    if (end == std::string_view::npos) return pieces;
    text.remove_prefix(end + 1);
  }
}

std::string value_of(const string_map& map, const std::string& key) {
  const auto found = map.find(key);
  return found == map.end() ? "" : found->second;
}

std::optional<long long> to_integer(std::string_view text) {
  long long number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}

std::string percent_decode(std::string_view text) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = 0;
    const char* at = text.data() + i;
    if (*at == '%' && i + 2 < text.size() &&
        std::from_chars(at + 1, at + 3, byte, 16).ptr == at + 3) {
      decoded += static_cast<char>(byte);
      i += 2;
    } else {
      decoded += *at;
    }
  }
  return decoded;
}

string_map parse_form(std::string_view text) {
  string_map form;
  for (auto& pair : split(text, '&')) {
    std::replace(pair.begin(), pair.end(), '+', ' ');
    const auto equals = pair.find('=');
    form[percent_decode(pair.substr(0, equals))] =
        equals == std::string::npos ? "" : percent_decode(pair.substr(equals + 1));
  }
  return form;
}

std::string base64_encode(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                  reinterpret_cast<const unsigned char*>(bytes.data()),
                  static_cast<int>(bytes.size()));
  text.pop_back();
  std::replace(text.begin(), text.end(), '+', '-');
  std::replace(text.begin(), text.end(), '/', '_');
  return text;
}

std::optional<std::string> base64_decode(std::string_view text) {
  std::string padded{text.substr(0, text.find_last_not_of('=') + 1)};
  const auto size = padded.size() * 3 / 4;
  padded.resize((padded.size() + 3) / 4 * 4, '=');
  std::replace(padded.begin(), padded.end(), '-', '+');
  std::replace(padded.begin(), padded.end(), '_', '/');
  std::string bytes(padded.size(), '\0');
  if (EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                      reinterpret_cast<const unsigned char*>(padded.data()),
                      static_cast<int>(padded.size())) < 0) {
    return std::nullopt;
  }
  bytes.resize(size);
  return bytes;
}

static std::string utc_text(wall_clock::time_point time, const char* format) {
  const auto seconds = wall_clock::to_time_t(time);
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  char text[32];
  return {text, std::strftime(text, sizeof text, format, &parts)};
}

std::string rfc3339(wall_clock::time_point time) {
  return utc_text(time, "%Y-%m-%dT%H:%M:%SZ");
}

std::string http_date(wall_clock::time_point time) {
  return utc_text(time, "%a, %d %b %Y %H:%M:%S GMT");
}

std::string compute_time(wall_clock::time_point time) {
  auto text = rfc3339(time - std::chrono::hours{8});
  text.pop_back();
  return text + ".000-08:00";
}

}  // namespace roster_emulator
