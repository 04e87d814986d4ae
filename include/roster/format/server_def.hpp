#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <roster/cluster_spec.hpp>
#include <roster/format/detail/wire_writer.hpp>
#include <roster/task_id.hpp>

namespace roster {

/// The bytes of a `tensorflow.ServerDef` for the task `self`, which must be in the cluster. A
/// `port` other than 0 makes the server listen there, not on the port of its address.
inline result<std::string> encode_server_def(const cluster_spec& spec, const task_id& self,
                                             std::string_view protocol = "grpc",
                                             std::uint16_t port = 0) {
  using detail::bytes_field_size;
  if (auto listed = spec.task_address(self.job, self.index); !listed) return listed.error();
  const std::size_t cluster_size = detail::jobs_size(spec);
  const auto index = static_cast<std::size_t>(self.index);

  // proto3 leaves out a field that has its default value.
  std::size_t size = bytes_field_size(cluster_size);
  if (!self.job.empty()) size += bytes_field_size(self.job.size());
  if (index != 0) size += 1 + detail::varint_size(index);
  if (!protocol.empty()) size += bytes_field_size(protocol.size());
  if (port != 0) size += 1 + detail::varint_size(port);

  std::string bytes(size, '\0');
  detail::wire_writer<char> out{bytes.data()};
  out.field(detail::bytes_tag(1), cluster_size);
  out.jobs(spec);
  if (!self.job.empty()) out.text(2, self.job);
  if (index != 0) out.field(detail::varint_tag(3), index);
  if (!protocol.empty()) out.text(5, protocol);
  if (port != 0) out.field(detail::varint_tag(6), port);
  return bytes;
}

}  // namespace roster
