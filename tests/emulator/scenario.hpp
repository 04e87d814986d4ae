#pragma once

#include "world.hpp"

namespace roster_emulator {

/// Makes the changes that `scenario` describes. Throws at the first mistake in it.
void apply_scenario(world& state, const json::value& scenario);

/// One element of `vms`.
void apply_vms(world& state, const json::value& entry);
/// One element of `groups`.
void apply_group(world& state, const json::value& entry);
/// One element of `faults`.
fault read_fault(const json::value& entry);

}  // namespace roster_emulator
