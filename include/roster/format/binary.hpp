#pragma once

#include <string_view>

#include <roster/format/cluster_def.hpp>
#include <roster/format/detail/listed_job.hpp>

namespace roster::format {

/// ClusterDef bytes, as a format for `file`.
struct binary {
  /// Decodes the bytes and checks the addresses.
  result<resolution> read(std::string_view bytes, const read_options& options = {}) const {
    const auto spec = decode_cluster_def(bytes);
    if (!spec) return spec.error();
    if (spec->empty()) return detail::invalid("it lists no jobs");
    if (auto own = detail::refuse_job_option(options); !own) return own.error();
    return detail::check_addresses(*spec, options.ports);
  }
};

}  // namespace roster::format
