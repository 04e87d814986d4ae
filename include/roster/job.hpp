#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <roster/detail/utf8.hpp>
#include <roster/result.hpp>
#include <roster/task.hpp>

namespace roster {
namespace detail {

// Braced addresses bind to this, not to string_view, which in C++20 would take {"a:1", "b:2"} for
// a pair of iterators.
struct braced_task {
  braced_task(const char* text) : address{text} {}
  braced_task(std::string_view text) : address{text} {}
  braced_task(const std::string& text) : address{text} {}
  braced_task(int) = delete;  // {0, "a:1"} without its outer braces would be a null address.
  braced_task(std::int32_t at, std::string_view text) : index{at}, address{text} {}

  std::optional<std::int32_t> index;
  std::string_view address;
};

template <class Range>
using element_of = decltype(*std::declval<const Range&>().begin());

struct job_access;

}  // namespace detail

/// A name and its tasks. Inside a `cluster_spec` the tasks are in order of index; before that, in
/// the order they were added.
class job {
  // Addresses lie end to end in one string, so a job of any size costs two allocations.
  struct entry {
    std::int32_t index;
    std::uint32_t offset;
    std::uint32_t size;
  };

 public:
  /// Yields each `task` by value.
  class iterator {
   public:
    /// The standard iterator traits.
    ///@{
    using iterator_category = std::input_iterator_tag;
    using value_type = task;
    using difference_type = std::ptrdiff_t;
    using pointer = void;
    using reference = task;
    ///@}

    /// The standard iterator operations.
    ///@{
    iterator() = default;
    task operator*() const { return {at_->index, {text_ + at_->offset, at_->size}}; }
    iterator& operator++() {
      ++at_;
      return *this;
    }
    iterator operator++(int) { return {at_++, text_}; }
    friend bool operator==(iterator a, iterator b) { return a.at_ == b.at_; }
    friend bool operator!=(iterator a, iterator b) { return a.at_ != b.at_; }
    ///@}

   private:
    friend job;
    iterator(const entry* at, const char* text) : at_{at}, text_{text} {}

    const entry* at_ = nullptr;
    const char* text_ = nullptr;
  };

  /// A job without tasks.
  explicit job(std::string_view name) : name_{name} {}

  /// From braced addresses, `{"oak:1", "fir:1"}`, or a sparse job, `{{3, "oak:1"}, {7, "fir:1"}}`.
  job(std::string_view name, std::initializer_list<detail::braced_task> tasks) : name_{name} {
    for (const auto& listed : tasks) add(listed.index.value_or(next_index()), listed.address);
  }

  /// From a container of addresses, or a map from index to address.
  template <class Range, class Element = std::decay_t<detail::element_of<Range>>,
            std::enable_if_t<!std::is_arithmetic_v<Element>, int> = 0>
  job(std::string_view name, const Range& tasks) : name_{name} {
    for (const auto& element : tasks) {
      if constexpr (std::is_convertible_v<const Element&, std::string_view>) {
        add(element);
      } else {
        const auto& [index, address] = element;
        // An index that does not fit becomes one that cluster_spec refuses.
        const bool fits = static_cast<std::uint64_t>(index) <= INT32_MAX;
        add(fits ? static_cast<std::int32_t>(index) : -1, address);
      }
    }
  }

  /// Adds a task whose index follows that of the task added last.
  void add(std::string_view address) { add(next_index(), address); }

  /// Adds a task with the index given.
  void add(std::int32_t index, std::string_view address) {
    ordered_ = ordered_ && (entries_.empty() || entries_.back().index < index);
    entries_.push_back({index, static_cast<std::uint32_t>(text_.size()),
                        static_cast<std::uint32_t>(address.size())});
    text_ += address;
  }

  /// Makes room for `tasks` tasks whose addresses total `bytes`.
  void reserve(std::size_t tasks, std::size_t bytes) {
    entries_.reserve(tasks);
    text_.reserve(bytes);
  }

