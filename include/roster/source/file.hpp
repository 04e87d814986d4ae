#pragma once

#include <string>
#include <utility>

#include <roster/context.hpp>
#include <roster/detail/exception_mode.hpp>
#include <roster/format/read_options.hpp>
#include <roster/resolution.hpp>
#include <roster/source/detail/file_reader.hpp>
#include <roster/source/detail/format_check.hpp>
#include <roster/source/detail/read_and_warn.hpp>

namespace roster {

/// The policy for a file in a given format, as in `file<format::hosts>{"hosts.txt"}`.
template <class Format>
class file {
  static_assert(detail::require_format<Format>());

 public:
  /// Reads `path`; `-` is standard input.
  explicit file(std::string path, read_options options = {}, Format format = {})
      : reader_{std::move(path)}, options_{std::move(options)}, format_{std::move(format)} {}

  /// The cluster in the file now; `errc::absent` if there is no such file. A pipe can be read only
  /// once, so what it gave is remembered.
  ROSTER_DETAIL_PER_MODE result<resolution> resolve(const context& ctx) const {
    auto bytes = reader_.read(ctx);
    if (!bytes) return bytes.error();
    auto found = detail::read_and_warn(format_, *bytes, options_, reader_.name(), ctx);
    if (found) found->set_origin(reader_.name());
    return found;
  }

 private:
  detail::file_reader reader_;
  read_options options_;
  Format format_;
};

}  // namespace roster
