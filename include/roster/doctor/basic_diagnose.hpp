#pragma once

#include <roster/doctor/detail/diagnosis.hpp>
#include <roster/doctor/diagnose_options.hpp>
#include <roster/doctor/report.hpp>
#include <roster/source/detected.hpp>

namespace roster {

/// Examines this machine, the credentials, a TPU, a cluster and the user's Python, through the
/// user's own `tools`. Every fault is a check in the report; the only error is `errc::cancelled`.
inline result<diagnostics_report> basic_diagnose(const diagnose_options& options,
                                                 const diagnose_tools& tools,
                                                 const context& ctx = {}) {
  diagnose_options complete = options;
  if (!complete.cluster)
    complete.cluster = [](const context& step) { return detected{}.resolve(step); };
  return detail::diagnosis{complete, tools, ctx}.run();
}

}  // namespace roster
