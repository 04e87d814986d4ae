#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include <roster/detail/duration_text.hpp>
#include <roster/os/detail/utc_time.hpp>
#include <roster/run/detail/output/last_lines.hpp>

#include "output/status_output.hpp"
#include "text.hpp"

// `roster status` for programs.
namespace cli {
namespace {

using roster::detail::harmless_line;
using roster::detail::whole_milliseconds;

boost::json::array json_of(const std::vector<std::string>& texts) {
  boost::json::array shown;
  for (const std::string& each : texts) shown.emplace_back(harmless_line(each));
  return shown;
}

boost::json::value text_or_null(const std::string& text) {
  return text.empty() ? boost::json::value{} : boost::json::value(harmless_line(text));
}

boost::json::object json_of(const roster::host_status& host) {
  boost::json::object shown{{"name", harmless_line(host.name)},
                            {"address", harmless_line(host.address)},
                            {"role", name_of(host.role)},
                            {"leader", host.leader},
                            {"ranks", boost::json::array(host.ranks.begin(), host.ranks.end())},
                            {"other_jobs", json_of(host.other_jobs)},
                            {"self", host.self},
                            {"finished", host.finished},
                            {"reason", text_or_null(host.reason)},
                            {"notice", nullptr}};
  if (!host.notice.empty()) {
    shown["notice"] = boost::json::object{{"cause", harmless_line(host.notice)},
                                          {"ends_in_ms", whole_milliseconds(host.ends_in)}};
  }
  return shown;
}

boost::json::object json_of(const roster::failed_worker_status& failure) {
  boost::json::object shown{{"rank", nullptr},
                            {"host", harmless_line(failure.host)},
                            {"status", failure.status},
                            {"round", failure.round},
                            {"time", roster::detail::utc_milliseconds(failure.time)},
                            {"reason", harmless_line(failure.description)},
                            {"last_line", harmless_line(failure.last_line)}};
  if (failure.rank) shown["rank"] = *failure.rank;
  return shown;
}

boost::json::object json_of(const roster::job_stacks& stacks) {
  boost::json::array groups;
  for (const roster::stack_group& each : stacks.groups) {
    groups.emplace_back(
        boost::json::object{{"ranks", boost::json::array(each.ranks.begin(), each.ranks.end())},
                            {"place", harmless_line(each.place)},
                            {"callers", json_of(each.callers)}});
  }
  return {{"silent_ms", whole_milliseconds(stacks.silent_for)},
          {"stands_out", boost::json::array(stacks.stands_out.begin(), stacks.stands_out.end())},
          {"host", text_or_null(stacks.host)},
          {"groups", std::move(groups)},
          {"problems", json_of(stacks.problems)}};
}

// Every sample has the run id, so that the files of several jobs can lie side by side.
class metric_writer {
 public:
  using label_list = std::initializer_list<std::pair<const char*, std::string>>;

  explicit metric_writer(const std::string& run_id) : run_id_{escaped(run_id)} {}

  void begin(const char* name, const char* help) {
    name_ = cat("roster_", name);
    text_ += cat("# HELP ", name_, " ", help, "\n# TYPE ", name_, " gauge\n");
  }

  void sample(label_list labels, std::int64_t value) {
    text_ += cat(name_, "{run_id=\"", run_id_, "\"");
    for (const auto& [key, text] : labels) text_ += cat(",", key, "=\"", escaped(text), "\"");
    text_ += cat("} ", value, "\n");
  }

  void gauge(const char* name, const char* help, std::int64_t value) {
    begin(name, help);
    sample({}, value);
  }

  const std::string& text() const { return text_; }

 private:
  static std::string escaped(const std::string& text) {
    std::string safe;
    for (const char c : harmless_line(text)) {
      if (c == '\\' || c == '"') safe += '\\';
      safe += c;
    }
    return safe;
  }

  std::string run_id_;
  std::string name_;
  std::string text_;
};

std::int64_t in_seconds(roster::clock::duration length) {
  return whole_milliseconds(length) / 1000;
}

void add_host_metrics(const roster::job_status& job, metric_writer& metrics) {
  metrics.begin("hosts", "The hosts in each role.");
  for (const roster::host_role role : all_roles) {
    metrics.sample({{"role", name_of(role)}}, count_in_role(job, role));
  }
  metrics.begin("host_ranks", "The ranks that a host has had in the last round.");
  for (const roster::host_status& each : job.hosts) {
    metrics.sample({{"host", each.name}, {"address", each.address}, {"role", name_of(each.role)}},
                   static_cast<std::int64_t>(each.ranks.size()));
  }
  metrics.begin("host_ends_in_seconds", "The time until an end that a host's cloud has announced.");
  for (const roster::host_status& each : job.hosts) {
    if (each.notice.empty()) continue;
    metrics.sample({{"host", each.name}, {"address", each.address}, {"cause", each.notice}},
                   in_seconds(each.ends_in));
  }
}

}  // namespace

std::string status_json(const roster::job_status& job, const maybe_stacks& stacks) {
  const roster::host_status* leader = leader_of(job);
  boost::json::array hosts;
  for (const roster::host_status& each : job.hosts) hosts.emplace_back(json_of(each));
  boost::json::object shown{{"version", 1},
                            {"state", name_of(job.state)},
                            {"round", job.round},
                            {"restarts", job.restarts},
                            {"max_restarts", job.max_restarts},
                            {"world_size", job.world_size},
                            {"coordinator", text_or_null(job.coordinator)},
                            {"hosts", std::move(hosts)},
                            {"last_failure", nullptr},
                            {"run_id", text_or_null(job.run_id)},
                            {"leader", text_or_null(leader != nullptr ? leader->name : "")},
                            {"running_ms", whole_milliseconds(job.running_for)},
                            {"last_end", text_or_null(job.last_end)},
                            {"stop_troubles", json_of(job.stop_troubles)},
                            {"waiting", text_or_null(job.waiting)}};
  if (job.last_failure) shown["last_failure"] = json_of(*job.last_failure);
  if (stacks) shown["stacks"] = json_of(*stacks);
  return boost::json::serialize(shown) + "\n";
}

std::string status_prometheus(const roster::job_status& job, const maybe_stacks& /*stacks*/) {
  using roster::job_state;
  metric_writer metrics{job.run_id};
  metrics.begin("state", "1 for the state that the job is in.");
  for (const job_state each :
       {job_state::meeting, job_state::running, job_state::stopping, job_state::ending}) {
    metrics.sample({{"state", name_of(each)}}, each == job.state ? 1 : 0);
  }
  const bool has_leader = leader_of(job) != nullptr;
  metrics.gauge("has_leader", "1 if a leader has answered.", has_leader ? 1 : 0);
  metrics.gauge("round", "The last round that has started.", static_cast<std::int64_t>(job.round));
  metrics.gauge("round_running_seconds", "For how long that round has been running.",
                in_seconds(job.running_for));
  metrics.gauge("world_size", "The ranks of that round.", job.world_size);
  metrics.gauge("restarts", "The restarts that have been used.", job.restarts);
  metrics.gauge("max_restarts", "The restarts that are allowed.", job.max_restarts);
  if (job.last_failure) {
    metrics.gauge("last_failure_timestamp_seconds", "When a worker has last failed.",
                  std::chrono::system_clock::to_time_t(job.last_failure->time));
  }
  // Only a leader knows who is there now.
  if (has_leader) add_host_metrics(job, metrics);
  return metrics.text();
}

}  // namespace cli
