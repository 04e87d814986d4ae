#include <google/protobuf/text_format.h>

#include <roster/format/text.hpp>

#include "fuzz/target.hpp"
#include "interop/protobuf/oracle.hpp"

namespace fuzz::text_format {

void run(std::string_view text) {
  if (const auto found = roster::format::text{}.read(text); accepted(found)) {
    require_checked_addresses(found->spec());
  }
  const auto spec = roster::decode_cluster_def_text(text);
  if (!accepted(spec)) return;
  const auto again = roster::decode_cluster_def_text(roster::encode_cluster_def_text(*spec));
  require(again && *again == *spec, "what is written reads back");

  // roster alone takes a lone carriage return for the end of a comment.
  if (roster::detail::contains(text, "\r")) return;
  const google::protobuf::LogSilencer quiet;
  tensorflow::ClusterDef message;
  if (google::protobuf::TextFormat::ParseFromString(std::string{text}, &message)) {
    require(oracle::content_of(message) == oracle::content_of(*spec), "both read the same cluster");
  }
}

const target self{"text_format",
                  {"job {\n  name: \"ps\"\n  tasks {\n    key: 0\n    value: \"elm:1\"\n  }\n}\n",
                   R"(job: [<name: 'a' "\x41\101\u00e9\ud83d\ude00\U0001f600\n">, {}]; # note)",
                   "job { tasks: [{key: 0x1f, value: '[::1]:2'}, {key: 017}] }\r\n"},
                  run};

}  // namespace fuzz::text_format
