#include <algorithm>
#include <map>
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

// The subcommand in whose section each long text first stood.
using first_places = std::map<std::string, std::string>;

// `text`, or a pointer to where it has already been printed.
std::string once(const std::string& text, const std::string& command, first_places& printed) {
  const auto [place, is_new] = printed.emplace(text, command);
  return is_new ? text
                : cat("These are the same as for \\fBroster ", roff(place->second), "\\fR.\n");
}

std::string command_section(const command_entry& command, first_places& printed) {
  std::string text = cat(".SH \"roster ", roff(command.name), "\"\n", roff(command.summary), ".\n");
  if (!command.argument.value.empty()) text += flag_item(command.argument);
  std::vector<std::string> groups;
  for (const flag_entry& flag : command.flags) {
    if (std::find(groups.begin(), groups.end(), flag.group) == groups.end())
      groups.push_back(flag.group);
  }
  for (const std::string& group : groups) {
    std::string items;
    for (const flag_entry& flag : command.flags) {
      if (flag.group == group) items += flag_item(flag);
    }
    text += cat(".SS \"", roff(group), "\"\n", once(items, command.name, printed));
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
  first_places printed;
  for (const command_entry& command : commands) page += command_section(command, printed);
  return page;
}

}  // namespace

action declare_man(CLI::App& /*command*/) {
  return [](const invocation&) { return print(man_page(describe_commands())); };
}

}  // namespace cli
