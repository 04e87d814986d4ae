#pragma once

#include <string>
#include <utility>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include <roster/doctor/report.hpp>

namespace roster {

/// The facts and checks as one JSON object, with null for what is unknown.
inline std::string encode_report_json(const diagnostics_report& report) {
  boost::json::object all;
  report.for_each_fact([&all](const char* name, const auto& fact) {
    all[name] = nullptr;
    if (fact) all[name] = *fact;
  });
  auto& checks = all["checks"].emplace_array();
  for (const check_result& each : report.checks) {
    boost::json::object entry{{"name", each.name},
                              {"status", to_string(each.status)},
                              {"detail", each.detail},
                              {"fix", nullptr}};
    if (!each.fix.empty()) entry["fix"] = each.fix;
    checks.emplace_back(std::move(entry));
  }
  return boost::json::serialize(all);
}

}  // namespace roster
