#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/world_size/detail/request_id.hpp>
#include <roster/world_size/detail/vm_metadata.hpp>

namespace roster::detail {

/// How a finished operation ended.
inline result<void> operation_outcome(const json_object& operation) {
  const int status = json_count(operation, "httpErrorStatusCode").value_or(0);
  if (!operation.contains("error") && status < 400) return {};
  std::string said;
  errc code = status < 400 ? errc::bad_reply : code_of_status(status);
  for (const auto& each : json_list(json_child(operation, "error"), "errors")) {
    const std::string_view name = json_text(json_child(each), "code");
    said += cat(": ", name, " (", json_text(json_child(each), "message"), ")");
    if (name == "CONDITION_NOT_MET") code = errc::conflict;
    if (name == "RESOURCE_NOT_READY") code = errc::not_ready;
    if (name == "SERVICE_ACCOUNT_ACCESS_DENIED") code = errc::permission_denied;
    if (contains(name, "RATE_") && ends_with(name, "_EXCEEDED")) code = errc::rate_limited;
  }
  std::replace_if(said.begin(), said.end(), is_control, ' ');
  return fail(code, "the operation failed", said);
}

/// Carries out a plan. For each VM it writes and then waits. After a conflict it reads the VM again
/// and starts over. An object is used once.
class metadata_writer {
 public:
  using progress_handler = std::function<void(std::size_t done, std::size_t total)>;

  metadata_writer(api_client& api, const world_size_plan& plan, const net::retry_policy& retry,
                  progress_handler on_progress, const context& ctx)
      : api_{api},
        plan_{plan},
        retry_{retry},
        on_progress_{std::move(on_progress)},
        reports_(plan.vms.size()),
        calls_{api.new_batch(ctx)} {}

  std::vector<vm_report> run() {
    for (std::size_t i = 0; i < plan_.vms.size(); ++i) {
      const vm_plan& vm = plan_.vms[i];
      if (vm.refusal) {
        reports_[i] = {vm_outcome::failed, vm.refusal};
      } else if (!vm.changes.empty()) {
        tasks_.push_back({&vm, &reports_[i], {plan_.project, vm.zone, vm.name}});
      }
    }
    start_more();
    if (const auto ran = calls_.run(); !ran) abandon(ran.error());
    return std::move(reports_);
  }

 private:
  static constexpr int most_setbacks = 10;
  // Compute limits the operations under way too, not only the rate of requests.
  static constexpr std::size_t operations_per_connection = 4;

  struct task {
    const vm_plan* vm;
    vm_report* report;
    resource_ref ref;
    int rounds = 0;
    int setbacks = 0;
    int polls = 0;
    bool in_doubt = false;  // A write may have been made, and no read has shown otherwise.
    bool ended = false;
    std::string last_failure{};
  };
  using step = void (metadata_writer::*)(task&, result<json_object>);

  void start_more() {
    const std::size_t window =
        operations_per_connection * std::max<std::size_t>(retry_.concurrency, 1);
    while (started_ < tasks_.size() && started_ - ended_ < window) {
      task& next = tasks_[started_++];
      write(next, next.vm->metadata);
    }
    if (on_progress_ && !tasks_.empty()) on_progress_(ended_, tasks_.size());
  }

  void end(task& job, const result<void>& outcome) {
    job.report->outcome = outcome ? vm_outcome::updated : vm_outcome::failed;
    if (!outcome) {
      error failure = job.in_doubt ? outcome.error().within("not confirmed") : outcome.error();
      if (failure.code() == errc::timeout && !job.last_failure.empty()) {
        failure =
            hinted(fail(errc::timeout, failure.message(), "; before that, ", job.last_failure),
                   failure.hint());
      }
      job.report->failure = std::move(failure);
    }
    job.ended = true;
    ++ended_;
  }

  void abandon(const error& cause) {
    for (task& job : tasks_) {
      if (job.ended) continue;
      end(job, job.in_doubt ? cause : cause.within("not written"));
    }
  }

  void send(task& job, api_request wanted, step next, clock::duration delay = {}) {
    net::call call = api_.call(calls_, std::move(wanted),
                               [this, &job, next](result<json_object> reply) -> result<void> {
                                 (this->*next)(job, std::move(reply));
                                 if (job.ended) start_more();
                                 return {};
                               });
    call.delay = delay;
    calls_.add(std::move(call));
  }

  clock::duration pause(int count) const {
    return count == 0 ? clock::duration{}
                      : backoff(count, retry_.first_delay, retry_.longest_delay);
  }

  api_access access(const char* permission) const {
    return {plan_.project, permission, "roles/compute.instanceAdmin.v1"};
  }

