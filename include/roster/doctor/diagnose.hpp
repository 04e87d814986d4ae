#pragma once

#include <roster/doctor/basic_diagnose.hpp>
#include <roster/google/default_credentials.hpp>
#include <roster/net/beast_transport.hpp>
#include <roster/net/probe.hpp>

namespace roster {

/// `basic_diagnose` over HTTPS, with Google's default credentials.
inline result<diagnostics_report> diagnose(const diagnose_options& options = {},
                                           const context& ctx = {}) {
  return basic_diagnose(options,
                        {net::any_transport{net::beast_transport{}},
                         google::any_tokens{google::default_credentials{}}, net::probe},
                        ctx);
}

}  // namespace roster
