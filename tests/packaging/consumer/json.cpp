#include <roster/format/json.hpp>

roster::result<roster::cluster_spec> find_cluster() {
  const auto found = roster::format::json{}.read(R"({"worker": ["oak"]})");
  if (!found) return found.error();
  return found->spec();
}
