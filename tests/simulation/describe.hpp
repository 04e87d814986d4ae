#pragma once

#include <iterator>
#include <string>
#include <variant>

#include "timeline.hpp"

namespace simulation {

inline std::string describe(const protocol::message& said) {
  constexpr const char* names[] = {
      "call", "present",  "refusal",    "join",     "propose", "accept", "commit", "report",
      "stop", "standing", "contribute", "gathered", "verdict", "beat",   "noted",  "dismiss"};
  static_assert(std::size(names) == std::variant_size_v<protocol::message>);
  std::string text = std::string{names[said.index()]} + " ";
  if (const auto* asked = std::get_if<protocol::call>(&said)) {
    text += asked->host + (asked->probe ? " (probe)" : "");
  } else if (const auto* no = std::get_if<protocol::refusal>(&said)) {
    text += protocol::describe(no->why);
  } else if (const auto* offer = std::get_if<protocol::propose>(&said)) {
    text += "round " + std::to_string(offer->list->round);
    for (const protocol::seat& each : offer->list->seats) text += " " + each.listed.address;
  } else if (const auto* why = std::get_if<protocol::stop>(&said)) {
    text += why->why;
  } else if (const auto* told = std::get_if<protocol::standing>(&said)) {
    text += told->summary;
  }
  return text;
}

}  // namespace simulation
