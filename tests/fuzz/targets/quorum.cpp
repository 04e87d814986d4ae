#include <roster/ops/quorum.hpp>

#include "fuzz/target.hpp"

namespace fuzz::quorum {

void run(std::string_view text) {
  const auto wanted = roster::detail::parse_quorum(text);
  if (!accepted(wanted) || wanted->basis != roster::quorum::kind::range) return;
  require(wanted->min <= wanted->max, "the range is not empty");
  const auto again = roster::detail::parse_quorum(
      roster::detail::cat(wanted->job, "=", wanted->min, ":", wanted->max));
  require(
      again && again->job == wanted->job && again->min == wanted->min && again->max == wanted->max,
      "what is written reads back");
}

const target self{"quorum", {"8", "worker=2:2147483647", "ps=all"}, run};

}  // namespace fuzz::quorum
