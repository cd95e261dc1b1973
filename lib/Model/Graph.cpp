#include "weir/Model/Graph.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/StringExtras.h>

#include <numeric>

namespace weir::model {
namespace {

const Attribute &attributeOf(const Node &node, std::string_view name) {
  const auto found = node.attributes.find(name);
  if (found == node.attributes.end())
    bug({}, fmt::format("{} has no attribute '{}'", node.op, name));
  return found->second;
}

} // namespace

int64_t elementsOf(const Shape &shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies{});
}

std::string toString(const Shape &shape) {
  return shape.empty() ? "scalar" : fmt::format("{}", fmt::join(shape, "x"));
}

std::string quoted(std::string_view name) {
  // Exporters' names differ at their ends.
  constexpr size_t longest = 80;
  std::string text = name.size() > longest ? "'..." : "'";
  for (const char c : llvm::StringRef(name).take_back(longest))
    text += llvm::isPrint(c) ? std::string{c} : fmt::format("\\x{:02x}", static_cast<uint8_t>(c));
  return text + "'";
}

double Node::number(std::string_view attribute) const { return numbers(attribute).at(0); }

int64_t Node::integer(std::string_view attribute) const {
  return static_cast<int64_t>(number(attribute));
}

std::vector<int64_t> Node::integers(std::string_view attribute) const {
  const std::vector<double> &list = numbers(attribute);
  return {list.begin(), list.end()};
}

const std::vector<double> &Node::numbers(std::string_view attribute) const {
  return attributeOf(*this, attribute).numbers;
}

const std::string &Node::text(std::string_view attribute) const {
  return attributeOf(*this, attribute).text;
}

std::string Graph::describe(const Node &node) const {
  const std::string op = model::quoted(node.op);
  const bool isNamed = !node.name.empty() || node.outputs.empty();
  return fmt::format("{}: {} {} ({})", file.string(), isNamed ? "node" : "the node that gives",
                     model::quoted(isNamed ? node.name : values[node.outputs.front()].name),
                     op.substr(1, op.size() - 2));
}

} // namespace weir::model
