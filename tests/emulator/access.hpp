#pragma once

#include "world.hpp"

namespace roster_emulator {

/// The grant behind a request's bearer token, which must have one of `scopes`.
/// `service` is `compute`, `tpu` or `iamcredentials`.
grant authenticate(const world& state, const request& in, const std::string& service,
                   const strings& scopes);
bool is_denied(const world& state, const grant& caller, const std::string& permission);
/// Takes `units` from `from`; false if this window has too few left.
bool spend(world& state, quota& from, long long units);

/// Makes an access token.
std::string issue_token(world& state, const std::string& principal, const strings& scopes,
                        long long seconds);
/// The claims of a JWT that a known account signed and that is valid now.
/// Throws `std::invalid_argument` with the reason otherwise.
json::object verified_claims(const world& state, const std::string& jwt);
/// Scope URLs without their common prefix. Whatever lacks the prefix is dropped.
strings short_scopes(const strings& urls);

}  // namespace roster_emulator
