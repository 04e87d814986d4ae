#pragma once

#include <roster/source/detect_options.hpp>

#include "source_flags.hpp"
#include "source_kind.hpp"
#include "text.hpp"

namespace cli {

/// A kind of source that is a batch scheduler's current job. It takes no argument, and detection
/// may choose it.
template <class Policy>
class batch_source : public source_kind {
 public:
  roster::any_policy make(const source_string& source, const source_flags& flags) const override {
    if (!source.argument.empty()) {
      refuse_source(source, cat("write ", source.kind, " alone, for the current job"));
    }
    return Policy{flags.read_options_for(source)};
  }

  void prepare_detection(roster::detect_options& options,
                         const source_flags& flags) const override {
    options.batch.ports = flags.default_ports();
  }
};

}  // namespace cli
