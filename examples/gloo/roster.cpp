// The meeting's code. It never changes, so it is compiled once.
#include <roster/compiled/meeting_src.hpp>
