#pragma once

// This header has moved. Its old path stays for the programs that use it.
#include <roster/doctor/diagnose.hpp>
