#include <memory>
#include <string>
#include <vector>

#include <roster/format/shell.hpp>

#include "commands/commands.hpp"
#include "flag_types.hpp"
#include "output/console.hpp"
#include "reference/flag_sheet.hpp"

namespace cli {
namespace {

using command_entries = std::vector<command_entry>;

std::string joined(const std::vector<std::string>& words, const std::string& separator = " ") {
  std::string text;
  for (const std::string& word : words) text += (text.empty() ? "" : separator) + word;
  return text;
}

// `text` with a backslash before each of the `special` characters.
std::string escaped(const std::string& text, std::string_view special) {
  std::string out;
  for (const char c : text) {
    if (c == '\\' || special.find(c) != std::string_view::npos) out += '\\';
    out += c;
  }
  return out;
}

// A flag's help on one line. A table of its values is left to `--help`.
std::string short_help(const flag_entry& flag) {
  if (!flag.words.empty() && flag.help.find("  ") != std::string::npos)
    return "One of: " + joined(flag.words, ", ");
  return joined(split(flag.help, '\n'));
}

std::string bash_cases(const command_entry& command) {
  std::string cases;
  std::vector<std::string> names;
  for (const flag_entry& flag : command.flags) {
    names.insert(names.end(), flag.names.begin(), flag.names.end());
    if (flag.value.empty()) continue;
    cases += cat("    ", command.name, "/", joined(flag.names, cat("|", command.name, "/")), ") ",
                 flag.takes_path() ? "compopt -o default 2>/dev/null"
                                   : cat("offered='", joined(flag.words), "'"),
                 " ;;\n");
  }
  return cat(cases, "    ", command.name, "/*) offered='", joined(command.argument.words),
             "' flags='", joined(names), "' ;;\n");
}

std::string bash_script(const command_entries& commands) {
  std::vector<std::string> names;
  std::string cases;
  for (const command_entry& command : commands) {
    names.push_back(command.name);
    cases += bash_cases(command);
  }
  return cat(R"(# Completion of roster for bash, from `roster completion bash`.
_roster() {
  local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} offered='' flags=''
  COMPREPLY=()
  # Bash splits --flag=value and kind:argument into three words.
  if [[ $word == = ]]; then word=''; elif [[ $before == = ]]; then before=${COMP_WORDS[COMP_CWORD - 2]}; fi
  if [[ $word == : || $before == : || " ${COMP_WORDS[*]:0:COMP_CWORD} " == *' -- '* ]]; then
    compopt -o default 2>/dev/null
    return
  fi
  local subcommand=${COMP_WORDS[1]}
  ((COMP_CWORD > 1)) || subcommand=help
  case $subcommand/$before in
    help/*) offered=')",
             joined(names), R"(' flags='--help --version' ;;
)",
             cases, R"(  esac
  [[ $word != -* && -n $offered ]] || offered=$flags
  mapfile -t COMPREPLY < <(compgen -W "$offered" -- "$word")
  # An argument may follow a source's kind at once.
  [[ ${COMPREPLY[*]} != *: ]] || compopt -o nospace 2>/dev/null
}
complete -F _roster roster
)");
}

// What follows a name in a specification for zsh's _arguments.
std::string zsh_value(const flag_entry& flag) {
  if (flag.value.empty()) return {};
  const std::string label = cat(":", escaped(flag.value, ":"), ":");
  if (flag.takes_path()) return label + "_files";
  if (flag.words.empty()) return label + " ";
  return cat(label, "_roster_words -- ", escaped(joined(flag.words), ":"));
}

std::string zsh_case(const command_entry& command) {
  std::vector<std::string> specifications;
  for (const flag_entry& flag : command.flags) {
    for (const std::string& name : flag.names) {
      const bool equals = !flag.value.empty() && name.size() > 2;
      specifications.push_back(cat("*", name, equals ? "=[" : "[", escaped(short_help(flag), "[]"),
                                   "]", zsh_value(flag)));
    }
  }
  if (!command.argument.value.empty()) specifications.push_back("*" + zsh_value(command.argument));
  std::string text = cat("    ", command.name, ") _arguments");
  for (const std::string& each : specifications)
    text += " \\\n      " + roster::detail::shell_quote(each);
  return text + " ;;\n";
}

std::string zsh_script(const command_entries& commands) {
  std::string summaries;
  std::string cases;
  for (const command_entry& command : commands) {
    summaries +=
        cat("    ", roster::detail::shell_quote(command.name + ":" + command.summary), "\n");
    cases += zsh_case(command);
  }
  return cat(R"(#compdef roster
# Completion of roster for zsh, from `roster completion zsh`.

# An argument may follow a source's kind at once, so no space is added after a colon.
_roster_words() {
  if compset -P '*:'; then
    _files
  else
    local offered=(${@[${@[(i)--]}+1,-1]})
    compadd -S '' -- ${(M)offered:#*:}
    compadd -- ${offered:#*:}
  fi
}

_roster() {
  local dashes=${words[(i)--]} subcommands=(
)",
             summaries, R"(  )
  if ((CURRENT == 2)) || [[ $words[2] == help ]]; then
    _describe subcommand subcommands
    return
  elif ((dashes < CURRENT)); then
    compset -n $((dashes + 1))
    _normal
    return
  fi
  compset -n 2
  case $words[1] in
)",
             cases, R"(  esac
}

if [[ $funcstack[1] == _roster ]]; then _roster "$@"; else compdef _roster roster; fi
)");
}

std::string fish_quote(const std::string& text) {
  return cat("'", escaped(text, "'"), "'");
}

std::string fish_lines(const command_entry& command) {
  const std::string start = cat("complete -c roster -n '__roster_in ", command.name, "'");
  std::string lines =
      cat("complete -c roster -f -n '__roster_in help; or __fish_use_subcommand' -a ", command.name,
          " -d ", fish_quote(command.summary), "\n", start, " -f -a ",
          fish_quote(joined(command.argument.words)), "\n");
  for (const flag_entry& flag : command.flags) {
    lines += start;
    for (const std::string& name : flag.names) {
      lines += name.size() == 2 ? " -s " + name.substr(1) : " -l " + name.substr(2);
    }
    if (flag.takes_path()) {
      lines += " -r -F";
    } else if (!flag.value.empty()) {
      lines += " -x -a " + fish_quote(joined(flag.words));
    }
    lines += cat(" -d ", fish_quote(short_help(flag)), "\n");
  }
  return lines;
}

std::string fish_script(const command_entries& commands) {
  std::string script = R"(# Completion of roster for fish, from `roster completion fish`.
function __roster_in
    set -l words (commandline -opc)
    test "$words[2]" = $argv[1]; and not contains -- -- $words
end
)";
  for (const command_entry& command : commands) script += fish_lines(command);
  return script;
}

}  // namespace

action declare_completion(CLI::App& command) {
  using writer = std::string (*)(const command_entries&);
  const auto write = std::make_shared<writer>();
  add_choice<writer, writer>(command, "SHELL", *write,
                             {{"bash", bash_script}, {"zsh", zsh_script}, {"fish", fish_script}},
                             "bash, zsh or fish")
      ->type_name("")
      ->required();
  return [write](const invocation&) { return print((*write)(describe_commands())); };
}

}  // namespace cli
