#pragma once

#include <algorithm>
#include <cstddef>
#include <string>

#include <roster/meeting/detail/proposal.hpp>
#include <roster/meeting/detail/rules.hpp>

namespace roster::detail::protocol {

/// Doubts a listing that has become shorter, since a file that is being rewritten looks like that.
class shrinkage {
 public:
  void listed(const listing_facts& fresh, const rules& own, time_point now) {
    if (now >= doubted_until_) size_before_ = last_size_;
    if (fresh.members >= size_before_) {
      doubted_until_ = {};
    } else if (fresh.fingerprint != last_fingerprint_) {
      doubted_until_ = after(now, std::min<duration>(own.settle, seconds{3}));
    }
    last_size_ = fresh.members;
    last_fingerprint_ = fresh.fingerprint;
  }

  /// No list is to be made from the latest listing before then.
  time_point doubted_until() const { return doubted_until_; }

 private:
  std::size_t size_before_ = 0;
  std::size_t last_size_ = 0;
  std::string last_fingerprint_;
  time_point doubted_until_{};
};

}  // namespace roster::detail::protocol
