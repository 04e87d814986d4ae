#include <roster/format/any.hpp>
#include <roster/source/command.hpp>

#include "source_flags.hpp"
#include "source_kind.hpp"

namespace cli {
namespace {

class command_source final : public source_kind {
 public:
  source_traits traits() const override {
    source_traits own{"command", "command:SHELL-LINE",
                      "what a command prints, in any format that file: reads"};
    own.remote = true;
    own.shared_flags = {"--column", "--read-as"};
    own.lags = true;
    return own;
  }

  roster::any_policy make(const source_string& source, const source_flags& flags) const override {
    if (source.argument.empty()) refuse_source(source, "give a line, as in command:./discover.sh");
    return roster::command<roster::format::any>{{"/bin/sh", "-c", source.argument},
                                                flags.read_options_for(source)};
  }
};

const registered_source<command_source> command_is_registered;

}  // namespace
}  // namespace cli
