#include <algorithm>

#include <roster/format/cluster_def.hpp>

#include "fuzz/target.hpp"
#include "interop/protobuf/oracle.hpp"

namespace fuzz::cluster_def {

using namespace std::string_literals;

// libprotobuf counts the job and the task among its 100 levels; roster counts groups alone.
bool may_be_near_the_nesting_limit(std::string_view bytes) {
  return std::count_if(bytes.begin(), bytes.end(), [](char c) { return (c & 7) == 3; }) > 98;
}

void run(std::string_view bytes) {
  const google::protobuf::LogSilencer quiet;
  const auto spec = roster::decode_cluster_def(bytes);
  tensorflow::ClusterDef message;
  const bool parsed = message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
  const auto expected = parsed ? oracle::content_of(message) : std::nullopt;
  if (!accepted(spec)) return require(!expected, "roster reads what libprotobuf reads");
  if (!parsed && may_be_near_the_nesting_limit(bytes)) return;
  require(expected.has_value(), "roster refuses what libprotobuf refuses");
  require(oracle::content_of(*spec) == *expected, "both read the same cluster");
  require(
      roster::encode_cluster_def(*spec) == oracle::deterministic_bytes(oracle::message_of(*spec)),
      "both write the same bytes");
}

const target self{
    "cluster_def",
    {"\n\x12\n\x02ps\x12\x0c\x08\x00\x12\x08oak:2222"s,
     "\n\x15\x12\x08\x12\x03x:1\x08\x80\x01\x12\x05\x12\x03\xe2\x82\xac\n\x02ps\n\x00"s,
     "\x1b\x08\x01\x1c\x25wxyz\x29stuvwxyz\n\x06\x12\x04\x1b\x1c\x08\x07"s},
    run};

}  // namespace fuzz::cluster_def
