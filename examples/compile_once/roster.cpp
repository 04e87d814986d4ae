// The only file that sees Boost and OpenSSL. It never changes, so it is compiled once.

#include <roster/compiled/gce_src.hpp>
