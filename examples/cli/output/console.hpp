#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <roster/context.hpp>
#include <roster/ops/wait_options.hpp>

// Results go to standard output, and all else to standard error.
namespace cli {

/// Writes a result, and fails if it cannot, as on a full disk. Once a signal has come, only a
/// clean-up may print, and only while the reader keeps up.
roster::result<void> print(std::string_view text);

/// Writes one line to standard error, after the command's name, and with flags in place of
/// the library's options.
void note(std::string_view line);

/// The same, marked as a warning.
void warn(std::string_view line);

/// The same, marked as an error. An empty line is left out: the exit status then says it all.
void complain(std::string_view line);

/// From now on those lines begin with the time, if they go to a file.
void put_times_in_log();

/// Shows a bar and a text in place of the last, if standard error is a terminal. Otherwise the text
/// becomes a line of its own now and then.
void show_progress(std::size_t done, std::size_t total, std::string_view text);

/// Shows how far a wait has come.
void show_wait(const roster::wait_progress& now);

/// Removes the progress line.
void clear_progress();

/// The colours in use.
enum class colour { bold = 1, red = 31, green = 32, yellow = 33 };

/// `text` in colour if standard output is a terminal and `NO_COLOR` is not set.
std::string paint(colour shade, std::string_view text);

/// Whether standard output is a terminal.
bool prints_to_terminal();

/// `base` with a log on standard error. Each distinct warning is shown once, since a wait or a
/// watch may meet it at every poll. With `verbose`, all other lines are shown too.
roster::context with_console_log(const roster::context& base, bool verbose);

/// Lets such a log show each warning once more.
void forget_warnings();

}  // namespace cli
