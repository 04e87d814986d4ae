#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <roster/run/detail/health/health_survey.hpp>
#include <roster/run/detail/health/py_spy.hpp>

#include "support/test.hpp"

namespace {

using namespace roster::detail;

const std::string site = "/opt/lib/python3.12/site-packages/";

python_stack stack_for(char where) {
  const python_frame main{"<module>", "/job/train.py", where == 'B' ? "30" : "21"};
  if (where == 'r' || where == 'b') {
    return {{where == 'r' ? "all_reduce" : "barrier", site + "torch/distributed/c10d.py", "9"},
            {"wrapper", site + "torch/distributed/logger.py", "81"},
            main};
  }
  return {{where == 'i' ? "log_loss" : "load_batch", "/job/train.py", where == 'i' ? "3" : "7"},
          main};
}

/// A letter for each rank: in all_[r]educe or a [b]arrier, [l]oading, the same called from another
/// line [B], at `.[i]tem()`, [s]topped, [f]inished, or with only a state [?].
rank_groups job_of(const std::string& letters, std::size_t ranks_per_host = 1) {
  rank_groups all;
  for (std::size_t rank = 0; rank < letters.size(); ++rank) {
    const char letter = letters[rank];
    rank_group group{rank_condition::elsewhere, "running"};
    if (letter == 's') group = {rank_condition::halted, "stopped"};
    if (letter == 'f') group = {rank_condition::finished, "finished"};
    group.ranks = {static_cast<std::int32_t>(rank)};
    group.host = cat("h", rank / ranks_per_host);
    if (letter != 'f' && letter != '?') add_stack(group, stack_for(letter));
    all.push_back(group);
  }
  return merge_groups(all);
}

std::string verdict_on(const std::string& letters, std::size_t ranks_per_host = 1) {
  return describe(find_outliers(job_of(letters, ranks_per_host), true));
}

std::string report_on(const std::string& letters) {
  const worker_failure hang = hang_of(std::chrono::seconds{300}, job_of(letters), true);
  return with_last_lines(describe(hang), hang);
}

BOOST_AUTO_TEST_SUITE(rank_groups)

BOOST_AUTO_TEST_CASE(the_odd_rank_comes_first) {
  BOOST_TEST(report_on("rrlr") ==
             "no progress for 300 s; rank 2 on h2 stands out:\n"
             "  rank 2      in load_batch, train.py:7\n"
             "  ranks 0-1,3 in all_reduce, from train.py:21");
}

BOOST_AUTO_TEST_CASE(a_rank_stands_out_by_its_state_its_absence_or_its_stack) {
  for (const char* job : {"rsrr", "lsbr", "rl", "rlbr", "rbrr", "ilii", "rfrr", "flff", "lBll"})
    BOOST_TEST(verdict_on(job) == "rank 1 on h1 stands out", job);
  BOOST_TEST(verdict_on("rrlirr", 2) == "ranks 2-3 on h1 stand out");
  BOOST_TEST(verdict_on("rlrlr") == "ranks 1,3 stand out");
}

BOOST_AUTO_TEST_CASE(nobody_is_named_in_doubt) {
  for (const char* job :
       {"", "l", "rrrr", "li", "rrbb", "lrll", "frff", "lirrr", "r?rr", "rl?r", "sssr"})
    BOOST_TEST(verdict_on(job) == "no rank stands out", job);
  BOOST_TEST(find_outliers(job_of("rlrr"), false).ranks.empty());
}

BOOST_AUTO_TEST_CASE(equal_places_are_told_apart_by_their_callers) {
  BOOST_TEST(
      contains(report_on("lBll"), "rank 1      in load_batch, train.py:7, from train.py:30\n"));
}

BOOST_AUTO_TEST_CASE(the_report_stays_short_at_a_thousand_hosts) {
  roster::detail::rank_groups all;
  for (std::int32_t rank = 0; rank < 8000; ++rank) {
    all.push_back({rank_condition::elsewhere,
                   cat("in place ", rank % 3 == 0 ? rank % 500 : -1),
                   {},
                   true,
                   {rank},
                   cat("h", rank / 8)});
  }
  const worker_failure hang = hang_of(std::chrono::seconds{300}, merge_groups(all), true);
  BOOST_TEST(std::count(hang.last_lines.begin(), hang.last_lines.end(), '\n') == 7);
  BOOST_TEST(contains(hang.last_lines, "in 494 other places\n"));
  BOOST_TEST(ends_with(hang.last_lines, " in place -1"));
  BOOST_TEST(protocol::pack(hang).bytes.size() < 1000U);
}

BOOST_AUTO_TEST_CASE(a_dump_gives_the_thread_that_had_the_signal) {
  const std::string dump =
      "50%|###\rFatal Python error: Aborted\n\nThread 0x01 (most recent call first):\n"
      "  File \"/a.py\", line 1 in other\n\nCurrent thread 0x02 [python] (most recent call "
      "first):\n"
      "  Garbage-collecting\n  File \"/my job/t.py\", line 7 in load\n"
      "  File \"/my job/t.py\", line 9 in <module>\n\nExtension modules: torch._C (total: 1)\n";
  const rank_group group = group_of(parse_fault_dump(dump));
  BOOST_TEST(group.place == "in load, t.py:7");
  BOOST_TEST(group.callers == std::vector<std::string>{"t.py:9"});
  for (std::size_t size = 0; size < dump.size(); ++size)
    BOOST_TEST(parse_fault_dump(dump.substr(0, size)).size() <= 2U);
}

BOOST_AUTO_TEST_CASE(py_spy_gives_the_main_thread) {
  const auto stack = parse_py_spy(
      R"([{"pid":5,"os_thread_id":5,"frames":[{"name":"f","filename":"t.py","line":4}]},
          {"pid":5,"os_thread_id":6,"frames":[{"name":"g","filename":"t.py","line":8}]}])");
  BOOST_TEST(group_of(stack).place == "in f, t.py:4");
  for (const char* junk : {"", "[]", "[1]", "{}", "Error"}) BOOST_TEST(parse_py_spy(junk).empty());
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
