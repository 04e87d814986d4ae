#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/cluster_spec.hpp>
#include <roster/format/detail/text_parser.hpp>

namespace roster {
namespace detail {

inline void append_text_literal(std::string& out, std::string_view value) {
  constexpr std::string_view specials = "\n\r\t\"'\\";
  constexpr std::string_view letters = "nrt\"'\\";
  out += '"';
  for (const char c : value) {
    const auto byte = static_cast<unsigned char>(c);
    if (const auto at = specials.find(c); at != std::string_view::npos) {
      out += '\\';
      out += letters[at];
    } else if (byte < 0x20 || byte >= 0x7f) {
      out += '\\';
      for (const int shift : {6, 3, 0}) out += static_cast<char>('0' + (byte >> shift & 7));
    } else {
      out += c;
    }
  }
  out += "\"\n";
}

}  // namespace detail

/// A ClusterDef in protobuf's text format, as libprotobuf prints it.
inline std::string encode_cluster_def_text(const cluster_spec& spec) {
  std::string out;
  for (const job& tasks : spec) {
    out += "job {\n";
    if (!tasks.name().empty()) detail::append_text_literal(out += "  name: ", tasks.name());
    for (const task each : tasks) {
      out += detail::cat("  tasks {\n    key: ", each.index, "\n    value: ");
      detail::append_text_literal(out, each.address);
      out += "  }\n";
    }
    out += "}\n";
  }
  return out;
}

/// Reads a ClusterDef in protobuf's text format.
inline result<cluster_spec> decode_cluster_def_text(std::string_view text) {
  const auto listed = detail::text_parser::parse(text);
  if (!listed) return listed.error();
  std::vector<job> jobs;
  for (const detail::listed_job& source : *listed) {
    job& tasks = jobs.emplace_back(source.name);
    for (const auto& each : source.tasks) tasks.add(each.index, each.address);
    detail::job_access::put_in_order(tasks);
  }
  return cluster_spec::make(std::move(jobs));
}

namespace format {

/// A ClusterDef in protobuf's text format, as a format for `env` and `file`.
struct text {
  /// Parses the text, checks the addresses, and refuses a repeated key, which would drop a task.
  result<resolution> read(std::string_view bytes, const read_options& options = {}) const {
    const auto listed = detail::text_parser::parse(bytes);
    if (!listed) return listed.error();
    if (auto own = detail::refuse_job_option(options); !own) return own.error();
    return detail::admit_lines(*listed, options);
  }
};

}  // namespace format
}  // namespace roster
