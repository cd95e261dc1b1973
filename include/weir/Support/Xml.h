#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weir {

/// Any bytes as the text of an XML element or attribute. What XML cannot hold becomes `?` or
/// U+FFFD.
std::string xmlText(std::string_view text);

using XmlAttributes = std::vector<std::pair<std::string, std::string>>;

/// An element that holds text, as one line. Its text and attributes are escaped here.
std::string xmlLeaf(std::string_view tag, std::string_view text,
                    const XmlAttributes &attributes = {});
/// An element around the lines of `children`, which it indents.
std::string xmlGroup(std::string_view tag, std::string_view children,
                     const XmlAttributes &attributes = {});
std::string xmlDocument(std::string_view root);

} // namespace weir
