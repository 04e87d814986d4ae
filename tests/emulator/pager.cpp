#include "pager.hpp"

#include <algorithm>

namespace roster_emulator {

pager::pager(const world& state, const request& in, const std::string& size_parameter)
    : listing_{sha256(in.path + in.parameter("filter") + in.parameter("orderBy")).substr(0, 6)},
      blank_{state.empty_pages} {
  const auto asked = in.parameter(size_parameter);
  const auto size = asked.empty() ? 0 : to_integer(asked).value_or(-1);
  if (size < 0) refuse_invalid(size_parameter, asked, "Must be greater than or equal to 0");
  if (const auto token = in.parameter("pageToken"); !token.empty()) {
    const auto decoded = base64_decode(token).value_or("");
    std::string_view rest = decoded;
    if (token.back() != '=' || !consume(rest, listing_)) refuse_invalid("pageToken", token);
    if (consume(rest, "!")) blank_ = false;
    after_ = last_ = rest.substr(0, rest.find(' '));
  }
  room_ = blank_ ? 0 : std::min({size == 0 ? 500 : size, 500LL, state.page_cap});
}

bool pager::take(const std::string& key) {
  more_ = room_ == 0;
  if (more_) return false;
  --room_;
  last_ = key;
  return true;
}

void pager::finish(json::object& page) const {
  if (!more_) return;
  auto token = listing_ + (blank_ ? "!" : "") + last_;
  if (token.size() % 3 == 0) token += ' ';  // so that every token ends in '='
  page["nextPageToken"] = base64_encode(token);
}

}  // namespace roster_emulator
