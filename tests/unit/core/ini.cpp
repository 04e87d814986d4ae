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

BOOST_AUTO_TEST_CASE(an_indented_line_continues_a_value_whatever_it_holds) {
  for (const ini_dialect dialect : {ini_dialect::aws, ini_dialect::gcloud}) {
    BOOST_TEST(setting(dialect, "k = get\n  --account=prod\n") == "get --account=prod");
    BOOST_TEST(setting(dialect, "k = a=1,\n\tb=2,\n\n\t# no\n\t[c]\n") == "a=1, b=2, [c]");
    BOOST_TEST(setting(dialect, "k = x://a\n\tx://b\n\tx://c\n") == "x://a x://b x://c");
  }
  BOOST_TEST(setting(ini_dialect::gcloud, "k =\n\ta\n\tb\n") == "a b");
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

BOOST_AUTO_TEST_CASE(an_indented_secret_never_joins_another_value) {
  test::fails(parse_ini("[s]\nregion = r\n aws_secret_access_key = hush\n", ini_dialect::aws),
              errc::invalid_input, {"line 3 is indented"});
}

BOOST_AUTO_TEST_SUITE_END()
