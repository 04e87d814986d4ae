#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <roster/context.hpp>

namespace test {

/// Keeps the warnings that are logged, a line for each.
class warning_log {
 public:
  roster::context attached_to(const roster::context& ctx) const {
    return ctx.with_log([text = text_](roster::log_level level, std::string_view line) {
      if (level == roster::log_level::warning) text->append(line).append("\n");
    });
  }

  const std::string& text() const { return *text_; }
  bool has(std::string_view words) const { return text_->find(words) != std::string::npos; }
  void clear() { text_->clear(); }

 private:
  std::shared_ptr<std::string> text_ = std::make_shared<std::string>();
};

}  // namespace test
