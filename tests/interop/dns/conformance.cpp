// It asks the system's resolver, so test_dns.py runs it beside a name server with these records.

#include "support/conformance.hpp"

#include <filesystem>
#include <string>
#include <vector>

#include <roster/source/dns.hpp>

struct dns_source {
  dns_source() {
    BOOST_TEST_REQUIRE(std::filesystem::exists("/run/isolate/network"),
                       "run this through tests/interop/test_dns.py");
  }

  static test::trial named(const char* name) { return {roster::dns{{name, 70}}}; }
  static test::trial whole() { return named("whole.test"); }
  // A name that the user gave and that has no records is a fault, not a source to pass over.
  static test::not_applicable absent() { return {}; }
  static test::trial broken() { return named("missing.test"); }
  static test::trial partial() { return named("_grpc._tcp.partial.test"); }
  static test::trial stalled() { return named("silent.test"); }
  static std::vector<std::string> addresses() { return {"10.9.0.2:70", "10.9.0.10:70"}; }
};
ROSTER_TEST_POLICY(dns_source)
