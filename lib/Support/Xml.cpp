#include "weir/Support/Xml.h"

#include "weir/Support/Json.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/raw_ostream.h>

namespace weir {
namespace {

std::string openingOf(std::string_view tag, const XmlAttributes &attributes) {
  std::string text = fmt::format("<{}", tag);
  for (const auto &[name, value] : attributes)
    text += fmt::format(" {}=\"{}\"", name, xmlText(value));
  return text;
}

} // namespace

std::string xmlText(std::string_view text) {
  std::string valid = jsonText(text);
  for (const char *nonCharacter : {"\xEF\xBF\xBE", "\xEF\xBF\xBF"})
    valid = llvm::join(llvm::split(valid, nonCharacter), "?");
  for (char &letter : valid)
    if (static_cast<unsigned char>(letter) < ' ' && letter != '\n' && letter != '\t')
      letter = '?';
  std::string escaped;
  llvm::raw_string_ostream stream(escaped);
  llvm::printHTMLEscaped(valid, stream);
  return escaped;
}

std::string xmlLeaf(std::string_view tag, std::string_view text, const XmlAttributes &attributes) {
  const std::string line = llvm::join(llvm::split(xmlText(text), '\n'), "&#10;");
  return openingOf(tag, attributes) +
         (text.empty() ? "/>\n" : fmt::format(">{}</{}>\n", line, tag));
}

std::string xmlGroup(std::string_view tag, std::string_view children,
                     const XmlAttributes &attributes) {
  std::string text = openingOf(tag, attributes) + ">\n";
  for (const llvm::StringRef line : llvm::split(children, '\n'))
    if (!line.empty())
      text += "  " + line.str() + '\n';
  return text + fmt::format("</{}>\n", tag);
}

std::string xmlDocument(std::string_view root) {
  return fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{}", root);
}

} // namespace weir
