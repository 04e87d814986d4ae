#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <roster/run/detail/process/worker_plan.hpp>

// Both ends are forks of one process, so numbers travel as they lie in memory, and are trusted.
namespace roster::detail {

/// What the agent and its reaper say to each other.
struct reaper_message {
  enum class type : std::int32_t {
    ready,      ///< From the reaper, once.
    start,      ///< Of `worker`, by `plan`. Its three streams come beside it.
    hold,       ///< As `start`, of a `held_worker`. Its channel follows its streams.
    adopt,      ///< As `start`, of the held process whose id is `status`.
    drop,       ///< Kill the held process whose id is `status`.
    started,    ///< The answer to `start`, `hold` and `adopt`: `status` is the process's id.
    refused,    ///< The other answer: `status` is an `errc`, and `reason` its message.
    ended,      ///< `worker` ended by itself, with `status` or by `signal`.
    stopped,    ///< `worker` ended after it had been sent a signal.
    expired,    ///< The deadline has passed. Until `cleared`, all is killed and every `start`
                ///< refused.
    stop,       ///< Send `signal` to each in its turn, and SIGKILL after the grace.
    pass_on,    ///< Send `signal` to the workers, and end nothing.
    unhandled,  ///< The workers that `reason` names have no handler for that `signal`.
    finish,     ///< As `stop` with SIGTERM, but what workers have left behind has a grace first.
    pause,      ///< The grace does not run until `resume`.
    resume,     ///< It runs on.
    awaited,    ///< A moment after `finish`, the processes that `reason` names still run.
    killed,   ///< The processes that `reason` names had not ended by themselves, and got `signal`.
    cleared,  ///< After `stop` or `finish`: no process is left.
    last_words,  ///< `reason` is for `on_orphaned`.
  };

  type kind = type::ready;
  std::int32_t worker = 0;
  std::int32_t status = 0;
  std::int32_t signal = 0;
  std::string reason{};
  worker_plan plan{};  ///< Only its program, arguments and variables are sent.
};

/// The fields that travel, in their order.
template <class Message, class Codec>
void each_reaper_field(Message& message, Codec& codec) {
  auto& command = message.plan.command;
  const auto all = [&codec](auto&... fields) { (codec.field(fields), ...); };
  all(message.kind, message.worker, message.status, message.signal, message.reason, command.program,
      command.arguments, command.environment, message.plan.unset);
}

/// A text or a list follows its size.
struct reaper_writer {
  template <class Number, std::enable_if_t<std::is_scalar_v<Number>, int> = 0>
  void field(Number number) {
    bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
  }

  void field(const std::string& text) {
    field(text.size());
    bytes += text;
  }

  void field(const std::pair<std::string, std::string>& variable) {
    field(variable.first);
    field(variable.second);
  }

  template <class Item>
  void field(const std::vector<Item>& items) {
    field(items.size());
    for (const Item& each : items) field(each);
  }

  std::string& bytes;
};

/// Reads what `reaper_writer` wrote, of which the end may not have come yet.
struct reaper_reader {
  template <class Number, std::enable_if_t<std::is_scalar_v<Number>, int> = 0>
  void field(Number& number) {
    const std::string_view bytes = take(sizeof number);
    if (whole) std::memcpy(&number, bytes.data(), sizeof number);
  }

  void field(std::string& text) { text = take(size()); }

  void field(std::pair<std::string, std::string>& variable) {
    field(variable.first);
    field(variable.second);
  }

  template <class Item>
  void field(std::vector<Item>& items) {
    items.resize(size());
    for (Item& each : items) field(each);
  }

  std::size_t size() {
    std::size_t count = 0;
    field(count);
    return count;
  }

  std::string_view take(std::size_t count) {
    whole = whole && count <= rest.size();
    const std::string_view taken = rest.substr(0, whole ? count : 0);
    rest.remove_prefix(taken.size());
    return taken;
  }

  std::string_view rest;
  bool whole = true;
};

inline void append_reaper_message(std::string& bytes, const reaper_message& message) {
  reaper_writer writer{bytes};
  each_reaper_field(message, writer);
}

/// Takes the first message out of `bytes`, if all of it is there.
inline std::optional<reaper_message> take_reaper_message(std::string& bytes) {
  reaper_reader reader{bytes};
  reaper_message message;
  each_reaper_field(message, reader);
  if (!reader.whole) return std::nullopt;
  bytes.erase(0, bytes.size() - reader.rest.size());
  return message;
}

}  // namespace roster::detail
