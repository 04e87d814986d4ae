#include <roster/net/detail/dns_records.hpp>

#include "fuzz/target.hpp"

namespace fuzz::srv_reply {

using namespace std::string_literals;

void run(std::string_view bytes) {
  const auto records = roster::detail::parse_srv_reply({bytes.begin(), bytes.end()});
  if (!accepted(records)) return;
  for (const std::string& each : *records) require(!each.empty(), "a record has a target");
}

const target self{"srv_reply",
                  {"\0\1\201\200\0\1\0\1\0\0\0\0\2_s\0\0\41\0\1"
                   "\300\14\0\41\0\1\0\0\0\11\0\14\0\0\0\0\1\2\3oak\300\14"s},
                  run};

}  // namespace fuzz::srv_reply
