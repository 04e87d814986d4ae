// roster against libprotobuf, on clusters drawn from fixed seeds.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include <google/protobuf/text_format.h>

#include <roster/format/cluster_def.hpp>
#include <roster/format/server_def.hpp>
#include <roster/format/text.hpp>

#include "interop/protobuf/oracle.hpp"
#include "support/test.hpp"

BOOST_AUTO_TEST_SUITE(against_libprotobuf)

using google::protobuf::TextFormat;
using test::must;

/// Draws values that crowd around the points where a varint gains a byte.
class generator {
 public:
  explicit generator(unsigned seed) : engine_{seed} {}

  std::uint32_t below(std::size_t end) { return static_cast<std::uint32_t>(engine_() % end); }

  std::int32_t index() {
    constexpr std::int32_t edges[] = {0, 126, 16382, 2097150, 268435454, INT32_MAX - 3};
    return edges[below(std::size(edges))] + static_cast<std::int32_t>(below(4));
  }

  std::string text() {
    constexpr std::uint32_t sizes[] = {0, 0, 0, 12, 24, 112, 124};
    const std::uint32_t size = below(500) == 0 ? 16370 + below(16) : sizes[below(7)] + below(12);
    const bool ascii = below(3) != 0;
    std::string out;
    while (out.size() < size) {
      constexpr std::uint32_t ends[] = {0x80, 0x80, 0x800, 0xd800, 0x110000};
      const std::uint32_t point = below(ascii ? 0x80 : ends[below(5)]);
      if (roster::detail::is_scalar_value(point)) roster::detail::append_utf8(out, point);
    }
    return out;
  }

  roster::cluster_spec spec() {
    oracle::cluster content;
    for (auto jobs = below(5); jobs > 0; --jobs) {
      auto& tasks = content[text()];
      const bool dense = below(2) == 0;
      const auto size = static_cast<std::int32_t>(below(below(20) == 0 ? 300 : 8));
      for (std::int32_t i = 0; i < size; ++i) tasks[dense ? i : index()] = text();
    }
    std::vector<roster::job> jobs;
    for (const auto& [name, tasks] : content) jobs.emplace_back(name, tasks);
    return must(roster::cluster_spec::make(std::move(jobs)));
  }

  /// The same cluster as another writer may put it: in any order, with defaults left out, stale
  /// values before the true ones, and unknown fields.
  std::string scrambled(const roster::cluster_spec& spec) {
    std::vector<std::string> jobs;
    for (const roster::job& tasks : spec) {
      std::vector<std::string> fields{maybe(field(1, text())) + field(1, tasks.name())};
      for (const roster::task each : tasks) {
        fields.push_back(maybe(entry({each.index, text()})) + entry(each));
      }
      jobs.push_back(field(1, shuffled(fields)));
    }
    return shuffled(jobs);
  }

 private:
  static std::string varint(std::uint64_t value) {
    std::uint8_t bytes[10];
    return {bytes, google::protobuf::io::CodedOutputStream::WriteVarint64ToArray(value, bytes)};
  }

  static std::string field(unsigned number, const std::string& payload) {
    return varint(number << 3U | 2U) + varint(payload.size()) + payload;
  }

  std::string maybe(const std::string& bytes) { return below(3) == 0 ? bytes : ""; }

  std::string entry(const roster::task& each) {
    const std::string key = "\x08" + varint(static_cast<std::uint64_t>(each.index));
    const std::string value = field(2, std::string{each.address});
    return field(2, shuffled({each.index == 0 ? maybe(key) : key,
                              each.address.empty() ? maybe(value) : value}));
  }

  std::string shuffled(std::vector<std::string> fields) {
    const std::string unknown[] = {"\x18" + varint(UINT64_MAX), "!eight by", "-four",
                                   field(1000, "\xff"), "\x33\x08\x01\x3b\x3c\x34"};
    fields.push_back(maybe(unknown[below(std::size(unknown))]));
    std::shuffle(fields.begin(), fields.end(), engine_);
    std::string out;
    for (const std::string& each : fields) out += each;
    return out;
  }

  std::mt19937 engine_;
};

