#pragma once

#include <roster/resolver.hpp>
#include <roster/source/any_policy.hpp>

#include "source_flags.hpp"

namespace cli {

/// The SOURCEs of a command line as one policy, with the shared flags applied.
class sources {
 public:
  /// `flags` must outlive this.
  explicit sources(const source_flags& flags);

  /// One look, with `--rename-job` and the flags for tasks per host applied.
  roster::result<roster::resolution> resolve(const roster::context& ctx);

  /// The same under `--timeout`, after any `--wait-for`.
  roster::result<roster::resolution> await(const roster::context& ctx);

  /// `await`, with the result checked against `--expect-fingerprint`.
  roster::result<roster::resolution> snapshot(const roster::context& ctx);

  /// Makes a `--wait-for` go on until this machine is listed, if a source may list it late.
  sources& until_listed();

  /// Whether any SOURCE is metered.
  bool metered() const;

 private:
  roster::result<roster::resolution> shape(roster::result<roster::resolution> found,
                                           const roster::context& ctx) const;
  roster::result<void> check_is_listed(const roster::resolution& found,
                                       const roster::context& ctx) const;

  const source_flags& flags_;
  bool until_listed_ = false;
  roster::resolver<roster::any_policy> resolver_;
};

/// Fails if `--expect-fingerprint` is given, and is not that of `found`.
roster::result<void> check_fingerprint(const roster::resolution& found, const source_flags& flags,
                                       const roster::context& ctx);

/// How much a command needs to know this process's task.
enum class need_self {
  never,   ///< It is not even looked for.
  no,      ///< Only `--verbose` says why it is unknown.
  wanted,  ///< An unknown task is a warning.
  yes,     ///< An unknown task is an error.
};

/// `found` with this process's task, if that can be found. A contradiction is always an error.
roster::result<roster::resolution> identify(roster::resolution found, const source_flags& flags,
                                            need_self need, const roster::context& ctx);

}  // namespace cli
