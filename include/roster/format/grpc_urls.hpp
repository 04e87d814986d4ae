#pragma once

#include <string>
#include <string_view>
#include <utility>

#include <roster/detail/size_check.hpp>
#include <roster/format/detail/listed_job.hpp>
#include <roster/format/detail/plain_text.hpp>

namespace roster {

/// A line for each job, in rank order: its name, then its tasks as `grpc://` URLs.
inline std::string encode_grpc_urls(const cluster_spec& spec) {
  std::string out;
  for (const job* tasks : detail::jobs_by_rank(spec)) {
    out += tasks->name();
    for (const task each : *tasks) (out += " grpc://") += each.address;
    out += '\n';
  }
  return out;
}

namespace format {

/// `grpc://host:port` URLs between commas or spaces, as in `TF_DIST_GRPC_SERVER_URLS`.
struct grpc_urls {
  /// Reads the URLs, in the order written, as one job.
  result<resolution> read(std::string_view bytes, const read_options& options = {}) const {
    const auto text = detail::plain_text(bytes);
    if (!text) return text.error();
    std::string_view urls = *text;
    constexpr std::string_view separators = ", \t\r\n";
    job tasks{detail::job_or_worker(options)};
    for (auto url = detail::take_word(urls, separators); !url.empty();
         url = detail::take_word(urls, separators)) {
      if (!detail::starts_with(url, "grpc://")) {
        return detail::invalid("bad URL ", detail::quote(url)).with_hint("write grpc://HOST:PORT");
      }
      const auto where = parse_address(url);
      if (!where) return where.error();
      if (auto fits = detail::check_counts(1, tasks.size() + 1); !fits) return fits.error();
      tasks.add(to_string(*where));
    }
    if (tasks.empty()) return detail::invalid("it lists no URLs");
    auto found = detail::resolution_of(std::move(tasks));
    if (found) found->set_rpc_layer("grpc");
    return found;
  }
};

}  // namespace format
}  // namespace roster
