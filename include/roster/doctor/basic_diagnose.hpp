#pragma once

#include <roster/doctor/detail/diagnosis.hpp>
#include <roster/doctor/diagnose_options.hpp>
#include <roster/doctor/report.hpp>

namespace roster {

/// Examines this machine, the credentials, a TPU, a cluster and the user's Python, through the
/// user's own `tools`. Every fault is a check in the report; the only error is `errc::cancelled`.
inline result<diagnostics_report> basic_diagnose(const diagnose_options& options,
                                                 const diagnose_tools& tools,
                                                 const context& ctx = {}) {
  diagnostics_report report = detail::diagnosis{options, tools, ctx}.run();
  if (ctx.cancelled()) return ctx.may_continue().error();
  return report;
}

}  // namespace roster