template <class Property>
void for_many_specs(Property holds) {
  for (unsigned seed = 0; seed < 500; ++seed) {
    BOOST_TEST_CONTEXT("seed " << seed) {
      generator random{seed};
      holds(random.spec(), random);
    }
  }
}

BOOST_AUTO_TEST_CASE(bytes_are_equal_and_each_side_reads_the_others) {
  for_many_specs([](const roster::cluster_spec& spec, generator& /*random*/) {
    const auto message = oracle::message_of(spec);
    const std::string ours = roster::encode_cluster_def(spec);
    BOOST_TEST((ours == oracle::deterministic_bytes(message)));
    BOOST_TEST((must(roster::decode_cluster_def(message.SerializeAsString())) == spec));

    tensorflow::ClusterDef read;
    BOOST_TEST(read.ParseFromString(ours));
    BOOST_TEST((oracle::content_of(read) == oracle::content_of(spec)));

    std::string buffer(message.ByteSizeLong(), '\0');
    BOOST_TEST(roster::encode_cluster_def(spec, buffer.data(), buffer.size()).size == ours.size());
    BOOST_TEST((buffer == ours));
  });
}

BOOST_AUTO_TEST_CASE(unusual_bytes_mean_the_same_to_both) {
  for_many_specs([](const roster::cluster_spec& spec, generator& random) {
    const std::string bytes = random.scrambled(spec);
    tensorflow::ClusterDef read;
    BOOST_TEST(read.ParseFromString(bytes));
    BOOST_TEST((oracle::content_of(read) == oracle::content_of(spec)));
    BOOST_TEST((must(roster::decode_cluster_def(bytes)) == spec));
  });
}

BOOST_AUTO_TEST_CASE(damaged_bytes_are_refused_by_both_or_by_neither) {
  const google::protobuf::LogSilencer quiet;
  for_many_specs([](const roster::cluster_spec& spec, generator& random) {
    const std::string whole = roster::encode_cluster_def(spec);
    for (int round = 0; round < 8 && !whole.empty(); ++round) {
      std::string bytes = whole;
      if (round % 2 == 0) {
        bytes.resize(random.below(bytes.size()));
      } else {
        bytes[random.below(bytes.size())] = static_cast<char>(random.below(256));
      }
      tensorflow::ClusterDef read;
      const auto theirs = read.ParseFromString(bytes) ? oracle::content_of(read) : std::nullopt;
      const auto ours = roster::decode_cluster_def(bytes);
      BOOST_TEST((ours ? theirs == oracle::content_of(*ours) : !theirs));
    }
  });
}

BOOST_AUTO_TEST_CASE(server_defs_are_equal) {
  for_many_specs([](const roster::cluster_spec& spec, generator& random) {
    for (const roster::job& tasks : spec) {
      if (tasks.empty()) continue;
      const roster::task own = *std::next(tasks.begin(), random.below(tasks.size()));
      const std::string protocol = random.text();
      const auto port = static_cast<std::uint16_t>(random.index());
      tensorflow::ServerDef message;
      *message.mutable_cluster() = oracle::message_of(spec);
      message.set_job_name(tasks.name());
      message.set_task_index(own.index);
      message.set_protocol(protocol);
      message.set_port(port);
      const std::string ours =
          must(roster::encode_server_def(spec, {tasks.name(), own.index}, protocol, port));
      BOOST_TEST((ours == oracle::deterministic_bytes(message)));
      BOOST_TEST(message.ParseFromString(ours));
    }
  });
}

BOOST_AUTO_TEST_CASE(text_is_equal_and_each_side_reads_the_others) {
  for_many_specs([](const roster::cluster_spec& spec, generator& /*random*/) {
    const auto message = oracle::message_of(spec);
    const std::string ours = roster::encode_cluster_def_text(spec);
    BOOST_TEST((ours == message.DebugString()));
    for (const std::string& theirs : {message.ShortDebugString(), message.Utf8DebugString()}) {
      BOOST_TEST((must(roster::decode_cluster_def_text(theirs)) == spec));
    }
    tensorflow::ClusterDef read;
    BOOST_TEST(TextFormat::ParseFromString(ours, &read));
    BOOST_TEST((oracle::content_of(read) == oracle::content_of(spec)));
  });
}

BOOST_AUTO_TEST_SUITE_END()