  /// The job's name.
  const std::string& name() const noexcept { return name_; }
  /// The number of tasks.
  std::size_t size() const noexcept { return entries_.size(); }
  /// Whether there are no tasks.
  bool empty() const noexcept { return entries_.empty(); }
  /// The first task.
  iterator begin() const noexcept { return {entries_.data(), text_.data()}; }
  /// Past the last task.
  iterator end() const noexcept { return {entries_.data() + size(), text_.data()}; }

  /// Whether the indices run 0, 1, 2 and so on without a gap.
  bool dense() const noexcept {
    return empty() || (ordered_ && entries_.front().index == 0 &&
                       static_cast<std::size_t>(entries_.back().index) == size() - 1);
  }

  /// The address of the task with that index, if there is one.
  std::optional<std::string_view> find(std::int32_t index) const {
    const auto below = [index](const entry& e) { return e.index < index; };
    const auto same = [index](const entry& e) { return e.index == index; };
    const auto found = ordered_ ? std::partition_point(entries_.begin(), entries_.end(), below)
                                : std::find_if(entries_.begin(), entries_.end(), same);
    if (found == entries_.end() || !same(*found)) return std::nullopt;
    return std::string_view{text_.data() + found->offset, found->size};
  }

  /// Jobs are equal when their names and tasks are.
  friend bool operator==(const job& a, const job& b) {
    return a.name_ == b.name_ && std::equal(a.begin(), a.end(), b.begin(), b.end());
  }
  /// The opposite of `==`.
  friend bool operator!=(const job& a, const job& b) { return !(a == b); }

 private:
  friend detail::job_access;

  std::int32_t next_index() const {
    if (entries_.empty()) return 0;
    return entries_.back().index == INT32_MAX ? -1 : entries_.back().index + 1;
  }

  std::string name_;
  std::string text_;
  std::vector<entry> entries_;
  bool ordered_ = true;  // Indices rise strictly.
};

namespace detail {

/// Sorts by heap: n log n at worst, in a fraction of std::sort's code.
template <class Items, class Less>
void compact_sort(Items& items, Less less) {
  std::make_heap(items.begin(), items.end(), less);
  std::sort_heap(items.begin(), items.end(), less);
}

struct job_access {
  /// Orders the tasks. Of those that share an index the last added stays, as in a protobuf map,
  /// and that index is returned.
  static std::optional<std::int32_t> put_in_order(job& tasks) {
    if (tasks.ordered_) return std::nullopt;
    auto& entries = tasks.entries_;
    compact_sort(entries, [](const job::entry& a, const job::entry& b) {
      if (a.index != b.index) return a.index < b.index;
      return a.offset != b.offset ? a.offset < b.offset : a.size < b.size;
    });
    std::optional<std::int32_t> repeated;
    auto last = entries.begin();
    for (auto next = last + 1; next != entries.end(); ++next) {
      if (next->index == last->index) {
        repeated = next->index;
      } else {
        ++last;
      }
      *last = *next;
    }
    entries.erase(last + 1, entries.end());
    tasks.ordered_ = true;
    return repeated;
  }

  /// Orders the tasks, and refuses what a ClusterDef cannot hold.
  static result<void> finish(job& tasks) {
    const piece name = quote(tasks.name_);
    if (tasks.text_.size() > INT32_MAX) {
      return fail(errc::limit_exceeded, "job ", name, " holds over 2 GiB of addresses");
    }
    if (const auto repeated = put_in_order(tasks)) {
      return invalid("job ", name, " has two tasks with index ", *repeated);
    }
    if (!tasks.empty() && tasks.entries_.front().index < 0) {
      return invalid("job ", name, " has the task index ", tasks.entries_.front().index,
                     "; indices run from 0 to 2147483647");
    }
    bool utf8 = is_utf8(tasks.name_);
    if (!is_ascii(tasks.text_)) {
      for (const task each : tasks) utf8 = utf8 && is_utf8(each.address);
    }
    if (!utf8) return invalid("job ", name, " has a name or an address that is not UTF-8");
    return {};
  }
};

}  // namespace detail
}  // namespace roster
