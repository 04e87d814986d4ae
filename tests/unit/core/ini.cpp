#include <string>
#include <string_view>

#include <roster/format/detail/ini.hpp>

#include "support/test.hpp"

BOOST_AUTO_TEST_SUITE(settings_files)

using roster::errc;
using roster::detail::ini_dialect;
using roster::detail::parse_ini;

std::string setting(ini_dialect dialect, const std::string& lines, std::string_view key = "k") {
  return roster::detail::ini_value(test::must(parse_ini("[s]\n" + lines, dialect)), "s", key);
}

BOOST_AUTO_TEST_CASE(an_indented_line_continues_a_value) {
  for (const ini_dialect dialect : {ini_dialect::aws, ini_dialect::gcloud}) {
    BOOST_TEST(setting(dialect, "k = a,\n\tb,\n\n\t# no\n\tx-c=1\n") == "a, b, x-c=1");
    BOOST_TEST(setting(dialect, "k = x://a\n\tx://b\n\tx://c\n") == "x://a x://b x://c");
  }
  BOOST_TEST(setting(ini_dialect::gcloud, "k =\n\ta\n\tb\n") == "a b");
}

BOOST_AUTO_TEST_CASE(a_command_takes_in_every_indented_line) {
  const auto command = [](const std::string& lines) {
    return setting(ini_dialect::aws, "credential_process =" + lines, "credential_process");
  };
  BOOST_TEST(command(" env\n  AWS_PROFILE=p get\n  --account=a\n  [b]\nk = 1\n") ==
             "env AWS_PROFILE=p get --account=a [b]");
  BOOST_TEST(command("\n  get --account=a\n") == "get --account=a");
}

BOOST_AUTO_TEST_CASE(settings_that_are_indented_alike_stay_apart) {
  BOOST_TEST(setting(ini_dialect::aws, "  k = 1\n  aws_b = 2\n") == "1");
  BOOST_TEST(setting(ini_dialect::aws, "  k = 1\n  aws_b = 2\n", "aws_b") == "2");
}

BOOST_AUTO_TEST_CASE(aws_nests_keys_under_one_without_a_value) {
  BOOST_TEST(setting(ini_dialect::aws, "k =\n  a = 1\n  b = x://y\n", "k.b") == "x://y");
  test::fails(parse_ini("[s]\nk =\n  b x://y\n", ini_dialect::aws), errc::invalid_input,
              {"line 3", "nested"});
}

BOOST_AUTO_TEST_CASE(an_entry_indented_by_mistake_stays_out_of_the_value_above) {
  for (const ini_dialect dialect : {ini_dialect::aws, ini_dialect::gcloud}) {
    for (const std::string entry : {"key = hush", "key:hush", "export KEY=hush",
                                    "url = https://u:hush@oak", "[proxy]\n  password = hush"}) {
      BOOST_TEST(setting(dialect, "k = 1\n  " + entry) == "1");
    }
    BOOST_TEST(setting(dialect, "a = 1\n  k = 2\n") == "2");
  }
}

BOOST_AUTO_TEST_SUITE_END()
