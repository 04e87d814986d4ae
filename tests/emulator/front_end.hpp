#pragma once

#include "world.hpp"

namespace roster_emulator {

/// Answers a request meant for Google: hands it to its service, under the scripted faults.
reply serve_google(world& state, const request& in);

}  // namespace roster_emulator
