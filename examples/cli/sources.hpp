#pragma once

#include <vector>

#include <roster/end_notice.hpp>
#include <roster/resolver.hpp>
#include <roster/source/any_policy.hpp>

#include "source_flags.hpp"

namespace cli {

/// The SOURCEs of a command line as one policy, with the shared flags applied.
class sources {
 public:
  /// `flags` must outlive this.
  explicit sources(const source_flags& flags);

  /// One look, with `--rename-job` and the flags for tasks per host applied. It is whole if it has
  /// as many members as `--wait-for` needs.
  roster::result<roster::resolution> resolve(const roster::context& ctx);

  /// The same under `--timeout`, after any `--wait-for`.
  roster::result<roster::resolution> await(const roster::context& ctx);

  /// `await`, with the result checked against `--expect-fingerprint`.
  roster::result<roster::resolution> snapshot(const roster::context& ctx);

  /// Makes `await` give a whole cluster or fail: it waits even without `--wait-for`.
  sources& until_whole();

  /// The same for a member that is starting. It also waits through a cloud's passing errors, and
  /// while a group is incomplete it only counts.
  sources& until_group_is_whole();

  /// Makes a `--wait-for` go on until this machine is listed, if a source may list it late.
  sources& until_listed();

  /// Whether any SOURCE is metered.
  bool metered() const;

  /// Reads the notices of this machine's end, if any SOURCE can.
  roster::notice_reader notices() const;

 private:
  roster::result<roster::resolution> shape(roster::result<roster::resolution> found) const;
  roster::result<roster::resolution> await_unshaped(const roster::context& ctx);
  roster::result<roster::resolution> wait(std::vector<roster::quorum> quorums,
                                          const roster::context& ctx);
  roster::result<void> check_size_is_not_hidden(const roster::context& ctx) const;
  roster::result<void> check_is_listed(const roster::resolution& found,
                                       const roster::context& ctx) const;

  const source_flags& flags_;
  std::vector<roster::quorum> quorums_;  // The flags', and those that are implied.
  bool until_whole_ = false;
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
