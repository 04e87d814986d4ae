#pragma once

#include <roster/context.hpp>
#include <roster/source/any_policy.hpp>

namespace roster::testing {

/// A policy to try, over a source that is in a known state.
struct trial {
  any_policy policy;  ///< It has not been asked yet.
  context ctx{};      ///< The variables that lead it to that source.
};

/// Stands for a state that a source cannot be in: a variable, for instance, never stalls.
struct not_applicable {};

}  // namespace roster::testing
