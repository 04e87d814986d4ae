#include <roster/world_size/script_template.hpp>

#include "support/test.hpp"

BOOST_AUTO_TEST_SUITE(script_templates)

using roster::errc;
using roster::script_template;

std::string rendered(std::string_view text) {
  return test::must(test::must(script_template::parse(text)).render({3, 1234, "fd20::1", "ens4"}));
}

std::string warnings(std::string_view text) {
  const auto parsed = test::must(script_template::parse(text));
  std::string all;
  for (const std::string& each : parsed.warnings()) all += each.substr(0, each.find(':')) + ";";
  return all;
}

BOOST_AUTO_TEST_CASE(pythons_syntax) {
  BOOST_TEST(rendered("${{A}} {{{rank_arg}}} {host_arg!r} {nic_arg:>5}") ==
             "${A} {3} 'fd20::1'  ens4");
  BOOST_TEST(rendered("{rank_arg:03d} {world_size_arg:08,} {world_size_arg:#X}") ==
             "003 0,001,234 0X4D2");
  BOOST_TEST(rendered("{rank_arg}.0 {host_arg[1]} {rank_arg:0{rank_arg}}") == "3.0 d 003");
}

BOOST_AUTO_TEST_CASE(a_floats_format_is_refused_with_its_line_and_the_fix) {
  for (const std::string field :
       {"{rank_arg:.1f}", "{rank_arg:E}", "{rank_arg:8g}", "{rank_arg:.0%}"}) {
    test::fails(script_template::parse("\n" + field), errc::unsupported,
                {"line 2", field, "floats", "{rank_arg}.0"});
  }
  for (const char* text : {"${rank_arg:.1f}", "${rank_arg:+.1f}", "${HOME} {rank_arg:.1f}",
                           "{rank_arg:.{rank_arg}f}", "${rank_arg:.{world_size_arg}f}"}) {
    test::fails(script_template::parse(text), errc::unsupported, {"floats"});
  }
  BOOST_TEST(rendered("${host_arg:-e}") == "${host_arg:-e}");
  BOOST_TEST(script_template::parse("${HOME} ${host_arg:-e} ${rank_arg:+f}").has_value());
  test::fails(script_template::parse("{rank_arg:{rank_arg}c}"), errc::unsupported,
              {"line 1", "cannot be c, e, f, g or %"});
}

BOOST_AUTO_TEST_CASE(an_index_past_the_value_names_its_line) {
  const auto parsed = test::must(script_template::parse("\n{nic_arg[4]}"));
  test::fails(parsed.render({0, 1, "oak", "ens4"}), errc::invalid_input,
              {"line 2", "{nic_arg[4]}"});
}

BOOST_AUTO_TEST_CASE(what_resembles_a_placeholder_is_warned_of) {
  BOOST_TEST(warnings("{rank_arg}\n{RANK}\n{worldsize}\n{host_url} {rank: .x}") == "line 2, 3;");
  BOOST_TEST(warnings("{rank_arg}\n{world_size}\n{host_arg \n${rank} {ranking}") == "line 2, 3;");
  const auto parsed = test::must(script_template::parse("{rank_arg} {{A}}\n${B}"));
  BOOST_TEST(roster::detail::contains(parsed.warnings().at(0), "since line 2 is not"));
}

BOOST_AUTO_TEST_CASE(a_shell_script_keeps_its_braces) {
  const std::string script = "f() {\n ${A:-${B}} ${extra_arg} {a,b} {} jq '{my_arg: .x}'\n}\n";
  BOOST_TEST(rendered(script + "{rank_arg}") == script + "3");
  BOOST_TEST(warnings(script + "{rank_arg}") == "");
}

BOOST_AUTO_TEST_CASE(what_could_be_meant_either_way_is_warned_of) {
  BOOST_TEST(warnings("f() {{\n${{A}} {{{{.Id}}}} {rank_arg}\n}}") == "");
  BOOST_TEST(warnings("{rank_arg}\n'{{.Id}}'") == "line 2;");
  BOOST_TEST(warnings("{rank_arg} ${A}\n\n{{B}}") == "line 3;");
  BOOST_TEST(warnings("${rank_arg}") == "line 1;");
  BOOST_TEST(warnings("${A} {nic_arg}\n${rank_arg}") == "line 2;");
}

BOOST_AUTO_TEST_CASE(mistakes_name_their_line) {
  for (const std::string field :
       {"{rnak_arg}", "{ rank_arg }", "{RANK_ARG}", "{rank-arg}", "{rank_args}", "{rnak_arg:02}",
        "{rnak_arg:.1f}", "{rank_agr}", "{rankarg}", "{host_ar}", "{nic_aeg}"}) {
    test::fails(script_template::parse("${A}\r\n" + field), errc::invalid_input, {"line 2", field});
  }
  for (const char* field :
       {"{rank_arg:c}", "{rank_arg[0]}", "{rank_arg.real}", "{rank_arg:{wide}}"}) {
    test::fails(script_template::parse(field), errc::unsupported, {"line 1"});
  }
  const std::string stray = "${{HOME}} {rank_arg}\n{port}";
  test::fails(script_template::parse(stray), errc::invalid_input,
              {"line 2", "{port}", "${{ on line 1", "roster::template_syntax"});
  const auto meant = script_template::parse(stray + "{host_arn}", roster::template_syntax::shell);
  BOOST_TEST(roster::detail::contains(test::must(meant).warnings().at(0),
                                      "line 2: something that looks like"));
  test::fails(script_template::parse("a\n\xe9"), errc::invalid_input, {"line 2", "UTF-8"});
  test::fails(script_template::parse("\xef\xbb\xbf\r\n"), errc::invalid_input, {"empty"});
}

BOOST_AUTO_TEST_CASE(unsafe_values_are_refused) {
  const auto parsed = test::must(script_template::parse("{host_arg}"));
  for (const char* value : {"", "a b", "$(id)", "a;b", "-rf", "a\n", "'"}) {
    test::fails(parsed.render({0, 1, value, "ens4"}), errc::invalid_input, {"not safe"});
    test::fails(parsed.render({0, 1, "oak", value}), errc::invalid_input, {"not safe"});
  }
}

BOOST_AUTO_TEST_SUITE_END()
