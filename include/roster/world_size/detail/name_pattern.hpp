#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include <roster/google/detail/compute/resources.hpp>
#include <roster/world_size/detail/python_format.hpp>

namespace roster::detail {

/// VM names such as `fl-client-{rank}` or `node{rank:03d}`.
class name_pattern {
 public:
  static result<name_pattern> parse(std::string_view text) {
    name_pattern pattern;
    const std::size_t open = text.find("{rank");
    pattern.prefix_ = text.substr(0, open);
    if (open != std::string_view::npos) {
      std::string_view rest = text.substr(open + std::string_view{"{rank"}.size());
      const bool closed = contains(rest, "}");
      const std::string_view format = take_field(rest, "}");
      if (closed && format.find_first_not_of(":0123456789d") == std::string_view::npos) {
        pattern.format_ = python_format::parse(format, true);
      }
      if (!pattern.format_)
        return invalid(quote(text), " has a malformed placeholder")
            .with_hint("write {rank}, or add a format, as in {rank:03d}");
      pattern.suffix_ = rest;
    }
    if (auto sound = check_resource_name("a VM", pattern.name(1)); !sound) return sound.error();
    return pattern;
  }

  bool has_rank() const { return format_.has_value(); }

  std::string name(std::size_t rank) const {
    return cat(prefix_, format_ ? format_->apply(rank) : "", suffix_);
  }

  /// The rank that has this name, if any.
  std::optional<std::size_t> rank_of(std::string_view vm) const {
    std::string_view digits = vm;
    if (!consume(digits, prefix_) || !ends_with(digits, suffix_)) return std::nullopt;
    digits.remove_suffix(suffix_.size());
    const auto rank = parse_unsigned(digits, INT32_MAX);
    if (!rank || name(*rank) != vm) return std::nullopt;
    return *rank;
  }

  /// A filter for a list of VMs, which every such name passes.
  std::string filter() const { return cat("name eq \"", prefix_, "[0-9]+", suffix_, "\""); }

 private:
  std::string prefix_;
  std::optional<python_format> format_;
  std::string suffix_;
};

}  // namespace roster::detail
