#pragma once

// Include this in exactly one source file of a program, with any other `_src.hpp` that it uses.

#include <string>

#include <roster/compiled/declarations.hpp>
#include <roster/format/json.hpp>
#include <roster/ops/find_self.hpp>
#include <roster/ops/wait_for.hpp>

namespace roster::compiled {

// NOLINTBEGIN(misc-definitions-in-headers)
result<resolution> wait_for(const resolver<any_policy>& source, const wait_options& options,
                            const context& ctx) {
  return roster::wait_for(source, options, ctx);
}

result<resolution> find_self(const resolver<any_policy>& source, const self_options& options,
                             const context& ctx) {
  return roster::find_self(source, options, ctx);
}

result<resolution> find_self(const resolution& found, const self_options& options,
                             const context& ctx) {
  return roster::find_self(found, options, ctx);
}

std::string encode_tf_config(const resolution& found) {
  return roster::encode_tf_config(found);
}
// NOLINTEND(misc-definitions-in-headers)

}  // namespace roster::compiled
