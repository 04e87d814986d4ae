#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/cluster_spec.hpp>
#include <roster/detail/size_check.hpp>
#include <roster/format/cluster_def_buffer.hpp>
#include <roster/format/cluster_def_walk.hpp>
#include <roster/format/detail/wire_writer.hpp>

namespace roster {

/// The bytes of a `tensorflow.ClusterDef`, equal to libprotobuf's deterministic output.
inline std::string encode_cluster_def(const cluster_spec& spec) {
  // Growing the buffer job by job measures each job once. Sizing it first would measure each twice.
  std::string bytes;
  for (const job& tasks : spec) {
    const std::size_t start = bytes.size();
    const std::size_t size = detail::job_def_size(tasks);
    bytes.resize(start + detail::bytes_field_size(size));
    detail::wire_writer<char>{bytes.data() + start}.job(tasks, size);
  }
  return bytes;
}

/// Reads a `tensorflow.ClusterDef` as any protobuf library may write it.
inline result<cluster_spec> decode_cluster_def(std::string_view bytes) {
  if (auto fits = detail::check_document_size(bytes.size()); !fits) return fits.error();
  std::vector<job> jobs;
  std::size_t task_count = 0;
  result<void> fits;
  const auto fault = walk_cluster_def(
      bytes,
      [&](const job_header& header) {
        task_count += header.entries;
        if (fits) fits = detail::check_counts(jobs.size() + 1, task_count);
        if (fits) jobs.emplace_back(header.name).reserve(header.entries, header.bytes);
      },
      [&](const task& each) {
        if (fits) jobs.back().add(each.index, each.address);
      });
  if (!fits) return fits.error();
  if (fault) {
    return detail::invalid("not a ClusterDef: at offset ", fault->offset, ", ", fault->message);
  }
  for (job& each : jobs) detail::job_access::put_in_order(each);
  return cluster_spec::make(std::move(jobs));
}

}  // namespace roster
