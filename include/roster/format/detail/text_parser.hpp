#pragma once

#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/format/detail/listed_job.hpp>
#include <roster/format/detail/plain_text.hpp>
#include <roster/format/detail/text_scanner.hpp>

namespace roster::detail {

/// The grammar of a ClusterDef in protobuf's text format.
class text_parser {
 public:
  static result<std::vector<listed_job>> parse(std::string_view bytes) {
    const auto text = plain_text(bytes);
    if (!text) return text.error();
    text_parser parser{*text};
    if (auto read = parser.cluster(); !read) return read.error();
    return std::move(parser.jobs_);
  }

 private:
  explicit text_parser(std::string_view text) : in_{text} {}

  result<void> cluster() {
    while (!in_.at_end()) {
      if (!in_.accept_word("job")) return in_.expected("\"job\"");
      if (auto read = repeated([this] { return job_def(); }); !read) return read;
      skip_separator();
    }
    return {};
  }

  result<void> job_def() {
    jobs_.push_back({{}, in_.line(), {}});
    bool named = false;
    return message([&]() -> result<void> {
      if (in_.accept_word("tasks")) return repeated([this] { return entry(); });
      if (!in_.accept_word("name")) return in_.expected(R"("name", "tasks" or the job's end)");
      return scalar(named, jobs_.back().name, &text_scanner::string);
    });
  }

  result<void> entry() {
    ++task_count_;
    auto& each = jobs_.back().tasks.emplace_back();
    each.line = in_.line();
    bool has_key = false;
    bool has_value = false;
    return message([&]() -> result<void> {
      if (in_.accept_word("key")) return scalar(has_key, each.index, &text_scanner::index);
      each.line = in_.line();
      if (!in_.accept_word("value")) return in_.expected(R"("key", "value" or the task's end)");
      return scalar(has_value, each.address, &text_scanner::string);
    });
  }

  template <class Value>
  result<void> scalar(bool& seen, Value& value, result<Value> (text_scanner::*read)()) {
    if (std::exchange(seen, true)) return invalid("line ", in_.line(), ": a field is given twice");
    if (!in_.accept(":")) return in_.expected("\":\"");
    auto got = (in_.*read)();
    if (!got) return got.error();
    value = std::move(*got);
    return {};
  }

  template <class Field>
  result<void> message(Field field) {
    if (auto fits = check_counts(jobs_.size(), task_count_); !fits) return fits;
    const bool angled = in_.accept("<");
    if (!angled && !in_.accept("{")) return in_.expected("\"{\"");
    while (!in_.accept(angled ? ">" : "}")) {
      if (auto read = field(); !read) return read;
      skip_separator();
    }
    return {};
  }

  // One message, or a list of them in square brackets.
  template <class Message>
  result<void> repeated(Message one) {
    in_.accept(":");
    if (!in_.accept("[")) return one();
    if (in_.accept("]")) return {};
    do {
      if (auto read = one(); !read) return read;
    } while (in_.accept(","));
    if (!in_.accept("]")) return in_.expected(R"("," or "]")");
    return {};
  }

  void skip_separator() {
    if (!in_.accept(",")) in_.accept(";");
  }

  text_scanner in_;
  std::vector<listed_job> jobs_;
  std::size_t task_count_ = 0;
};

}  // namespace roster::detail
