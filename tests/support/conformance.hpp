#pragma once

#include <string>
#include <vector>

#include <roster/testing/conformance.hpp>

#include "support/test.hpp"

namespace test {

using roster::testing::not_applicable;
using roster::testing::trial;

/// What the sources that are read from variables share. `Source::policy()` makes the policy.
template <class Source>
struct from_variables {
  static trial with(const variables& all) { return {Source::policy(), with_env(all)}; }
  static trial absent() { return with({}); }
  static not_applicable stalled() { return {}; }
  static std::vector<std::string> addresses() { return {"oak:70", "fir:70"}; }
};

}  // namespace test
