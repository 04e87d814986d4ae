#include <string>
#include <string_view>

#include <roster/aws/detail/xml_reader.hpp>

#include "support/test.hpp"

BOOST_AUTO_TEST_SUITE(xml_replies)

using roster::errc;

roster::result<std::string> elements(std::string_view document) {
  std::string seen;
  const auto root = roster::detail::read_xml(document, [&seen](auto path, auto text) {
    seen.append(path).append("=").append(text).append(";");
  });
  if (!root) return root.error();
  return seen.append(*root);
}

BOOST_AUTO_TEST_CASE(each_element_is_told_with_its_whole_path) {
  BOOST_TEST(
      test::must(elements("<?xml version='1.0'?>\n<r xmlns=\"a>b\"><a><a>1</a><b/></a><!-- <c> -->"
                          "<c>&lt;&#65;&#xe9;<![CDATA[&<]]>\r\n</c ></r>\n")) ==
      "a/a=1;a/b=;a=;c=<A\xc3\xa9&<\n;=;r");
}

BOOST_AUTO_TEST_CASE(what_is_malformed_is_refused) {
  for (const char* document : {"", "text", "<a><b></c></a>", "<a>", "<a/><a/>", "<a/>x",
                               "<a>&x;</a>", "<a>&#0;</a>", "<a b=c/>", "<a>\xff</a>",
                               "<a><![CDATA[</a>", "<!DOCTYPE a [<!ENTITY x 'y'>]><a>&x;</a>"}) {
    BOOST_TEST_CONTEXT(document) test::fails(elements(document), errc::bad_reply);
  }
}

BOOST_AUTO_TEST_CASE(depth_is_limited) {
  std::string document;
  for (std::size_t i = 0; i < roster::limits::nesting; ++i)
    document.insert(0, "<a>").append("</a>");
  BOOST_TEST(elements(document).has_value());
  test::fails(elements("<a>" + document + "</a>"), errc::limit_exceeded, {"100 levels"});
}

BOOST_AUTO_TEST_SUITE_END()
