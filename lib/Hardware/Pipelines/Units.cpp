#include "Units.h"

#include "Segment.h"
#include "weir/Target/Technology.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

namespace weir::hardware {
namespace {

using Client = Units::Client;

bool isUnsignedDivision(const Op &op) { return op.is(Opcode::UDiv) || op.is(Opcode::URem); }

/// The same instances along other lanes, in row-major order. Any further ones are zero.
Bits relaid(Bits value, const Lanes &from, const Lanes &to) {
  if (from == to || value->lanes.empty())
    return value;
  return unpack(to, packAll(from, value).resize(value.width() * instances(to)));
}

class UnitBuilder {
public:
  UnitBuilder(Netlist &target, const Kernel &kernel, const Device &chip,
              llvm::MutableArrayRef<Client> served)
      : netlist(target), device(chip), clients(served),
        widest(*llvm::max_element(clients,
                                  [](const Client &a, const Client &b) {
                                    return instances(a.op->lanes) < instances(b.op->lanes);
                                  })
                    ->op),
        core(widest.core != 0 ? &kernel.cores[widest.core - 1] : nullptr),
        name(fmt::format("{}_unit{}", core ? core->name : std::string(nameOf(widest.opcode)),
                         kernel.schedule()[widest].unit)),
        enables(kernel.schedule()[widest].latency, netlist.boolean(true)) {}

  void build();

private:
  void orderFactors();
  Bits multiplexed(size_t place, unsigned width);
  void connectArguments(Bits enable);
  Bits buildProduct();
  Bits buildCascade();
  Bits buildPipelined();
  Bits buildIterative();

