#include "Tables.h"

#include "weir/Emit/Testbench.h"
#include "weir/Graph/Pointers.h"
#include "weir/Hardware/Signals.h"
#include "weir/Passes/NamePorts.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/STLExtras.h>

#include <map>
#include <set>

namespace weir {
namespace {

void addLeaves(const Leaf &whole, std::vector<Leaf> &leaves) {
  const DataType &type = *whole.type;
  if (type.kind == DataType::Kind::Array) {
    const DataType &element = type.fields.front().type;
    const unsigned bitStride = type.bitStride != 0 ? type.bitStride : element.bits;
    for (unsigned index = 0; index < type.count; ++index)
      addLeaves({fmt::format("{}[{}]", whole.path, index), whole.bitOffset + index * bitStride,
                 whole.byteOffset + index * element.bytes, &element},
                leaves);
  } else if (type.kind == DataType::Kind::Struct) {
    for (const DataType::Field &field : type.fields)
      addLeaves({whole.path + '.' + field.name, whole.bitOffset + field.bitOffset,
                 whole.byteOffset + field.byteOffset, &field.type},
                leaves);
  } else if (type.bits != 0) {
    leaves.push_back(whole);
  }
}

} // namespace

std::vector<Leaf> leavesOf(const DataType &type) {
  std::vector<Leaf> leaves;
  addLeaves({"", 0, 0, &type}, leaves);
  return leaves;
}

bool isUnbounded(const Port &port) {
  return port.protocol == Protocol::AxiMaster &&
         (port.passing == Port::Passing::Pointer ||
          llvm::StringRef(port.declaration).contains("$[]"));
}

namespace testbench {
namespace {

using Numbers = std::set<int64_t>;

std::string braced(const std::vector<std::string> &items, std::string_view separator = ", ") {
  return fmt::format("{{{}}}", fmt::join(items, separator));
}

std::string braced(const Numbers &numbers) {
  constexpr size_t most = 48;
  std::vector<std::string> items;
  for (const int64_t number : numbers)
    if (items.size() < most)
      items.push_back(std::to_string(number));
  return braced(items);
}

/// Constants near which a kernel's behaviour changes, or its inputs stop being valid.
struct Landmarks {
  Numbers general;
  std::map<const Port *, Numbers> byPort;

  Landmarks(const Kernel &kernel) {
    for (const Port &port : kernel.ports)
      general.insert(port.shape.begin(), port.shape.end());
    walk(kernel.body->top, [&](const Op &op) {
      if (op.isAccess())
        for (const Dimension &dimension : op.memory->dimensions)
          general.insert(static_cast<int64_t>(dimension.size));
      if (op.is(Opcode::Loop))
        general.insert(static_cast<int64_t>(
            op.loop->constantTrips().value_or(op.loop->info->maxTripsHint.value_or(0))));
      if (op.is(Opcode::Eq) || op.is(Opcode::ULt) || op.is(Opcode::SLt)) {
        addComparison(op.operands[0], op.operands[1]);
        addComparison(op.operands[1], op.operands[0]);
      }
    });
    general.erase(0);
  }

