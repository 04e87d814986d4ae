#pragma once

#include <memory>
#include <utility>

namespace roster::detail {

template <class Signature>
class callback;

/// Owns a callable, shared between copies. It lets the basic headers avoid the cost of including
/// <functional>.
template <class Result, class... Arguments>
class callback<Result(Arguments...)> {
 public:
  template <class Function>
  void assign(Function function) {
    // Unlike make_shared, this compiles one control block for all types.
    void* const own = new Function(std::move(function));
    target_.reset(
        own, +[](void* target) { delete static_cast<Function*>(target); });
    call_ = [](void* target, Arguments... arguments) -> Result {
      return (*static_cast<Function*>(target))(arguments...);
    };
  }

  explicit operator bool() const noexcept { return target_ != nullptr; }

  Result operator()(Arguments... arguments) const { return call_(target_.get(), arguments...); }

 private:
  std::shared_ptr<void> target_;
  Result (*call_)(void*, Arguments...) = nullptr;
};

}  // namespace roster::detail
