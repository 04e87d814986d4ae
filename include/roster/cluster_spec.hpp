#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/job.hpp>
#include <roster/result.hpp>

namespace roster {

/// Jobs and their tasks' addresses, as `tf.train.ClusterSpec` holds them. It is an immutable value;
/// addresses are kept as given, unchecked.
class cluster_spec {
 public:
  /// Visits each `job`, in bytewise order of name.
  using iterator = std::vector<job>::const_iterator;

  /// A cluster without jobs.
  cluster_spec() = default;

  /// Refuses a repeated job name or index, a negative index, and text that is not UTF-8.
  static result<cluster_spec> make(std::vector<job> jobs) {
    detail::compact_sort(
        jobs, [](const job& a, const job& b) { return std::string_view{a.name()} < b.name(); });
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      if (i > 0 && jobs[i].name() == jobs[i - 1].name()) {
        return detail::invalid("two jobs are named ", detail::quote(jobs[i].name()));
      }
      if (auto sound = detail::job_access::finish(jobs[i]); !sound) return sound.error();
    }
    cluster_spec spec;
    spec.jobs_ = std::move(jobs);
    return spec;
  }

  /// The same, from braces: `make({{"worker", {"oak:1", "fir:1"}}, {"ps", {{3, "elm:1"}}}})`.
  static result<cluster_spec> make(std::initializer_list<job> jobs) {
    return make(std::vector<job>{jobs});
  }

  /// Whether there are no jobs. A cluster with an empty job is not empty.
  bool empty() const noexcept { return jobs_.empty(); }
  /// The number of jobs.
  std::size_t size() const noexcept { return jobs_.size(); }
  /// The first job.
  iterator begin() const noexcept { return jobs_.begin(); }
  /// Past the last job.
  iterator end() const noexcept { return jobs_.end(); }

  /// The job of that name, or null.
  const job* find(std::string_view name) const {
    const auto found =
        std::partition_point(begin(), end(), [name](const job& j) { return j.name() < name; });
    return found != end() && found->name() == name ? &*found : nullptr;
  }

  /// The jobs' names, in order.
  std::vector<std::string> jobs() const {
    std::vector<std::string> names;
    names.reserve(size());
    for (const job& each : jobs_) names.push_back(each.name());
    return names;
  }

  /// The number of tasks in all jobs.
  std::size_t num_tasks() const noexcept {
    std::size_t total = 0;
    for (const job& each : jobs_) total += each.size();
    return total;
  }

  /// The number of tasks in one job.
  result<std::size_t> num_tasks(std::string_view name) const {
    const job* found = find(name);
    if (found == nullptr) return no_such_job(name);
    return found->size();
  }

  /// A job's indices, rising.
  result<std::vector<std::int32_t>> task_indices(std::string_view name) const {
    return collect<std::int32_t>(name, &task::index);
  }

  /// A job's addresses in order of index. Unlike TensorFlow's list it has no holes: for a sparse
  /// job, `task_indices` gives the index of each.
  result<std::vector<std::string>> job_tasks(std::string_view name) const {
    return collect<std::string>(name, &task::address);
  }

  /// The address of one task.
  result<std::string> task_address(std::string_view name, std::int32_t index) const {
    const job* found = find(name);
    if (found == nullptr) return no_such_job(name);
    if (const auto address = found->find(index)) return std::string{*address};
    return detail::fail(errc::not_found, "job ", detail::quote(name), " has no task ", index,
                        "; its tasks are: ", list_indices(*found));
  }

  /// Specs are equal when their jobs are.
  friend bool operator==(const cluster_spec& a, const cluster_spec& b) {
    return a.jobs_ == b.jobs_;
  }
  /// The opposite of `==`.
  friend bool operator!=(const cluster_spec& a, const cluster_spec& b) { return !(a == b); }

 private:
  template <class Value, class Field>
  result<std::vector<Value>> collect(std::string_view name, Field task::*field) const {
    const job* found = find(name);
    if (found == nullptr) return no_such_job(name);
    std::vector<Value> values;
    values.reserve(found->size());
    for (const task each : *found) values.emplace_back(each.*field);
    return values;
  }

  static std::string list_indices(const job& tasks) {
    if (tasks.dense() && tasks.size() > 1) return detail::cat("0 to ", tasks.size() - 1);
    detail::short_list indices;
    for (const task each : tasks) indices.add(each.index);
    return indices.str();
  }

  error no_such_job(std::string_view name) const {
    detail::short_list names;
    for (const job& each : jobs_) names.add(detail::quote(each.name()));
    return detail::fail(errc::not_found, "the cluster has no job ", detail::quote(name),
                        "; its jobs are: ", names.str());
  }

  std::vector<job> jobs_;
};

}  // namespace roster
