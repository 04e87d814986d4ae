#pragma once

// libprotobuf's side of the comparisons in the property tests, the fuzzers and the benchmarks.

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <cluster.pb.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <roster/cluster_spec.hpp>

namespace oracle {

inline std::string deterministic_bytes(const google::protobuf::MessageLite& message) {
  std::string bytes(message.ByteSizeLong(), '\0');
  google::protobuf::io::ArrayOutputStream stream{bytes.data(), static_cast<int>(bytes.size())};
  google::protobuf::io::CodedOutputStream out{&stream};
  out.SetSerializationDeterministic(true);
  message.SerializeWithCachedSizes(&out);
  out.Trim();
  return bytes;
}

inline tensorflow::ClusterDef message_of(const roster::cluster_spec& spec) {
  tensorflow::ClusterDef message;
  for (const roster::job& tasks : spec) {
    tensorflow::JobDef& job = *message.add_job();
    job.set_name(tasks.name());
    for (const roster::task each : tasks) (*job.mutable_tasks())[each.index] = each.address;
  }
  return message;
}

/// Jobs by name and tasks by index.
using cluster = std::map<std::string, std::map<int, std::string>>;

/// Nothing if the message has what roster refuses: a repeated job name or a negative index.
inline std::optional<cluster> content_of(const tensorflow::ClusterDef& message) {
  cluster content;
  for (const tensorflow::JobDef& job : message.job()) {
    const auto [place, fresh] = content.try_emplace(job.name());
    if (!fresh) return std::nullopt;
    for (const auto& entry : job.tasks()) {
      if (entry.first < 0) return std::nullopt;
      place->second[entry.first] = entry.second;
    }
  }
  return content;
}

inline cluster content_of(const roster::cluster_spec& spec) {
  cluster content;
  for (const roster::job& tasks : spec) {
    auto& addresses = content[tasks.name()];
    for (const roster::task each : tasks) addresses[each.index] = each.address;
  }
  return content;
}

}  // namespace oracle
