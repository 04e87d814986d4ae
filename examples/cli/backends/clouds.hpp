#pragma once

#include <roster/doctor/diagnose_options.hpp>
#include <roster/doctor/report.hpp>
#include <roster/google/gce_options.hpp>
#include <roster/google/token.hpp>
#include <roster/kube/kubernetes_options.hpp>
#include <roster/source/any_policy.hpp>

// The clouds' clients, for the files that declare flags.
namespace cli {

/// `roster::google::default_credentials`.
roster::google::any_tokens make_credentials();

/// `roster::gce`.
roster::any_policy make_gce(roster::gce_options options);

/// `roster::kubernetes`.
roster::any_policy make_kubernetes(roster::kubernetes_options options);

/// `roster::diagnose`, for options that have a `cluster`.
roster::result<roster::diagnostics_report> diagnose_cluster(const roster::diagnose_options& options,
                                                            const roster::context& ctx);

}  // namespace cli
