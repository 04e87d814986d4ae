#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/limits.hpp>
#include <roster/os/process.hpp>
#include <roster/printable.hpp>

namespace roster::detail {

/// Terraform, for one, colours its errors even in a pipe.
inline std::string without_colours(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    plain += take_field(text, "\x1b");
    if (consume(text, "[")) take_field(text, "mK");
  }
  return plain;
}

/// The end of what a program wrote, on one line.
inline std::string last_words(std::string_view said) {
  constexpr std::size_t longest = 400;
  const std::string plain =
      without_colours(said.substr(said.size() - std::min(said.size(), 10 * longest)));
  std::string words;
  for (std::string_view rest = plain; !trim(rest).empty();) {
    words += cat(words.empty() ? "" : " ", take_word(rest));
  }
  if (words.size() <= longest) return printable(std::move(words));
  std::size_t start = words.size() - longest;
  while ((static_cast<unsigned char>(words[start]) & 0xc0U) == 0x80) ++start;
  return printable("..." + words.substr(start));
}

/// Runs a program for the list that it prints.
class command_reader {
 public:
  /// During a wait, a run is given up after `longest_poll`, so that the next one gets its turn.
  explicit command_reader(std::vector<std::string> words,
                          clock::duration longest_poll = default_timeout)
      : words_{std::move(words)}, longest_poll_{longest_poll} {}

  /// Names the program alone, since its arguments may hold a secret.
  std::string name() const {
    std::string_view program;
    if (is_shell_line()) {
      std::string_view line = words_[2];
      program = take_word(line, " \t\r\n;|&<>");
      if (!made_of(program, "/._-+~")) program = {};
    } else if (!words_.empty()) {
      program = words_[0];
    }
    return program.empty() ? "the command" : cat("the command ", quote(program));
  }

  /// All that a successful run printed, which is never empty.
  result<std::string> read(const context& ctx) const {
    if (words_.empty()) return invalid("the command has no program");
    if (auto go = ctx.may_continue(); !go) return go.error().within(name());
    os::command wanted{words_[0], {words_.begin() + 1, words_.end()}};
    wanted.output_limit = limits::document_bytes;
    process_run running{wanted, run_purpose::document};
    auto ended =
        running.run(ctx.waiting() ? ctx.with_timeout(longest_poll_) : ctx.with_default_timeout());
    if (!ended) return with_words(ended.error().within(name()), running.said());
    if (!ended->ok()) {
      // Some programs complain on standard output.
      return with_words(failure_of(*ended), trim(ended->err).empty() ? ended->out : ended->err);
    }
    if (const std::string_view text = trim(ended->out);
        text.empty() || text == "[]" || text == "{}") {
      return with_words(fail(errc::not_ready, name(), " listed no hosts"), ended->err);
    }
    // This may be the only sign that an early stage of a pipeline failed.
    if (const std::string words = last_words(ended->err); !words.empty()) {
      ctx.log(log_level::warning, cat(name(), " said: ", words));
    }
    return std::move(ended->out);
  }

 private:
  bool is_shell_line() const {
    return words_.size() >= 3 && ends_with(words_[0], "sh") && words_[1] == "-c";
  }

  // A shell gives 126 and 127 for a program that it cannot run or find, and waiting will not fix
  // that.
  error failure_of(const os::process_outcome& ended) const {
    errc code = errc::unavailable;
    if (ended.status == 126) code = errc::permission_denied;
    if (ended.status == 127) code = errc::not_found;
    return fail(code, name(), " ", ended.ending());
  }

  static error with_words(const error& failure, std::string_view said) {
    const std::string words = last_words(said);
    if (words.empty()) return failure;
    return hinted(
        {failure.code(), cat(failure.message(), "; it said: ", words), failure.retryable()},
        failure.hint());
  }

  std::vector<std::string> words_;
  clock::duration longest_poll_;
};

}  // namespace roster::detail
