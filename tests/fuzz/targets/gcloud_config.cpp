#include <roster/google/detail/gcloud_config.hpp>

#include "fuzz/target.hpp"

namespace fuzz::gcloud_config {

namespace detail = roster::detail;

void run(std::string_view text) {
  const std::string value = detail::ini_value(text, "core", "project");
  require(detail::contains(text, value) && !detail::contains(value, "\n"), "a value is in a line");
  require(value.empty() || detail::contains(text, "[core"), "a value is in its section");
}

const target self{"gcloud_config",
                  {"[compute]\nzone = z\r\n# no\n[core]\naccount: a\nproject = x.example:p\n"},
                  run};

}  // namespace fuzz::gcloud_config
