#include <roster/task_id.hpp>

#include "fuzz/target.hpp"

namespace fuzz::task_id {

void run(std::string_view text) {
  const auto id = roster::parse_task_id(text);
  if (!accepted(id)) return;
  require(!id->job.empty() && id->index >= 0, "a task has a job and an index");
  const auto again = roster::parse_task_id(to_string(*id));
  require(again && *again == *id, "what is written reads back");
}

const target self{"task_id", {"worker:0", "a:b:2147483647"}, run};

}  // namespace fuzz::task_id
