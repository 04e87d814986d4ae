#pragma once

#include "world.hpp"

namespace roster_emulator {

// Each answers the requests under its own paths, or throws a `refusal`.

reply serve_compute(world& state, const request& in);
reply serve_tpu(world& state, const request& in);
reply serve_metadata(world& state, const request& in);
reply serve_token(world& state, const request& in);
reply serve_subject_token(const world& state, const request& in);
reply serve_impersonation(world& state, const request& in);

/// Registers a new credential and returns its file, with URLs under `base_url`.
json::object issue_credentials(world& state, const json::value& wanted,
                               const std::string& base_url);

}  // namespace roster_emulator
