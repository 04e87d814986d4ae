#include <algorithm>
#include <string>
#include <vector>

#include <roster/version.hpp>

#include "commands/commands.hpp"
#include "output/console.hpp"
#include "reference/flag_sheet.hpp"
#include "text.hpp"

namespace cli {
namespace {

// Text that roff prints as it is. `\&` keeps a line's first character from starting a request.
std::string roff(std::string_view text) {
  std::string out;
  for (const char c : text) {
    if ((c == '.' || c == '\'') && (out.empty() || out.back() == '\n')) out += "\\&";
    if (c == '\\') {
      out += "\\e";
    } else if (c == '-' || c == '`') {
      out += {'\\', c};
    } else {
      out += c;
    }
  }
  return out;
}

// A text with columns keeps its lines. Any other is filled to the width of the page.
std::string paragraph(const std::string& text) {
  const std::string lines = roff(text) + (text.empty() || text.back() == '\n' ? "" : "\n");
  return text.find("  ") == std::string::npos ? lines : cat(".nf\n", lines, ".fi\n");
}

std::string flag_item(const flag_entry& flag) {
  std::string heading;
  for (const std::string& name : flag.names) {
    heading += cat(heading.empty() ? "" : ", ", "\\fB", roff(name), "\\fR");
  }
  if (!flag.value.empty())
    heading += cat(heading.empty() ? "" : " ", "\\fI", roff(flag.value), "\\fR");
  return cat(".TP\n", heading, "\n", paragraph(flag.help));
}

std::string command_section(const command_entry& command) {
  std::string text = cat(".SH \"roster ", roff(command.name), "\"\n", roff(command.summary), ".\n");
  if (!command.argument.value.empty()) text += flag_item(command.argument);
  std::vector<std::string> groups;
  for (const flag_entry& flag : command.flags) {
    if (std::find(groups.begin(), groups.end(), flag.group) == groups.end())
      groups.push_back(flag.group);
  }
  for (const std::string& group : groups) {
    text += cat(".SS \"", roff(group), "\"\n");
    for (const flag_entry& flag : command.flags) {
      if (flag.group == group) text += flag_item(flag);
    }
  }
  return command.footer.empty() ? text : cat(text, ".PP\n", paragraph(command.footer));
}

std::string man_page(const std::vector<command_entry>& commands) {
  std::string page = cat(".TH ROSTER 1 \"\" \"roster ", roster::version, "\"\n",
                         ".SH NAME\nroster \\- ", purpose, "\n.SH SYNOPSIS\n.nf\n");
  for (const command_entry& command : commands) {
    page += cat("\\fBroster ", roff(command.name), "\\fR [\\fIOPTIONS\\fR]");
    if (!command.argument.value.empty()) page += cat(" \\fI", command.argument.value, "\\fR");
    page += command.takes_command ? " \\-\\- \\fICOMMAND...\\fR\n" : "\n";
  }
  page += cat(".fi\n.PP\n", exit_statuses, "\n");
  for (const command_entry& command : commands) page += command_section(command);
  return page;
}

}  // namespace

action declare_man(CLI::App& /*command*/) {
  return [](const invocation&) { return print(man_page(describe_commands())); };
}

}  // namespace cli
