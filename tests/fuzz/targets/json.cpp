#include <roster/format/any.hpp>

#include "fuzz/target.hpp"

namespace fuzz::json {

void run(std::string_view text) {
  accepted(roster::format::any{}.read(text));
  const auto found = roster::format::json{}.read(text);
  if (!accepted(found)) return;
  require_checked_addresses(found->spec());
  const auto again = roster::format::json{}.read(roster::encode_tf_config(*found));
  require(again && again->spec() == found->spec() && again->self() == found->self(),
          "what is written reads back");
}

const target self{
    "json",
    {R"({"cluster": {"worker": ["a:1"], "ps": {"3": "b"}}, "rpc_layer": "grpc",
                       "task": {"type": "ps", "index": "3"}, "environment": null})",
     R"({"cluster": {"chief": []}, "task": {"type": "evaluator", "index": 0}})",
     "// note\n{\"worker\": [\"[::1]:2\", \"\\u0061\",]}", R"(["oak:1", 1.5e3, true])"},
    run};

}  // namespace fuzz::json
