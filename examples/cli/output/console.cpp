#include "output/console.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "output/flag_names.hpp"
#include "text.hpp"

namespace cli {
namespace {

bool progress_shown = false;

bool is_capable_terminal(int stream) {
  return ::isatty(stream) == 1 && roster::context{}.env("TERM") != "dumb";
}

std::string paint_for(int stream, colour shade, std::string_view text) {
  if (!is_capable_terminal(stream) || roster::context{}.env("NO_COLOR")) return std::string{text};
  return cat("\x1b[", static_cast<int>(shade), "m", text, "\x1b[0m");
}

void write_error(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stderr);
}

std::size_t terminal_width() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

roster::result<void> print(std::string_view text) {
  clear_progress();
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) {
    return {};
  }
  return cannot("write to", "standard output");
}

void note(std::string_view line) {
  clear_progress();
  write_error(cat("roster: ", with_flag_names(line), "\n"));
}

void warn(std::string_view line) {
  note(cat(paint_for(STDERR_FILENO, colour::yellow, "warning: "), line));
}

void complain(std::string_view line) {
  note(cat(paint_for(STDERR_FILENO, colour::red, "error: "), line));
}

void show_progress(std::size_t done, std::size_t total, std::string_view text) {
  if (!is_capable_terminal(STDERR_FILENO)) return;
  constexpr std::size_t cells = 20;
  const std::size_t filled = total == 0 ? 0 : std::min(done, total) * cells / total;
  std::string line = cat("[", std::string(filled, '#'), std::string(cells - filled, '.'), "] ",
                         with_flag_names(text));
  // A line that wraps could not be taken back.
  line.resize(std::min(line.size(), terminal_width() - 1));
  write_error(cat("\r", line, "\x1b[K"));
  progress_shown = true;
}

void clear_progress() {
  if (progress_shown) write_error("\r\x1b[K");
  progress_shown = false;
}

std::string paint(colour shade, std::string_view text) {
  return paint_for(STDOUT_FILENO, shade, text);
}

bool prints_to_terminal() {
  return ::isatty(STDOUT_FILENO) == 1;
}

roster::context with_console_log(const roster::context& base, bool verbose) {
  return base.with_log([verbose](roster::log_level level, std::string_view line) {
    if (level == roster::log_level::warning) {
      warn(line);
    } else if (verbose) {
      note(line);
    }
  });
}

}  // namespace cli
