#include "source_string.hpp"

#include "fuzz/target.hpp"

namespace fuzz::source_string {

void run(std::string_view text) {
  const auto source = cli::parse_source(text);
  if (!accepted(source)) return;
  require(!source->kind.empty(), "a source has a kind");
  const std::string job = source->job.empty() ? "" : source->job + "=";
  const std::string argument = source->argument.empty() ? "" : ":" + source->argument;
  require(job + source->kind + argument == text, "the parts make up the whole");
}

const target self{"source_string", {"env", "ps=static:oak:1,fir:2", "k8s:app=train"}, run};

}  // namespace fuzz::source_string
