#pragma once

// Include this in exactly one source file of a program that does not link Boost.JSON's library.
#include <boost/json/src.hpp>
