#pragma once

#include "world.hpp"

namespace roster_emulator {

/// Cuts one page out of a listing that is sorted by key. A token holds the last key sent, so pages
/// are no snapshot: they show what changed in between.
class pager {
 public:
  /// One page that holds everything.
  pager() = default;
  /// Refuses a bad size, and a token that is not from this listing.
  pager(const world& state, const request& in, const std::string& size_parameter);

  /// The page starts after this key.
  const std::string& after() const { return after_; }
  /// Whether the next item still fits.
  bool take(const std::string& key);
  /// Adds `nextPageToken`, if anything did not fit.
  void finish(json::object& page) const;

 private:
  std::string listing_, after_, last_;
  long long room_ = -1;
  bool blank_ = false;
  bool more_ = false;
};

}  // namespace roster_emulator
