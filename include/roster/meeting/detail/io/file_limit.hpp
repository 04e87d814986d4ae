#pragma once

#include <sys/resource.h>

#include <algorithm>
#include <cstddef>

#include <roster/result.hpp>

namespace roster::detail::protocol {

/// Raises the limit on open files, and puts it back afterwards.
class file_limit {
 public:
  file_limit() = default;
  file_limit(const file_limit&) = delete;
  file_limit& operator=(const file_limit&) = delete;
  ~file_limit() { restore(); }

  /// Makes room for a connection to each of `members`, or for two if they leave wills, beside all
  /// that the program may have open.
  result<void> make_room_for(std::size_t members, bool with_wills) {
    const rlim_t needed = with_wills ? 2 * members + 24 : members + 12;
    rlimit limit{};
    if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return {};
    if (limit.rlim_max < needed) {
      return fail(errc::limit_exceeded, "a meeting of ", members, " members needs ", needed,
                  " open files, but the limit is ", limit.rlim_max)
          .with_hint("raise it with `ulimit -n`");
    }
    // A small meeting leaves the limit alone, since it is the whole process's.
    const rlim_t usual = original_ != 0 ? original_ : limit.rlim_cur;
    if (usual / 4 < needed) raise_by(needed + members + 116);
    return {};
  }

  /// Allows `more` files than at first, as far as the hard limit does.
  void raise_by(rlim_t more) {
    rlimit limit{};
    if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
    const rlim_t usual = original_ != 0 ? original_ : limit.rlim_cur;
    const rlim_t wanted = std::min<rlim_t>(limit.rlim_max, usual + more);
    if (wanted <= limit.rlim_cur) return;
    limit.rlim_cur = wanted;
    if (::setrlimit(RLIMIT_NOFILE, &limit) == 0) original_ = usual;
  }

  void restore() {
    rlimit limit{};
    if (original_ == 0 || ::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
    limit.rlim_cur = original_;
    original_ = 0;
    ::setrlimit(RLIMIT_NOFILE, &limit);
  }

 private:
  rlim_t original_ = 0;
};

}  // namespace roster::detail::protocol
