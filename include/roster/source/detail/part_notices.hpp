#pragma once

#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include <roster/detail/exception_mode.hpp>
#include <roster/detail/notice_tally.hpp>
#include <roster/detail/notices_of.hpp>
#include <roster/source/detail/parts.hpp>

namespace roster::detail {
inline namespace ROSTER_DETAIL_MODE {

/// A reader that gives the earliest of several readers' notices.
struct joint_notices {
  struct part {
    notice_reader read;
    std::optional<end_notice> last{};
  };

  result<std::optional<end_notice>> operator()(const context& ctx) {
    for (part& each : parts) {
      auto answer = each.read(ctx);
      if (answer) {
        each.last = *std::move(answer);
      } else {
        tally.add_failure(answer.error());
      }
      tally.add(each.last);
    }
    return tally.finish();
  }

  std::vector<part> parts;
  notice_tally tally;
};

/// The notices of a combinator. They concern the machine, whichever part lists it.
template <class... Parts>
notice_reader notices_of_parts(std::tuple<Parts...>& parts) {
  joint_notices all;
  visit_parts(parts, [&all](const auto& policy) {
    if (notice_reader own = notices_of(policy)) all.parts.push_back({std::move(own)});
    return true;
  });
  if (all.parts.empty()) return {};
  return all;
}

}  // namespace ROSTER_DETAIL_MODE
}  // namespace roster::detail
