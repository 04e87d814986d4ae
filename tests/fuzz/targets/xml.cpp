// Holds the reader of AWS's replies against Expat.

#include <expat.h>

#include <roster/aws/detail/xml_reader.hpp>

#include "fuzz/target.hpp"

namespace fuzz::xml {

namespace detail = roster::detail;

// The elements of a document, told as roster's reader tells them.
struct transcript {
  std::string told;
  std::vector<std::string> open;
  std::string text;
  std::string names;  // Of every element and attribute, the root included.

  void start(const char* name, const char** attributes) {
    open.emplace_back(name);
    text.clear();
    names += name;
    for (; *attributes != nullptr; attributes += 2) names += *attributes;
  }

  void end() {
    for (std::size_t i = 1; i < open.size(); ++i) told += (i > 1 ? "/" : "") + open[i];
    told += "=" + std::exchange(text, {}) + '\0';
    open.pop_back();
  }
};

XML_Error read_with_expat(std::string_view document, transcript& into) {
  XML_Parser parser = XML_ParserCreate("UTF-8");
  XML_SetUserData(parser, &into);
  XML_SetElementHandler(
      parser,
      [](void* to, const char* name, const char** attributes) {
        static_cast<transcript*>(to)->start(name, attributes);
      },
      [](void* to, const char*) { static_cast<transcript*>(to)->end(); });
  XML_SetCharacterDataHandler(parser, [](void* to, const char* text, int size) {
    static_cast<transcript*>(to)->text.append(text, static_cast<std::size_t>(size));
  });
  XML_Parse(parser, document.data(), static_cast<int>(document.size()), 1);
  const XML_Error outcome = XML_GetErrorCode(parser);
  XML_ParserFree(parser);
  return outcome;
}

// What XML allows, but the reader refuses by design: a DOCTYPE, an instruction, UTF-16, and a name
// beyond ASCII.
bool may_be_refused(std::string_view document, const transcript& theirs) {
  detail::consume(document, "<?xml ");
  return detail::contains(document, "<!DOCTYPE") || detail::contains(document, "<?") ||
         document.find('\0') != std::string_view::npos || !detail::is_ascii(theirs.names);
}

void run(std::string_view document) {
  std::string told;
  const auto ours = detail::read_xml(document, [&told](auto path, auto text) {
    told.append(path).append("=").append(text).push_back('\0');
  });
  transcript theirs;
  const XML_Error verdict = read_with_expat(document, theirs);
  if (!accepted(ours)) {
    const bool too_deep = ours.error().code() == roster::errc::limit_exceeded;
    require(verdict != XML_ERROR_NONE || too_deep || may_be_refused(document, theirs),
            "what Expat reads is read");
  } else if (verdict == XML_ERROR_NONE) {
    require(told == theirs.told, "both readers find the same elements");
  } else {
    // The reader passes over the declaration and the attributes.
    const bool in_declaration =
        theirs.told.empty() && theirs.open.empty() && detail::contains(document, "<?xml ");
    require(in_declaration || verdict == XML_ERROR_DUPLICATE_ATTRIBUTE,
            "what Expat refuses is refused");
  }
}

const target self{"xml",
                  {"<?xml version=\"1.0\"?>\n<r xmlns='u'><item><id>i-1</id><e/></item></r>\n",
                   "<r a=\"&amp;\"><!-- c --><m>&lt;&#65;&#xe9;\r\n<![CDATA[<&]]>\xc3\xa9</m ></r>",
                   "<\xc8\x8d/>"},
                  run};

}  // namespace fuzz::xml
