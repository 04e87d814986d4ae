#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <roster/context.hpp>

namespace roster {

/// What a job under `run_job` is doing.
enum class job_state {
  meeting,   ///< No workers run, and the hosts gather for a round.
  running,   ///< A round runs.
  stopping,  ///< A round has ended, and some workers have yet to.
  ending,    ///< No round will follow.
};

/// A host's part in a job.
enum class host_role {
  member,     ///< It has workers, or will have in the next round.
  spare,      ///< It waits to take a member's place.
  missing,    ///< It is listed or was in the last round, but is not in touch with the leader.
  set_aside,  ///< It has failed its check or was blamed, and has no ranks.
};

/// One host of a job.
struct host_status {
  std::string name{};                   ///< As the source gives it, or else the address.
  std::string address{};                ///< As the source gives it, without a port.
  host_role role = host_role::missing;  ///< Its part.
  std::vector<std::int32_t> ranks{};    ///< In the last round that has started.
  bool leader = false;                  ///< Whether its agent leads.
  bool self = false;                    ///< Whether it is the host that was asked.
  bool finished = false;                ///< Whether its workers have succeeded.
  std::string reason{};       ///< Why it is missing or set aside, or what it is busy with.
  std::string notice{};       ///< The cause of an end that its cloud has announced.
  clock::duration ends_in{};  ///< The time until that end.
  std::vector<std::string> other_jobs{};  ///< Those of its tasks that have no rank, such as `ps`.
};

/// A worker that has failed.
struct failed_worker_status {
  std::optional<std::int32_t> rank{};            ///< None if it had none, or never started.
  std::string host{};                            ///< The name of its host.
  int status = 0;                                ///< Its exit status, or 128 plus its signal.
  std::uint64_t round = 0;                       ///< The round that it has ended.
  std::chrono::system_clock::time_point time{};  ///< By its host's clock.
  std::string description{};                     ///< Such as `rank 2 on fir exited with status 3`.
  std::string last_line{};                       ///< Of its output.
};

/// How a job stands. If no host is the `leader`, none has answered, and this is only what the asked
/// host knows: its own state, and the members of its last round.
struct job_status {
  job_state state = job_state::meeting;  ///< What it is doing.
  std::string run_id{};                  ///< Empty if it has none.
  std::uint64_t round = 0;               ///< The last that has started; 0 before the first.
  clock::duration running_for{};         ///< Since that start, while the round runs.
  std::uint32_t restarts = 0;            ///< Those that count against `max_restarts`.
  std::uint32_t max_restarts = 0;        ///< As in `run_options`.
  std::int32_t world_size = 0;           ///< The ranks of that round.
  std::string coordinator{};             ///< `HOST:PORT` in that round.
  std::vector<host_status> hosts{};      ///< That round's in order of rank, and then the others.
  std::optional<failed_worker_status> last_failure{};  ///< If a worker has ever failed.
  std::string last_end{};  ///< Why the last round that the asked host has seen end did so.
  std::string waiting{};   ///< What holds the next round up.
  /// What had to be killed, or has failed, as the last workers were stopped; of up to five hosts.
  std::vector<std::string> stop_troubles{};
};

/// Ranks that are in the same place.
struct stack_group {
  std::vector<std::int32_t> ranks{};  ///< In rising order.
  std::string place{};  ///< Such as `in load_batch, train.py:7`, or a process's state.
  std::vector<std::string> callers{};  ///< The program's own further lines, the innermost first.
};

/// Where the ranks of a running round are.
struct job_stacks {
  clock::duration silent_for{};            ///< Since any rank has last made progress.
  std::vector<std::int32_t> stands_out{};  ///< The ranks that seem to hold the others up.
  std::string host{};                      ///< Theirs, if they are all on one.
  std::vector<stack_group> groups{};       ///< The smallest first.
  std::vector<std::string> problems{};     ///< Why stacks are lacking.
  std::string report{};                    ///< All that in a few lines, for people.
};

}  // namespace roster
