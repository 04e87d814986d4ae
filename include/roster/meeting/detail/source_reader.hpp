#pragma once

#include <utility>

#include <roster/detail/callback.hpp>
#include <roster/detail/exception_mode.hpp>
#include <roster/detail/metered.hpp>
#include <roster/resolver.hpp>

namespace roster::detail::protocol {

/// A resolver of any policy, so that the meeting need not be a template.
struct source_reader {
  callback<result<resolution>(const context&)> read;
  bool metered = false;
};

inline namespace ROSTER_DETAIL_MODE {

/// It refers to an lvalue, and takes over anything else.
template <class Resolver>
source_reader reader_of(Resolver&& source) {
  struct holder {
    result<resolution> operator()(const context& ctx) { return held.resolve(ctx); }
    Resolver held;
  };
  source_reader made{{}, is_metered(source.policy())};
  made.read.assign(holder{std::forward<Resolver>(source)});
  return made;
}

}  // namespace ROSTER_DETAIL_MODE

/// Lets a template take only resolvers, whether they are const, lvalues or neither.
template <class Resolver>
using if_resolver = decltype(std::declval<Resolver&>().policy());

}  // namespace roster::detail::protocol