  /// A range check is often written `value + offset < span`.
  void addComparison(const Op *value, const Op *constant) {
    const auto numberOf = [](const Op *op) -> std::optional<int64_t> {
      constexpr unsigned largestBits = 62;
      if (!op->is(Opcode::Constant) || op->value.getSignificantBits() > largestBits)
        return std::nullopt;
      return op->value.getSExtValue();
    };
    const std::optional<int64_t> bound = numberOf(constant);
    if (!bound)
      return;
    Numbers found{*bound};
    if (value->is(Opcode::Add))
      if (const std::optional<int64_t> offset = numberOf(value->operands[1])) {
        found = {-*offset, *bound - *offset};
        value = value->operands[0];
      }
    while (value->is(Opcode::ZExt) || value->is(Opcode::SExt) || value->is(Opcode::Extract))
      value = value->operands[0];
    const Port *port = value->is(Opcode::Load)   ? value->memory->port
                       : value->is(Opcode::Read) ? value->channel->port
                                                 : value->port;
    if (port != nullptr)
      byPort[port].merge(found);
  }
};

std::string describeFields(const DataType &element) {
  std::vector<std::string> fields;
  for (const Leaf &leaf : leavesOf(element)) {
    const DataType &type = *leaf.type;
    const char *number = type.kind == DataType::Kind::Float  ? "Float"
                         : type.kind == DataType::Kind::Bool ? "Bool"
                         : type.isSigned                     ? "Signed"
                                                             : "Unsigned";
    fields.push_back(fmt::format(R"({{"{}", Number::{}, {}, {}, {}, {}}})", leaf.path, number,
                                 leaf.byteOffset, type.bytes, leaf.bitOffset, type.bits));
  }
  return braced(fields, ",\n                ");
}

/// A C++ expression. Adds the positions of the ports that it names to `named`.
std::string describeExtent(const Kernel &kernel, const Extent &extent, Numbers &named) {
  std::string sum = "0";
  for (const Extent::Term &term : extent.terms) {
    sum += fmt::format(" + int64_t({})", term.coefficient);
    for (const Port *factor : term.factors) {
      const int64_t position =
          llvm::find_if(kernel.ports, [&](const Port &port) { return &port == factor; }) -
          kernel.ports.begin();
      named.insert(position);
      sum += fmt::format(" * valueOfPort({})", position);
    }
    for (const Extent &part : term.parts)
      sum += " * " + describeExtent(kernel, part, named);
  }
  return extent.isTest ? fmt::format("int64_t({} >= 0)", sum)
                       : fmt::format("divideDown({}, {})", sum, extent.divisor);
}

std::string describeSplit(llvm::ArrayRef<Split> splits, size_t axis, uint64_t size) {
  static const char *const names[] = {"None", "Cyclic", "Block", "Complete"};
  if (axis >= splits.size() || splits[axis].kind == Split::Kind::None)
    return "{}";
  const Split &split = splits[axis];
  return fmt::format("{{Split::{}, {}}}", names[static_cast<int>(split.kind)],
                     split.kind == Split::Kind::Complete ? size : split.factor);
}

std::string describeShape(const Kernel &kernel, const Port &port) {
  const std::vector<Split> requested =
      port.memory != nullptr ? port.memory->requestedSplits : std::vector<Split>{};
  std::vector<std::string> dimensions;
  for (const auto &[axis, size] : llvm::enumerate(port.shape)) {
    std::string text = fmt::format("{}, {}, {}", size, describeSplit(port.splits, axis, size),
                                   describeSplit(requested, axis, size));
    if (Numbers named; !port.extents.empty()) {
      const std::string extent = describeExtent(kernel, port.extents[axis], named);
      text += fmt::format(", [] {{ return {}; }}, {}", extent,
                          braced(port.extents[axis].isStated ? Numbers{} : named));
    }
    dimensions.push_back('{' + text + '}');
  }
  return braced(dimensions);
}

const char *protocolOf(const Port &port) {
  switch (port.protocol) {
  case Protocol::Memory:
    return "Memory";
  case Protocol::Fifo:
    return "Fifo";
  case Protocol::Axis:
    return "Axis";
  case Protocol::AxiLite:
    return "AxiLite";
  case Protocol::AxiMaster:
    return "AxiMaster";
  default:
    return "Pins";
  }
}

/// Members in the order of `weir::sim::Port`.
std::string describePort(const Kernel &kernel, const Port &port, const Landmarks &landmarks,
                         bool readsAhead) {
  static const char *const passingNames[] = {"Value", "Reference", "Pointer",
                                             "Array", "Stream",    "Return"};
  const bool isResult = port.passing == Port::Passing::Return;
  std::vector<std::string> members{
      fmt::format(R"(.name = "{}", .rtlName = "{}")", isResult ? "return" : port.name,
                  port.rtlName),
      fmt::format(".passing = Passing::{}, .protocol = Protocol::{}",
                  passingNames[static_cast<int>(port.passing)], protocolOf(port)),
      fmt::format(".isRead = {}, .isWritten = {}, .bytes = {}, .bits = {}", port.isRead,
                  port.isWritten || isResult, port.element.bytes, port.element.bits),
      ".fields = " + describeFields(port.element)};
  if (!port.shape.empty())
    members.push_back(".shape = " + describeShape(kernel, port));
  if (port.protocol == Protocol::Axis) {
    std::vector<std::string> wires;
    for (const AxisField &field : axisFields(port))
      wires.push_back(
          fmt::format(R"({{"{}", {}, {}}})", field.suffix, field.bitOffset, field.bits));
    members.push_back(fmt::format(".wires = {}, .isRegistered = {}", braced(wires),
                                  port.isRegistered || readsAhead));
  }
  if (port.memory != nullptr && port.memory->readLatency > 1)
    members.push_back(fmt::format(".readLatency = {}", port.memory->readLatency));
  members.push_back(
      fmt::format(".isUnbounded = {}, .isVolatile = {}, .isAddressUsed = {}, .endsEarly = {}",
                  isUnbounded(port), port.isVolatile, port.isAddressUsed, port.endsEarly));
  members.push_back(fmt::format(".aliasGroup = {}", port.aliasGroup));
  const bool isMaster = port.protocol == Protocol::AxiMaster;
  if (isMaster)
    members.push_back(
        fmt::format(R"(.masterBundle = "{}", .maxReadBurst = {}, .maxWriteBurst = {})", port.bundle,
                    port.maxReadBurst, port.maxWriteBurst));
  if (port.registerOffset && !liteBundleOf(port).empty())
    members.push_back(fmt::format(
        R"(.liteBundle = "{}", .inputOffset = {:#x}, .outputOffset = {:#x})", liteBundleOf(port),
        *port.registerOffset, port.outputRegisterOffset.value_or(*port.registerOffset)));
  if (isMaster || port.protocol == Protocol::AxiLite)
    members.push_back(
        fmt::format(".stride = {}", isMaster ? beatBytes(port) : liteElementBytes(port)));
  if (const auto found = landmarks.byPort.find(&port); found != landmarks.byPort.end())
    members.push_back(".landmarks = " + braced(found->second));
  if (port.promised &&
      llvm::is_contained({DataType::Kind::Integer, DataType::Kind::ApInt}, port.element.kind))
    if (const Range values = interpret(port.promised, port.element.bits, port.element.isSigned);
        values && values->signedBits() < 63)
      members.push_back(fmt::format(".asserted = {{{}, {}}}", values->low, values->high));
  return braced(members, ",\n     ");
}

} // namespace

std::string describeDesign(const Kernel &kernel, llvm::ArrayRef<std::string> readAhead) {
  static const char *const controlNames[] = {"Handshake", "Chain", "None"};
  Landmarks landmarks(kernel);
  std::string ports;
  for (const Port &port : kernel.ports)
    ports += fmt::format("    {},\n", describePort(kernel, port, landmarks,
                                                   llvm::is_contained(readAhead, port.name)));
  const Behaviour behaviour = behaviourOf(kernel);
  return fmt::format(R"(const weir::sim::Design weir::sim::design = {{
  .symbol = "{0}",
  .source = __real_{0},
  .control = Control::{1},
  .controlBundle = "{2}",
  .invoke = weirInvoke,
  .ports = {{
{3}  }},
  .landmarks = {4},
  .prints = {5},
  .hasEndlessLoop = {6},
  .hasTasks = {7},
  .dependsOnTiming = {8},
}};
)",
                     kernel.symbol, controlNames[static_cast<int>(kernel.control)],
                     kernel.controlBundle, ports, braced(landmarks.general), behaviour.prints,
                     behaviour.hasEndlessLoop, behaviour.hasTasks, behaviour.dependsOnTiming);
}

} // namespace testbench
} // namespace weir
