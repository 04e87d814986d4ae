#pragma once

// This header has moved. Its old path stays for the programs that use it.
#include <roster/world_size/script_template.hpp>
