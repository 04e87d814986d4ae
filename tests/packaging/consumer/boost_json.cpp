#include <roster/src.hpp>