  Netlist &netlist;
  const Device &device;
  llvm::MutableArrayRef<Client> clients;
  /// The unit has the lanes of this operation.
  const Op &widest;
  const Core *core;
  std::string name;
  std::vector<Bits> enables;
  /// Those of the core's function.
  Arguments arguments;
  std::optional<Circuit> circuit;
};

Bits UnitBuilder::multiplexed(size_t place, unsigned width) {
  std::vector<Choice> choices;
  for (const Client &client : clients) {
    const bool isSigned = core == nullptr || (core->isSigned && !isUnsignedDivision(*client.op));
    const Bits value =
        relaid(client.operands[place], client.op->lanes, widest.lanes).resize(width, isSigned);
    const auto same = std::ranges::find(choices, value, &Choice::value);
    if (same == choices.end())
      choices.push_back({client.isSelected, value});
    else
      same->condition = same->condition | client.isSelected;
  }
  if (choices.size() <= 2)
    return lastOf(choices).named(fmt::format("{}_in{}", name, place));
  std::vector<Bits> terms;
  for (const auto &[condition, value] : choices)
    terms.push_back(select(condition, value, value.like(0)));
  // A tree, since synthesis keeps much of the shape that it is given.
  for (size_t next = 0; next + 1 < terms.size(); next += 2)
    terms.push_back(terms[next] | terms[next + 1]);
  return terms.back().named(fmt::format("{}_in{}", name, place));
}

/// Makes every factor signed, and puts the wider one of each product first.
void UnitBuilder::orderFactors() {
  for (Client &client : clients) {
    for (auto [source, factor] : llvm::zip(client.op->operands, client.operands)) {
      const Significance significance = significanceOf(*source);
      factor = factor.resize(significance.bits).resize(significance.signedBits());
    }
    if (client.operands[0].width() < client.operands[1].width())
      std::swap(client.operands[0], client.operands[1]);
  }
}

Bits UnitBuilder::buildProduct() {
  orderFactors();
  std::array<unsigned, 3> widths{};
  for (const Client &client : clients)
    widths = {std::max(widths[0], client.operands[0].width()),
              std::max(widths[1], client.operands[1].width()),
              std::max(widths[2], client.result.width())};
  const Bits wide = multiplexed(0, widths[0]);
  const Bits product = multiply(wide, multiplexed(1, widths[1]), widths[2], true);
  product->source = &widest;
  return product;
}

Bits UnitBuilder::buildCascade() {
  llvm::SmallVector<Bits> operands;
  for (const auto &[place, operand] : llvm::enumerate(widest.operands))
    operands.push_back(multiplexed(place, operand->width()));
  return buildDotProduct(widest, operands, concat(enables), device);
}

/// With an `enable`, they are registers.
void UnitBuilder::connectArguments(Bits enable) {
  for (size_t place = 0; place < clients.front().operands.size(); ++place) {
    const Port &port = core->logic->ports[place];
    Bits value = multiplexed(place, port.element.bits);
    if (enable)
      value = netlist.delay(fmt::format("{}_{}", name, port.name), value, enable);
    arguments[&port] = {value, value};
  }
}

Bits UnitBuilder::buildPipelined() {
  connectArguments({});
  Segment stages(*circuit, {.name = name,
                            .ops = core->logic->body->top,
                            .length = core->latency,
                            .ii = 1,
                            .callArrives = netlist.boolean(true),
                            .enables = enables});
  return stages.valueAt(*core->logic->body->returned, core->latency - 1);
}

Bits UnitBuilder::buildIterative() {
  Bits starts = netlist.boolean(false);
  for (const Client &client : clients)
    starts = starts | client.starts;
  connectArguments(starts.named(name + "_starts"));
  circuit->buildRegion(core->logic->body->top, starts);
  return circuit->steady(*core->logic->body->returned);
}

void UnitBuilder::build() {
  if (core != nullptr)
    circuit.emplace(netlist, *core->logic, device, arguments);
  netlist.location = widest.location;
  netlist.beginSection(fmt::format("Unit {}, for {} operation{}", name, clients.size(),
                                   clients.size() == 1 ? "" : "s"));
  for (const Client &client : clients)
    for (auto [enable, own] : llvm::zip(enables, client.enables))
      enable = enable & own;
  const bool isRegistered = core ? core->interval > 1 : widest.is(Opcode::DotProduct);
  const Bits output = core ? (isRegistered ? buildIterative() : buildPipelined())
                           : (isRegistered ? buildCascade() : buildProduct());
  for (const Client &client : clients) {
    const Op &op = *client.op;
    Bits result = output;
    // A divider gives the remainder above the quotient.
    if (const unsigned half = output.width() / 2;
        op.opcode >= Opcode::UDiv && op.opcode <= Opcode::SRem)
      result = output.slice(op.is(Opcode::URem) || op.is(Opcode::SRem) ? half : 0, half);
    if (!isRegistered && !client.isEarly)
      result = netlist.delay(name + "_out", result, enables.back());
    const unsigned width = client.result.width();
    result = relaid(result.resize(std::min(width, result.width())), widest.lanes, op.lanes);
    netlist.drive(client.result, result.resize(width, core != nullptr && core->isSigned));
  }
}

} // namespace

Units::Units(Netlist &target, const Kernel &source, const Device &chip)
    : netlist(target), kernel(source), device(chip) {
  std::map<unsigned, Unit *> numbered;
  findUnits(kernel.body->top, numbered);
}

void Units::findUnits(const Region &region, std::map<unsigned, Unit *> &numbered) {
  for (const Op *op : region) {
    for (const Task *task : op->tasks) {
      std::map<unsigned, Unit *> own;
      findUnits(task->body, own);
    }
    if (op->is(Opcode::Loop))
      findUnits(op->loop->body, numbered);
    if (const unsigned number = kernel.schedule()[*op].unit) {
      Unit *&unit = numbered[number];
      unitOf[op->id] = unit = unit ? unit : &units.emplace_back();
      ++unit->expected;
    }
  }
}

void Units::add(Client client) {
  Unit &unit = *unitOf.at(client.op->id);
  unit.clients.push_back(std::move(client));
  if (unit.clients.size() == unit.expected)
    complete.push_back(&unit);
}

void Units::buildComplete() {
  if (complete.empty())
    return;
  const std::string section = netlist.sections.back();
  for (Unit *unit : std::exchange(complete, {})) {
    std::vector<Client> clients = std::exchange(unit->clients, {});
    UnitBuilder(netlist, kernel, device, clients).build();
  }
  netlist.beginSection(section);
}

} // namespace weir::hardware