  // The batch repeats a request as it is, so one id covers one body.
  void write(task& job, const metadata_snapshot& current) {
    const auto wanted = merged(current, job.vm->changes);
    if (!wanted) return end(job, wanted.error());
    json_object body;
    body["fingerprint"] = wanted->fingerprint;
    auto& items = body["items"].emplace_array();
    for (const auto& [key, value] : wanted->items) {
      items.emplace_back(json_object{{"key", key}, {"value", value}});
    }
    ++job.rounds;
    job.in_doubt = true;
    job.polls = 0;
    send(job,
         {cat("writing the metadata of ", job.ref.name),
          access("compute.instances.setMetadata"),
          "POST",
          job.ref.path("instances") + "/setMetadata",
          {{"requestId", new_request_id()}},
          boost::json::serialize(body)},
         &metadata_writer::on_write);
  }

  void on_write(task& job, result<json_object> reply) {
    if (reply) return on_operation(job, std::move(reply));
    const errc code = reply.error().code();
    job.in_doubt = code == errc::unavailable || code == errc::unreachable ||
                   code == errc::timeout || code == errc::bad_reply || code == errc::limit_exceeded;
    retry_or_end(job, reply.error());
  }

  void on_operation(task& job, result<json_object> reply) {
    job.in_doubt = !reply || json_text(*reply, "status") != "DONE";
    if (!reply) return end(job, reply.error());
    if (!job.in_doubt) {
      const auto outcome = operation_outcome(*reply);
      return outcome ? end(job, outcome) : retry_or_end(job, outcome.error());
    }
    const std::string_view name = json_text(*reply, "name");
    if (name.empty() || !made_of(name, "-_")) {
      return end(job, fail(errc::bad_reply, "the reply names no operation"));
    }
    const resource_ref operation{plan_.project, job.ref.location, std::string{name}};
    send(job,
         {cat("waiting for the write to ", job.ref.name), access("compute.zoneOperations.get"),
          "POST", operation.path("operations") + "/wait"},
         &metadata_writer::on_operation, pause(job.polls++));
  }

  void retry_or_end(task& job, const error& failure) {
    const errc code = failure.code();
    if (code != errc::conflict && code != errc::not_ready && code != errc::rate_limited &&
        code != errc::unavailable) {
      return end(job, failure);
    }
    job.last_failure = failure.message();
    // A quota refills only as the minute turns, so the deadline alone limits those tries.
    if (code != errc::rate_limited && ++job.setbacks == most_setbacks) {
      return end(job, failure.within(cat(most_setbacks, " tries")));
    }
    send(job,
         {cat("reading the VM ", job.ref.name, " again"),
          access("compute.instances.get"),
          "GET",
          job.ref.path("instances"),
          {{"fields", vm_metadata_fields}}},
         &metadata_writer::on_read, pause(job.rounds - 1));
  }

  // A rank that was right when it was planned must still be right when the VM is called updated.
  static std::vector<metadata_change> keys_at_stake(const vm_plan& vm) {
    std::vector<metadata_change> keys = vm.changes;
    if (!vm.rank) return keys;
    for (const std::string_view key :
         {metadata_keys::rank, metadata_keys::world_size, metadata_keys::coordinator}) {
      const auto is_key = [key](const metadata_change& each) { return each.key == key; };
      if (std::any_of(keys.begin(), keys.end(), is_key)) continue;
      keys.push_back({std::string{key}, vm.metadata.find(key), vm.metadata.find(key)});
    }
    return keys;
  }

  void on_read(task& job, result<json_object> reply) {
    const auto now = reply ? read_vm_metadata(job.ref, *reply) : reply.error();
    if (!now) return end(job, now.error());
    job.in_doubt = false;
    if (now->id != job.vm->id) return end(job, fail(errc::conflict, "it was recreated meanwhile"));
    bool right = true;
    for (const metadata_change& change : keys_at_stake(*job.vm)) {
      const auto value = now->metadata.find(change.key);
      if (value == change.after) continue;
      right = false;
      // The backup does not hold this value, so overwriting it could not be undone.
      if (value != change.before) {
        return end(job, fail(errc::conflict, "someone else changed ", change.key, " meanwhile")
                            .with_hint("another run will save their value and replace it"));
      }
    }
    return right ? end(job, {}) : write(job, now->metadata);
  }

  api_client& api_;
  const world_size_plan& plan_;
  net::retry_policy retry_;
  progress_handler on_progress_;
  std::vector<vm_report> reports_;
  std::vector<task> tasks_;
  std::size_t started_ = 0;
  std::size_t ended_ = 0;
  http_batch calls_;
};

}  // namespace roster::detail
