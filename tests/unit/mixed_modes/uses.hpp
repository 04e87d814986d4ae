#pragma once

#include <vector>

#include <roster/ops/find_self.hpp>
#include <roster/ops/wait_for.hpp>
#include <roster/ops/watch.hpp>
#include <roster/source/any_policy.hpp>
#include <roster/source/cached.hpp>
#include <roster/source/first_of.hpp>
#include <roster/source/merge.hpp>

// Two source files include this: one is built with exceptions, and one without.

using shared_cache = roster::cached<roster::any_policy>;

/// A user's own inline code, of which the linker keeps the copy that it meets first.
struct users_wrapper {
  shared_cache inner;

  [[gnu::noinline]] roster::result<roster::resolution> resolve(const roster::context& ctx) const {
    return inner.resolve(ctx);
  }
};

/// Asks a policy in one way, and says whether it answered.
using use = bool (*)(const shared_cache&, const roster::context&);

/// The ways to reach a policy through roster's code. Each source file has a copy of its own.
static std::vector<use> uses_from_this_file() {
  using roster::context;
  using roster::resolver;
  return {[](const shared_cache& c, const context& ctx) { return c.resolve(ctx).has_value(); },
          [](const shared_cache& c, const context& ctx) { return c.count(ctx).has_value(); },
          [](const shared_cache& c, const context& ctx) {
            return resolver{c}.cluster_spec(ctx).has_value();
          },
          [](const shared_cache& c, const context& ctx) {
            return roster::any_policy{resolver{c}}.count(ctx).has_value();
          },
          [](const shared_cache& c, const context& ctx) {
            return roster::first_of{resolver{c}}.resolve(ctx).has_value();
          },
          [](const shared_cache& c, const context& ctx) {
            return roster::merge{resolver{c}}.count(ctx).has_value();
          },
          [](const shared_cache& c, const context& ctx) {
            return roster::wait_for(resolver{c}, 1, ctx).has_value();
          },
          [](const shared_cache& c, const context& ctx) {
            return roster::find_self(resolver{c}, {roster::task_id{"worker", 0}}, ctx).has_value();
          },
          [](const shared_cache& c, const context& ctx) {
            return roster::watch(
                       resolver{c}, [](const auto&, const auto&) { return false; }, {}, ctx)
                .has_value();
          }};
}

/// Defined in the file without exceptions. roster's types must pass between the two.
///@{
std::vector<use> uses_without_exceptions();
bool ask_through_wrapper(const users_wrapper& wrapper, const roster::context& ctx);
shared_cache cache_made_without_exceptions(roster::any_policy policy);
///@}
