#include <roster/format/cluster_def.hpp>

#include <cstddef>
#include <string>

#include <roster/format/server_def.hpp>
#include <roster/format/text.hpp>

#include "support/test.hpp"

// Literal bytes here; tests/interop/protobuf holds the codec against libprotobuf.
BOOST_AUTO_TEST_SUITE(cluster_defs)

using namespace std::string_literals;
using roster::cluster_spec;
using roster::decode_cluster_def;
using roster::decode_cluster_def_text;
using roster::errc;
using test::fails;
using test::must;
using test::show;

cluster_spec sample() {
  return must(cluster_spec::make({{"w", {{300, "b:2"}, {0, ""}}}, {"p", {}}}));
}

std::string sample_bytes() {
  return "\n\3\n\1p"
         "\n\23\n\1w"
         "\22\4\10\0\22\0"
         "\22\10\10\254\2\22\3b:2"s;
}

BOOST_AUTO_TEST_CASE(writes_jobs_and_tasks_in_order_with_default_keys_and_values) {
  BOOST_TEST(roster::encode_cluster_def(sample()) == sample_bytes());
  BOOST_TEST((must(decode_cluster_def(sample_bytes())) == sample()));
  BOOST_TEST(must(decode_cluster_def("")).empty());
}

BOOST_AUTO_TEST_CASE(reads_any_order_absent_defaults_repeats_and_unknown_fields) {
  const std::string job =
      "\22\5\22\1x\10\1"  // The value before the key.
      "\22\3\22\1y"       // No key.
      "\n\3old"
      "\22\5\10\1\22\1z"             // Key 1 again.
      "\30\377\1\45abcd\51abcdefgh"  // Unknown: varint, fixed32, fixed64.
      "\63\10\1\64"                  // An unknown group.
      "\n\1w"s;
  BOOST_TEST(show(must(decode_cluster_def("\22\1?\n"s + static_cast<char>(job.size()) + job))) ==
             "w(0=y 1=z)");
}

BOOST_AUTO_TEST_CASE(refuses_every_cut_inside_a_job) {
  for (std::size_t size = 6; size < sample_bytes().size(); ++size) {
    fails(decode_cluster_def(sample_bytes().substr(0, size)), errc::invalid_input, {"offset 5"});
  }
}

BOOST_AUTO_TEST_CASE(refuses_malformed_bytes_with_the_offset) {
  fails(decode_cluster_def("\n\0\17"s), errc::invalid_input, {"offset 2", "wire type"});
  fails(decode_cluster_def("\0"s), errc::invalid_input, {"offset 0"});
  fails(decode_cluster_def("\n\3\n\1\377"), errc::invalid_input, {"offset 2", "UTF-8"});
  fails(decode_cluster_def("\n\377\377\377\377\7"), errc::invalid_input, {"offset 0"});
  fails(decode_cluster_def(std::string(1000, '\63')), errc::invalid_input, {"nested"});
  fails(decode_cluster_def("\n\3\n\1p\n\3\n\1p"), errc::invalid_input, {"\"p\""});
  fails(decode_cluster_def("\n\15\22\13\10\377\377\377\377\377\377\377\377\377\1"),
        errc::invalid_input, {"-1"});
}

BOOST_AUTO_TEST_CASE(a_server_def_wraps_the_cluster) {
  BOOST_TEST(must(roster::encode_server_def(sample(), {"w", 300}, "grpc", 70)) ==
             "\n\32" + sample_bytes() + "\22\1w\30\254\2*\4grpc0F");
  fails(roster::encode_server_def(sample(), {"w", 1}), errc::not_found, {"0, 300"});
}

BOOST_AUTO_TEST_CASE(text_format_round_trips_any_string) {
  const auto spec = must(cluster_spec::make({{"a\"\\\n\xc3\xa9", {"\0017"}}, {"", {}}}));
  const std::string text = roster::encode_cluster_def_text(spec);
  BOOST_TEST(text == R"(job {
}
job {
  name: "a\"\\\n\303\251"
  tasks {
    key: 0
    value: "\0017"
  }
}
)");
  BOOST_TEST((must(decode_cluster_def_text(text)) == spec));
}

BOOST_AUTO_TEST_CASE(text_format_takes_every_spelling) {
  BOOST_TEST(show(must(decode_cluster_def_text(R"(# A comment.
    job: < tasks [{value: 'a' "b"; key: 0x10}, {key: 010, value: "\x41\u00e9"}] name: "w" >,
    job [] job { name: "p" tasks {} })"))) == "p(0=) w(8=A\xc3\xa9 16=ab)");
}

BOOST_AUTO_TEST_CASE(text_format_errors_give_the_line) {
  fails(decode_cluster_def_text("job {\n nam: 'w' }"), errc::invalid_input, {"line 2", "nam"});
  fails(decode_cluster_def_text("job {\n\n name: 'w }"), errc::invalid_input, {"line 3", "closed"});
  fails(decode_cluster_def_text("job { tasks { key: -1 } }"), errc::invalid_input, {"-1"});
  fails(decode_cluster_def_text("job { name: 'a' name: 'b' }"), errc::invalid_input, {"twice"});
  fails(decode_cluster_def_text("job {"), errc::invalid_input, {"the end"});
  fails(roster::format::text{}.read("job { name: 'w' tasks { value: 'a' }\ntasks { value: 'b' } }"),
        errc::invalid_input, {"line 2", "two tasks with index 0"});
  fails(roster::format::text{}.read("job { name: 'w'\n tasks {\n value: 'oak:x' } }"),
        errc::invalid_input, {"line 3", "oak:x"});
}

BOOST_AUTO_TEST_SUITE_END()
