// Plays each file in traces/, and compares what happens with what the file says.

#include <cstddef>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <utility>
#include <vector>

#include "simulation/script.hpp"
#include "support/test.hpp"

namespace {

struct trace_step {
  std::string comments;
  std::string command;
  std::string expected;
};

std::vector<trace_step> read_trace(const std::filesystem::path& file) {
  std::vector<trace_step> steps;
  std::string comments;
  std::ifstream in{file};
  for (std::string line; std::getline(in, line);) {
    if (line.empty() || line[0] == '#') {
      comments += line + "\n";
    } else if (line[0] == '>') {
      steps.push_back({std::exchange(comments, {}), line.substr(2), ""});
    } else {
      steps.at(steps.size() - 1).expected += line + "\n";
    }
  }
  return steps;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(traces)

BOOST_AUTO_TEST_CASE(each_trace_plays_as_it_is_written) {
  const bool rewrites = std::getenv("ROSTER_REWRITE_TRACES") != nullptr;
  const auto folder = std::filesystem::path{__FILE__}.replace_filename("traces");
  std::size_t played = 0;
  for (const auto& file : std::filesystem::directory_iterator{folder}) {
    if (file.path().extension() != ".txt") continue;
    ++played;
    simulation::script script;
    std::string rewritten;
    for (const auto& [comments, command, expected] : read_trace(file.path())) {
      const std::string happened = script.play(command);
      rewritten.append(comments).append("> ").append(command).append("\n").append(happened);
      const bool is_broken = happened.find("BROKEN") != std::string::npos;
      BOOST_TEST((!is_broken && (rewrites || happened == expected)),
                 file.path() << ": `" << command << "` gives\n"
                             << happened << "and not\n"
                             << expected);
    }
    if (rewrites) std::ofstream{file.path()} << rewritten;
  }
  BOOST_TEST(played >= 12U);
}

BOOST_AUTO_TEST_SUITE_END()
