#include "weir/Hardware/Netlist.h"

#include "weir/Graph/Evaluate.h"

#include <llvm/ADT/Hashing.h>
#include <llvm/ADT/STLExtras.h>

namespace weir::hardware {
namespace {

using llvm::APInt;
using Kind = Net::Kind;

LanePoint moved(LanePoint point, const Lane *lane, unsigned index) {
  point.insert(point.begin(), {lane, index});
  return point;
}

unsigned indexAt(const LanePoint &point, const Lane *lane) {
  return llvm::find_if(point, [&](const auto &entry) { return entry.first == lane; })->second;
}

APInt evaluateAt(const Net &net, const LanePoint &point) {
  if (net.is(Opcode::Bundle))
    return valueAt(*net.operands[indexAt(point, net.lane)], point);
  const Net &first = *net.operands.front();
  if (net.is(Opcode::Pick))
    return valueAt(first, moved(point, net.lane, valueAt(*net.operands[1], point).getZExtValue()));
  if (net.is(Opcode::Pack)) {
    APInt word(net.width, 0);
    for (unsigned index = 0; index < net.lane->count; ++index)
      word.insertBits(valueAt(first, moved(point, net.lane, index)), index * first.width);
    return word;
  }
  llvm::SmallVector<APInt, 3> operands;
  for (const Bits operand : net.operands)
    operands.push_back(valueAt(*operand, point));
  return evaluate(net.opcode, {net.width}, operands);
}

Lanes lanesOfLogic(const Net &net) {
  Lanes lanes = net.operands.front()->lanes;
  if (net.is(Opcode::Pack) || net.is(Opcode::Pick))
    lanes = withoutLane(lanes, net.lane);
  for (const Bits operand : llvm::drop_begin(net.operands))
    lanes = uniteLanes(lanes, operand->lanes);
  return net.is(Opcode::Bundle) ? uniteLanes(lanes, {net.lane}) : lanes;
}

/// The step along each lane, if the values are an affine function that fits a Verilog `int`.
std::optional<llvm::SmallVector<int64_t, 2>> fitSteps(const Net &net) {
  if (llvm::any_of(net.values, [](const APInt &value) { return value.getActiveBits() > 30; }))
    return std::nullopt;
  const auto at = [&](uint64_t flat) {
    return static_cast<int64_t>(net.values[flat].getZExtValue());
  };
  llvm::SmallVector<int64_t, 2> steps;
  uint64_t stride = net.values.size();
  for (const Lane *lane : net.lanes) {
    stride /= lane->count;
    steps.push_back(lane->count > 1 ? at(stride) - at(0) : 0);
  }
  for (uint64_t flat = 0; flat < net.values.size(); ++flat) {
    int64_t expected = at(0);
    for (const auto &[step, entry] : llvm::zip(steps, pointOf(net.lanes, flat)))
      expected += step * entry.second;
    if (expected != at(flat))
      return std::nullopt;
  }
  return steps;
}

/// Whether a static net reads better as a formula of lane indices than as a table.
bool isShortFormula(const Net &net, unsigned depth = 0) {
  constexpr unsigned deepest = 5;
  if (net.kind != Kind::Logic)
    return net.kind != Kind::Table && net.width <= 64;
  return depth < deepest && net.lane == nullptr && !net.is(Opcode::SExt) &&
         llvm::all_of(
             net.operands, [&](Bits operand) { return isShortFormula(*operand, depth + 1); });
}

} // namespace

bool Net::variesAlong(const Lane *other) const { return llvm::is_contained(lanes, other); }

unsigned Ram::writers() const {
  return llvm::count_if(ports,
                        [](const Access &port) { return static_cast<bool>(port.writeEnable); });
}

LanePoint pointOf(const Lanes &lanes, uint64_t flat) {
  LanePoint point(lanes.size());
  for (size_t position = lanes.size(); position-- > 0;) {
    point[position] = {lanes[position], flat % lanes[position]->count};
    flat /= lanes[position]->count;
  }
  return point;
}

const APInt &valueAt(const Net &net, const LanePoint &point) {
  uint64_t flat = 0;
  for (const Lane *lane : net.lanes)
    flat = flat * lane->count + indexAt(point, lane);
  return net.values[flat];
}

Netlist::Netlist(std::string moduleName, std::vector<Signal> moduleSignals)
    : name(std::move(moduleName)), signals(std::move(moduleSignals)) {
  for (const auto &[index, signal] : llvm::enumerate(signals))
    if (!signalIndex.emplace(signal.name, index).second)
      fail(error("signal-clash", signal.port != nullptr ? signal.port->location : Location{},
                 "two signals of the top module are named '" + signal.name + "'")
               .help("rename the argument, or give its interface pragma a name="));
}

Bits Netlist::add(Net net) {
  net.owner = this;
  net.id = nets.size();
  net.location = location;
  net.purpose = purpose;
  net.section = sections.size() - 1;
  return Bits(&nets.emplace_back(std::move(net)));
}

Bits Netlist::share(Net net) {
  llvm::hash_code hash =
      llvm::hash_combine(net.kind, net.opcode, net.width, llvm::hash_combine_range(net.values));
  for (const Bits operand : net.operands)
    hash = llvm::hash_combine(hash, operand->id);
  for (auto [entry, end] = shared.equal_range(hash); entry != end; ++entry) {
    const Net &old = *entry->second;
    if (old.kind == net.kind && old.opcode == net.opcode && old.width == net.width &&
        old.lanes == net.lanes && old.operands == net.operands && old.lane == net.lane &&
        old.isSigned == net.isSigned && old.values == net.values)
      return Bits(entry->second);
  }
  const Bits made = add(std::move(net));
  shared.emplace(hash, &*made);
  return made;
}

Bits Netlist::shareStatic(Net net) {
  if (llvm::all_equal(net.values))
    return constant(net.values.front());
  Net plain{.kind = Kind::Table, .width = net.width, .lanes = net.lanes, .values = net.values};
  if (auto steps = fitSteps(net)) {
    plain.kind = Kind::Affine;
    plain.steps = std::move(*steps);
  } else if (isShortFormula(net)) {
    return share(std::move(net));
  }
  return share(std::move(plain));
}

Bits Netlist::constant(const APInt &value) {
  return share({.kind = Kind::Constant, .width = value.getBitWidth(), .values = {value}});
}

Bits Netlist::constant(unsigned width, uint64_t value) {
  return constant(APInt(64, value).zextOrTrunc(width));
}

Bits Netlist::table(const Lanes &lanes, std::vector<APInt> values) {
  const unsigned width = values.front().getBitWidth();
  return shareStatic(
      {.kind = Kind::Table, .width = width, .lanes = lanes, .values = std::move(values)});
}

Bits Netlist::laneIndex(const Lanes &lanes, unsigned scale) {
  const uint64_t count = instances(lanes);
  const unsigned width = std::max(1U, llvm::Log2_64_Ceil((count - 1) * scale + 1));
  std::vector<APInt> values;
  values.reserve(count);
  for (uint64_t flat = 0; flat < count; ++flat)
    values.emplace_back(width, flat * scale);
  return table(lanes, std::move(values));
}

Bits Netlist::logic(Opcode opcode, unsigned width, llvm::ArrayRef<Bits> operands, const Lane *lane,
                    bool isSigned) {
  Net net{.opcode = opcode,
          .width = width,
          .operands = {operands.begin(), operands.end()},
          .lane = lane,
          .isSigned = isSigned};
  net.lanes = lanesOfLogic(net);
  if (!llvm::all_of(operands, [](Bits operand) { return operand->isStatic(); }))
    return share(std::move(net));
  for (uint64_t flat = 0, count = instances(net.lanes); flat < count; ++flat)
    net.values.push_back(evaluateAt(net, pointOf(net.lanes, flat)));
  return shareStatic(std::move(net));
}

Bits Netlist::wire(std::string wireName, unsigned width, const Lanes &lanes) {
  return add({.kind = Kind::Wire, .width = width, .lanes = lanes, .name = std::move(wireName)});
}

void Netlist::drive(Bits wire, Bits value) {
  if (wire.width() != value.width() || uniteLanes(wire->lanes, value->lanes) != wire->lanes)
    bug(wire->location, "'" + wire->name + "' is driven by a net of another shape");
  wire->operands = {value};
  wire->drivenIn = sections.size() - 1;
}

Bits Netlist::reg(std::string regName, unsigned width, const Lanes &lanes) {
  return add({.kind = Kind::Register, .width = width, .lanes = lanes, .name = std::move(regName)});
}

Bits Netlist::state(std::string regName, unsigned width, const Lanes &lanes) {
  const Bits made = reg(std::move(regName), width, lanes);
  made->resets = true;
  return made;
}

void Netlist::update(Bits reg, Bits next, Bits enable) {
  drive(reg, next);
  // Factors stay apart, so that a simulator need not visit every lane to find none enabled.
  reg->operands.push_back(boolean(true));
  llvm::SmallVector<Bits> factors = {enable ? enable : boolean(true)};
  while (!factors.empty()) {
    const Bits factor = factors.pop_back_val();
    Bits &common = reg->operands[1];
    if (factor->lanes.empty())
      common = common.isAllOnes() ? factor : logic(Opcode::And, 1, {factor, common});
    else if (factor->is(Opcode::And))
      llvm::append_range(factors, factor->operands);
    else
      reg->operands.push_back(factor);
  }
}

Bits Netlist::delay(std::string regName, Bits value, Bits enable) {
  if (value->isStatic())
    return value;
  enable = enable ? enable : boolean(true);
  Bits &delayed = delays[{value->id, enable->id}];
  if (!delayed) {
    delayed = reg(std::move(regName), value.width(), uniteLanes(value->lanes, enable->lanes));
    update(delayed, value, enable);
  }
  return delayed;
}

Bits Netlist::pulse(std::string regName, Bits value) {
  if (value.isZero())
    return value;
  const Bits made = state(std::move(regName), 1, value->lanes);
  update(made, value);
  return made;
}

Ram &Netlist::addRam(Ram ram) {
  ram.section = sections.size() - 1;
  Ram &added = rams.emplace_back(std::move(ram));
  for (const Ram::Access &port : added.ports)
    if (port.readData)
      port.readData->ram = &added;
  return added;
}

const Signal &Netlist::signalNamed(const std::string &signal) const {
  const auto found = signalIndex.find(signal);
  if (found == signalIndex.end())
    bug(location, "the top module has no signal '" + signal + "'");
  return signals[found->second];
}

Bits Netlist::input(const std::string &signal) {
  Bits &pin = pins[signal];
  if (!pin)
    pin = add({.kind = Kind::Pin, .width = signalNamed(signal).width, .name = signal});
  return pin;
}

void Netlist::output(const std::string &signal, Bits value) {
  const Signal &target = signalNamed(signal);
  outputs.push_back({target, value.resize(target.width)});
}

void Netlist::probe(const std::string &signal, Bits value) {
  outputs.push_back({{signal, value.width(), false, true}, value, true});
}

Bits Netlist::inReset() {
  return hasSignal("ap_rst") ? input("ap_rst") : logic(Opcode::Not, 1, {input("ap_rst_n")});
}

const Lane *Netlist::bankLane(unsigned position, unsigned count) {
  // Ids rise with the position, so that a memory's banks are in row-major order.
  const auto id = static_cast<unsigned>(firstBankLane * (position + 1) + bankLanes.size());
  return &bankLanes.try_emplace({position, count}, Lane{id, count}).first->second;
}

std::vector<bool> Netlist::liveNets(bool inSimulation) const {
  std::vector<Bits> pending;
  for (const Output &root : outputs)
    if (inSimulation || !root.isProbe)
      pending.push_back(root.value);
  for (const Message &message : inSimulation ? messages : std::vector<Message>{}) {
    pending.push_back(message.when);
    llvm::append_range(pending, message.arguments);
  }
  std::vector<bool> live(nets.size());
  while (!pending.empty()) {
    const Net &net = *pending.back();
    pending.pop_back();
    if (live[net.id])
      continue;
    live[net.id] = true;
    llvm::append_range(pending, net.operands);
    if (net.ram != nullptr)
      llvm::append_range(pending, inputsOf(*net.ram));
    else if (net.instance != nullptr)
      llvm::append_range(pending, llvm::make_second_range(net.instance->inputs));
    else if ((net.kind == Kind::Wire || net.kind == Kind::Register) && net.operands.empty())
      bug(net.location, "nothing drives '" + net.name + "'");
  }
  return live;
}

bool isLive(const Ram &ram, const std::vector<bool> &liveNets) {
  return llvm::any_of(ram.ports, [&](const Ram::Access &port) {
    return port.readData && liveNets[port.readData->id];
  });
}

std::vector<Bits> inputsOf(const Ram &ram) {
  std::vector<Bits> inputs;
  for (const Ram::Access &port : ram.ports)
    for (const Bits input : {port.address, port.writeEnable, port.writeData, port.readEnable})
      if (input)
        inputs.push_back(input);
  return inputs;
}

} // namespace weir::hardware
