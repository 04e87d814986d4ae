#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <future>
#include <memory>
#include <string>
#include <thread>
#include <type_traits>
#include <utility>
#include <vector>

#include <boost/test/tools/assertion_result.hpp>

#include <roster/testing/trial.hpp>

namespace roster::detail {

using ruling = boost::test_tools::predicate_result;

template <class State>
inline constexpr bool applies = !std::is_same_v<State, testing::not_applicable>;

template <class... Parts>
ruling breach(const Parts&... parts) {
  ruling failed{false};
  failed.message() << cat(parts...);
  return failed;
}

/// Asks a policy on a thread of its own, so that one that hangs fails the test and ends it.
class examination {
 public:
  examination(testing::trial subject, clock::duration patience)
      : policy_{std::make_shared<any_policy>(std::move(subject.policy))},
        ctx_{std::move(subject.ctx)},
        patience_{patience} {}

  const context& ctx() const { return ctx_; }

  /// `judge(result<resolution>)` of the answer.
  template <class Judge>
  ruling resolve(const context& ctx, Judge judge) const {
    return ask(
        "resolve()", [policy = policy_, ctx] { return policy->resolve(ctx); }, judge);
  }

  /// `judge(result<headcount>)` of the answer.
  template <class Judge>
  ruling count(const context& ctx, Judge judge) const {
    return ask(
        "count()", [policy = policy_, ctx] { return policy->count(ctx); }, judge);
  }

 private:
  template <class Call, class Judge>
  ruling ask(const char* name, Call call, Judge judge) const {
    std::packaged_task<decltype(call())()> task{std::move(call)};
    auto answer = task.get_future();
    std::thread asker{std::move(task)};
    if (answer.wait_until(from_now(patience_)) != std::future_status::ready) {
      asker.detach();
      return breach(name, " did not return in time");
    }
    asker.join();
    const std::string fault = judge(answer.get());
    return fault.empty() ? ruling{true} : breach(name, " ", fault);
  }

  std::shared_ptr<any_policy> policy_;
  context ctx_;
  clock::duration patience_;
};

// Each fault_ function says what is wrong with an answer, or gives an empty text.

inline std::string fault_of_failing(const error& failure) {
  return cat("failed with ", to_string(failure.code()), ": ", failure.message());
}

template <class Answer>
std::string fault_unless_fails_with(errc wanted, const result<Answer>& answer) {
  const std::string instead = cat(", but should fail with ", to_string(wanted));
  if (answer) return "succeeded" + instead;
  if (answer.error().code() != wanted) return fault_of_failing(answer.error()) + instead;
  return answer.error().message().empty() ? "failed without a message" : "";
}

inline std::string fault_in_list(const result<resolution>& found,
                                 const std::vector<std::string>& expected) {
  if (!found) return fault_of_failing(found.error());
  std::vector<std::string> listed;
  short_list shown;
  for (const job* tasks : jobs_by_rank(found->spec())) {
    for (const task each : *tasks) shown.add(listed.emplace_back(each.address));
  }
  if (listed != expected) return cat("gave other addresses, or another order: ", shown.str());
  for (const task_id& id : found->self_candidates()) {
    if (!check_membership(found->spec(), id))
      return cat("says that this process is ", to_string(id), ", which it does not list");
  }
  return found->origin().empty() ? "gave no origin" : "";
}

inline std::string fault_in_count(const result<headcount>& count, std::size_t expected) {
  if (!count) return fault_of_failing(count.error());
  std::size_t ready = 0;
  for (const job_count& each : count->jobs) ready += each.ready;
  return ready == expected ? "" : cat("gave ", ready, " members, not ", expected);
}

template <class Source>
ruling lists_all(testing::trial whole, Source& source, clock::duration patience) {
  const examination policy{std::move(whole), patience};
  const std::vector<std::string> expected = source.addresses();
  // Twice, since a wait or a watch asks the same policy again and again.
  for (int round = 0; round < 2; ++round) {
    auto listed = policy.resolve(policy.ctx(),
                                 [&](const auto& found) { return fault_in_list(found, expected); });
    if (!listed) return listed;
  }
  return policy.count(policy.ctx(),
                      [&](const auto& count) { return fault_in_count(count, expected.size()); });
}

/// A policy that has its answer at hand may give it after the deadline, but never a part of it.
template <class Source>
ruling is_whole_or_late(testing::trial whole, Source& source, clock::duration patience) {
  const examination policy{std::move(whole), patience};
  return policy.resolve(policy.ctx().with_timeout(clock::duration::zero()), [&](const auto& found) {
    return found ? fault_in_list(found, source.addresses())
                 : fault_unless_fails_with(errc::timeout, found);
  });
}

/// Both questions must fail with `wanted`, each under a context from `limited(context)`.
template <class Limit>
ruling fails_with(errc wanted, const examination& policy, Limit limited) {
  const auto judge = [wanted](const auto& answer) {
    return fault_unless_fails_with(wanted, answer);
  };
  auto resolved = policy.resolve(limited(policy.ctx()), judge);
  return resolved ? policy.count(limited(policy.ctx()), judge) : resolved;
}

inline ruling says_absent(testing::trial absent, clock::duration patience) {
  return fails_with(errc::absent, {std::move(absent), patience},
                    [](const context& ctx) { return ctx; });
}

inline std::string fault_of_broken(const error& failure) {
  if (failure.code() == errc::absent)
    return fault_of_failing(failure) + ", so first_of would pass over it";
  return failure.message().empty() ? "failed without a message" : "";
}

inline ruling says_broken(testing::trial broken, clock::duration patience) {
  const examination policy{std::move(broken), patience};
  auto resolved = policy.resolve(policy.ctx(), [](const result<resolution>& found) {
    if (found) return cat("gave ranks to ", found->spec().num_tasks(), " tasks, but should fail");
    return fault_of_broken(found.error());
  });
  if (!resolved) return resolved;
  // A count reads no addresses, so it need not notice the fault.
  return policy.count(policy.ctx(), [](const result<headcount>& count) {
    return count ? "" : fault_of_broken(count.error());
  });
}

/// Long enough for a policy to reach the step at which its source stalls.
inline constexpr std::chrono::milliseconds time_to_stall{100};

/// How late a policy may be. It is far more than any policy needs, so that a busy machine does not
/// make a test fail.
inline constexpr std::chrono::seconds time_to_notice{3};

inline examination examine_stalled(testing::trial stalled, clock::duration patience) {
  return {std::move(stalled), std::min<clock::duration>(patience, time_to_stall + time_to_notice)};
}

inline ruling times_out(testing::trial stalled, clock::duration patience) {
  return fails_with(errc::timeout, examine_stalled(std::move(stalled), patience),
                    [](const context& ctx) { return ctx.with_timeout(time_to_stall); });
}

inline ruling is_cancelled(testing::trial stalled, clock::duration patience) {
  std::vector<std::future<void>> cancellers;
  return fails_with(errc::cancelled, examine_stalled(std::move(stalled), patience),
                    [&](const context& ctx) {
                      const cancellation stop;
                      cancellers.push_back(std::async(std::launch::async, [stop] {
                        std::this_thread::sleep_for(time_to_stall);
                        stop.cancel();
                      }));
                      return ctx.with_cancellation(stop);
                    });
}

}  // namespace roster::detail
