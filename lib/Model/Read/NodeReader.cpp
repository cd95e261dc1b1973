#include "NodeReader.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <cmath>

namespace weir::model {

NodeReader::NodeReader(Graph &graph, const NodeProto &proto,
                       std::vector<std::optional<ValueId>> given, Node &node)
    : graph(graph), proto(proto), given(std::move(given)), node(node),
      subject(graph.describe(node)) {
  read();
  for (const ValueId input : node.inputs) {
    const Value &value = graph.values[input];
    const bool takesInfinity = llvm::is_contained({"MultiThreshold", "Min", "Max"}, node.op);
    for (const double number : value.data)
      if (!std::isfinite(number) && (std::isnan(number) || !takesInfinity))
        invalid(fmt::format("has {} among the values of {}", number, model::quoted(value.name)));
  }
}

void NodeReader::invalid(std::string_view problem) const { refuseInvalid(subject, problem); }

void NodeReader::unsupported(std::string_view problem, std::string remedy) const {
  fail(error("unsupported-operator", {}, fmt::format("{} {}", subject, problem))
           .help(std::move(remedy)));
}

const Value &NodeReader::at(size_t position) const {
  if (!has(position))
    invalid(fmt::format("lacks its input {}", position));
  return graph.values[*given[position]];
}

const Value &NodeReader::keep(size_t position) {
  const Value &value = at(position);
  if (elementsOf(value.shape) == 0)
    invalid(fmt::format("has the empty input {}", model::quoted(value.name)));
  node.inputs.push_back(*given[position]);
  return value;
}

std::optional<std::vector<double>> NodeReader::parameter(std::string_view name,
                                                         size_t position) const {
  const auto attribute = proto.attributes.find(name);
  if (!has(position) && attribute == proto.attributes.end())
    return std::nullopt;
  if (has(position) && !at(position).isConstant)
    fail(error("dynamic-shape", {},
               fmt::format("{} takes its '{}' from {}, which is not a constant", subject, name,
                           model::quoted(at(position).name)))
             .help("export the model with a fixed value there"));
  const std::vector<double> &numbers =
      has(position) ? at(position).data : attribute->second.numbers;
  if (llvm::any_of(numbers, [](double number) { return std::isnan(number); }))
    invalid(fmt::format("has NaN as its '{}'", name));
  return numbers;
}

std::optional<NodeReader::Integers> NodeReader::integers(std::string_view name,
                                                         size_t position) const {
  const std::optional<std::vector<double>> numbers = parameter(name, position);
  if (!numbers)
    return std::nullopt;
  // Beyond any size, and small enough to be multiplied.
  constexpr double far = 4 * mostElements;
  Integers list;
  for (const double number : *numbers)
    list.push_back(static_cast<int64_t>(std::clamp(number, -far, far)));
  return list;
}

NodeReader::Integers NodeReader::required(std::string_view name, size_t position) const {
  std::optional<Integers> list = integers(name, position);
  if (!list)
    invalid(fmt::format("lacks its '{}'", name));
  return *list;
}

double NodeReader::number(std::string_view name, double fallback, size_t position) const {
  const std::vector<double> numbers = parameter(name, position).value_or(std::vector{fallback});
  if (numbers.size() != 1)
    invalid(fmt::format("has {} numbers as its '{}'", numbers.size(), name));
  return numbers.front();
}

int64_t NodeReader::integer(std::string_view name, int64_t fallback) const {
  number(name, 0);
  return integers(name).value_or(Integers{fallback}).front();
}

size_t NodeReader::axisOf(int64_t axis, size_t rank) const {
  const int64_t fromStart = axis < 0 ? axis + static_cast<int64_t>(rank) : axis;
  if (fromStart < 0 || static_cast<size_t>(fromStart) >= rank)
    invalid(fmt::format("names axis {} of a tensor that has {}", axis, rank));
  return fromStart;
}

NodeReader::Integers NodeReader::axesOf(Integers axes, size_t rank) const {
  std::set<int64_t> seen;
  for (int64_t &axis : axes)
    if (!seen.insert(axis = static_cast<int64_t>(axisOf(axis, rank))).second)
      invalid(fmt::format("names axis {} twice", axis));
  return axes;
}

Shape NodeReader::broadcast(const Shape &left, const Shape &right) const {
  Shape shape = left.size() > right.size() ? left : right;
  for (auto [size, a, b] :
       llvm::zip(llvm::reverse(shape), llvm::reverse(left), llvm::reverse(right))) {
    if (a != b && a != 1 && b != 1)
      invalid(fmt::format("cannot broadcast {} with {}", toString(left), toString(right)));
    size = a == 1 ? b : a;
  }
  return shape;
}

void NodeReader::set(const char *name, const Integers &values) {
  node.attributes[name].numbers.assign(values.begin(), values.end());
}

int64_t NodeReader::keepFlag(const char *name, bool fallback) {
  set(name, integer(name, fallback) != 0);
  return node.integer(name);
}

size_t NodeReader::keepAxis(int64_t fallback, size_t rank) {
  set("axis", static_cast<double>(axisOf(integer("axis", fallback), rank)));
  return node.integer("axis");
}

std::string NodeReader::keepChoice(const char *name,
                                   std::initializer_list<std::string_view> choices) {
  const auto found = proto.attributes.find(name);
  const llvm::StringRef text =
      found == proto.attributes.end() ? *choices.begin() : std::string_view(found->second.text);
  for (const std::string_view choice : choices)
    if (text.equals_insensitive(choice))
      return node.attributes[name].text = choice;
  unsupported(fmt::format("has the {} {}", name, model::quoted(text)),
              fmt::format("use one of {}", fmt::join(choices, ", ")));
}

void NodeReader::give(Shape shape, std::optional<ElementType> type) {
  checkShape(shape, subject);
  results.push_back({type ? *type : at(0).type, std::move(shape)});
}

} // namespace weir::model
