#include <roster/aws/detail/profile.hpp>

#include "fuzz/target.hpp"

namespace fuzz::aws_profile {

void run(std::string_view text) {
  const auto sections = roster::detail::parse_aws_file(text);
  if (!accepted(sections)) {
    require(!roster::detail::contains(sections.error().message(), "hush"), "no secret is quoted");
    return;
  }
  for (const auto& [name, settings] : *sections) {
    for (const auto& [key, value] : settings) {
      require(value.find_first_of("\r\n") == std::string::npos, "a value is within one line");
    }
  }
}

const target self{"aws_profile",
                  {"# c\r\n[profile \"a b\"]\nkey = hush\nec2 =\n  endpoint_url: u\n[default]\n"},
                  run};

}  // namespace fuzz::aws_profile
