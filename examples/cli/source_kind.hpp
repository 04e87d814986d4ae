#pragma once

#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <roster/source/any_policy.hpp>

#include "output/flag_names.hpp"
#include "source_string.hpp"

namespace CLI {
class App;
}

namespace roster {
struct detect_options;
}

// What a file in sources/ provides. examples/rack/rack_source.cpp is one.
namespace cli {

struct source_flags;

/// Tries credentials on their API, and says where they came from.
using credentials_check = std::function<roster::result<std::string>(const roster::context&)>;

/// What the rest of the command needs to know of a kind of source.
struct source_traits {
  std::string_view name;           ///< The KIND of a SOURCE.
  std::string_view syntax;         ///< For `--help`.
  std::string_view summary;        ///< For `--help`.
  bool remote = false;             ///< It is on the network: `watch` polls less, and `exec` meets.
  bool implies_wait = false;       ///< Its members come one by one, and can be counted cheaply.
  bool has_named_ports = false;    ///< `--port` may be a name.
  bool needs_google = false;       ///< `doctor` checks Google's credentials for it.
  std::vector<flag_name> flags{};  ///< The flags for the options that its hints name.
  /// The shared flags that this kind uses, out of those that only some kinds use. Its own flags are
  /// not listed.
  std::vector<std::string_view> shared_flags{};
  /// It may list a machine only some time after the machine has started, so `exec --wait-for` waits
  /// until it is listed.
  bool lags = false;
  /// Detection may choose it, and then heeds its flags.
  bool detected = false;
  /// Its argument is a file that it reads, or `-`, which `watch` must not overwrite.
  bool reads_file = false;
  /// It is a text that someone has saved or typed, so roster waits for it only if asked to.
  bool is_document = false;
  /// `doctor` reports on EC2 for it.
  bool on_aws = false;
  /// It is `remote`, but all its members read the same list, so `exec` does not meet unasked.
  bool is_fixed = false;
  /// Its argument is the list itself, so no member can be added.
  bool is_literal = false;
};

/// One kind of source. An object holds the values of its own flags, for one command line.
class source_kind {
 public:
  virtual ~source_kind() = default;

  /// Its name, help and habits.
  virtual source_traits traits() const = 0;

  /// The policy for one SOURCE of this kind.
  virtual roster::any_policy make(const source_string& source, const source_flags& flags) const = 0;

  /// What `doctor` tries a SOURCE's credentials with, if it has others than Google's.
  virtual credentials_check make_credentials_check(const source_string& /*source*/,
                                                   const source_flags& /*flags*/) const {
    return {};
  }

  /// Declares the flags that only this kind has.
  virtual void add_flags(CLI::App& /*command*/) {}

  /// Called when no SOURCE is of this kind, to refuse a flag that must not be ignored.
  virtual void refuse_unused_flags(const source_flags& /*flags*/) const {}

  /// Passes the flags on to detection, if that may choose this kind.
  virtual void prepare_detection(roster::detect_options& /*options*/,
                                 const source_flags& /*flags*/) const {}
};

/// Makes an object of one kind.
using source_kind_maker = std::unique_ptr<source_kind> (*)();

/// The kinds that have been registered.
std::vector<source_kind_maker>& source_kind_makers();

/// A constant of this type makes `Kind` known to the command.
template <class Kind>
struct registered_source {
  registered_source() {
    source_kind_makers().push_back(
        []() -> std::unique_ptr<source_kind> { return std::make_unique<Kind>(); });
  }
};

/// An object of each kind, in order of name.
std::vector<std::unique_ptr<source_kind>> make_source_kinds();

/// Ends the command with a usage error about one SOURCE.
[[noreturn]] void refuse_source(const source_string& source, std::string_view advice);

/// Splits an argument such as `[[A/]B/]C` into the strings given, which are filled from the right.
void split_path(const source_string& source, std::string_view syntax,
                std::initializer_list<std::string*> from_right);

}  // namespace cli
