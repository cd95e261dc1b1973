#include "weir/Target/Timing.h"

#include "weir/Graph/Calls.h"
#include "weir/Graph/Constraints.h"
#include "weir/Graph/Pragmas.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/MathExtras.h>
#include <llvm/Support/Regex.h>

#include <algorithm>
#include <bit>

namespace weir {
namespace {

/// Larger tables are read through a register, and far larger ones from block RAM.
constexpr uint64_t smallRomWords = 64;
constexpr uint64_t lutRomWords = 1024;
constexpr unsigned minShiftRegisterLength = 3;

uint32_t mix(uint32_t a, uint32_t b) {
  const uint64_t product = ((uint64_t{a} << 32) | b) * 0x9e3779b97f4a7c15ULL;
  return static_cast<uint32_t>(product >> 32 ^ product) | 1U;
}

Arrival settledAt(const Op &op, unsigned time) {
  return {.time = time, .lowTime = time, .identity = mix(op.id, 1)};
}

const Arrival &latest(llvm::ArrayRef<Arrival> operands) {
  return *llvm::max_element(operands, [](const Arrival &a, const Arrival &b) {
    return std::tie(a.time, a.inputCount, a.identity) < std::tie(b.time, b.inputCount, b.identity);
  });
}

/// The same bits at other positions, where they no longer share a LUT's inputs with `source`.
Arrival moved(const Op &op, Arrival source) {
  source.lowTime = source.time;
  source.rippleBits = 0;
  source.identity = mix(op.id, 1);
  for (unsigned i = 0; i < source.inputCount; ++i)
    source.inputs[i] = mix(op.id, source.inputs[i]);
  return source;
}

/// Adds an input to the LUT, if it has room.
bool addInput(Arrival &lut, uint32_t identity, unsigned capacity) {
  if (llvm::is_contained(llvm::ArrayRef(lut.inputs.data(), lut.inputCount), identity))
    return true;
  if (lut.inputCount == capacity)
    return false;
  lut.inputs[lut.inputCount++] = identity;
  return true;
}

unsigned knownTrailingZeros(const Op &value) {
  if (value.is(Opcode::Constant))
    return value.value.countr_zero();
  if (value.is(Opcode::Shl))
    return value.operands[1]->asConstant().value_or(0);
  if (value.is(Opcode::Mul))
    return knownTrailingZeros(*value.operands[0]) + knownTrailingZeros(*value.operands[1]);
  if (value.is(Opcode::ZExt) || value.is(Opcode::Concat))
    return knownTrailingZeros(*value.operands[0]);
  return 0;
}

unsigned varyingBits(const Op &value) {
  if (value.isStatic)
    return 0;
  const unsigned bits = significanceOf(value).bits;
  return bits - std::min(bits - 1, knownTrailingZeros(value));
}

/// The product of the dimensions that an access chooses from at run time.
uint64_t choicesOf(const Op &access, bool onlyBanks) {
  uint64_t choices = 1;
  for (const auto &[dimension, subscript] :
       llvm::zip(access.memory->dimensions, access.subscripts()))
    if (!subscript->isStatic && (dimension.isBanked || !onlyBanks))
      choices *= dimension.size;
  return choices;
}

bool isRom(const Memory &memory) { return !ramPortsOf(memory) && !memory.isRegisters(); }

bool isOnBus(const Op &op) {
  return op.memory != nullptr && op.memory->port != nullptr &&
         op.memory->port->protocol == Protocol::AxiMaster;
}

unsigned levelsOf(uint64_t leaves, unsigned radix) {
  unsigned levels = 0;
  for (; leaves > 1; ++levels)
    leaves = llvm::divideCeil(leaves, radix);
  return levels;
}

bool isBlockRam(const Memory &memory) {
  const uint64_t words = memory.elements() / memory.banks();
  return isRom(memory)
             ? words > smallRomWords * 4
             : memory.port != nullptr || memory.storageImpl == "bram" || words > smallRomWords;
}

/// The delays of the part's speed grade, in percent of those of its family's default part.
unsigned gradePercentOf(const Device &device) {
  llvm::SmallVector<llvm::StringRef, 3> groups;
  if (!llvm::Regex("-([123])[A-Za-z]*(-|$)").match(device.part, &groups))
    return 100;
  const bool isSlowest = groups[1] == "1";
  if (device.family == Family::Series7)
    return isSlowest ? 100 : 87;
  return device.family == Family::UltraScalePlus && isSlowest ? 116 : 100;
}

} // namespace

Arrival Arrival::registered(const Op &value) {
  if (value.isStatic)
    return {};
  return {.identity = mix(value.id, 2)};
}

DelayModel::DelayModel(const Device &device)
    : hasTwoWriters(device.family != Family::Ice40), technology(technologyOf(device.family)),
      gradePercent(gradePercentOf(device)) {
  const uint64_t usable = device.clockPicoseconds - device.uncertaintyPicoseconds;
  available = std::max<uint64_t>(usable * 100 / gradePercent, overhead() + technology.lutDelay) -
              overhead();
}

DelayModel::DelayModel(const Device &device, const Kernel &kernel) : DelayModel(device) {
  cores = kernel.cores;
  counterparts = std::make_shared<llvm::DenseMap<const Memory *, Counterparts>>();
  for (const std::vector<Memory *> &set : findCounterparts(kernel)) {
    Counterparts all;
    llvm::StringSet<> declarations;
    for (const Memory *memory : set) {
      declarations.insert(memory->location.str());
      all.hasLatency |= !isRom(*memory) || memory->elements() / memory->banks() > smallRomWords;
      all.isBlock |= isBlockRam(*memory);
    }
    all.count = declarations.size();
    for (const Memory *memory : set)
      (*counterparts)[memory] = all;
  }
}

unsigned DelayModel::periodFor(unsigned time) const {
  return (uint64_t{time} + overhead()) * gradePercent / 100;
}

unsigned DelayModel::treeDelay(uint64_t inputs) const {
  return levelsOf(inputs, technology.lutInputs) * technology.lutDelay;
}

unsigned DelayModel::muxDelay(uint64_t choices) const {
  return levelsOf(choices, technology.lutInputs >= 6 ? 4 : 2) * technology.lutDelay;
}

unsigned DelayModel::tableDelay(uint64_t words) const {
  return technology.lutDelay + muxDelay(llvm::divideCeil(words, 1U << technology.lutInputs));
}

/// Subscripts are joined by wiring where the sizes within are powers of two, and else by adders.
unsigned DelayModel::addressDelay(const Op &access) const {
  uint64_t stride = 1;
  unsigned terms = 0;
  bool needsAdder = false;
  for (const auto &[dimension, subscript] :
       llvm::reverse(llvm::zip(access.memory->dimensions, access.subscripts()))) {
    if (dimension.isBanked)
      continue;
    if (!subscript->isStatic) {
      terms += std::popcount(stride);
      needsAdder |= std::popcount(stride) > 1;
    }
    stride *= dimension.size;
  }
  if (!needsAdder)
    return 0;
  return technology.carryDelay + (llvm::Log2_64_Ceil(stride) * technology.carryBitDelay) +
         (levelsOf(terms - 1, 2) * technology.lutDelay);
}

unsigned DelayModel::choiceDelay(unsigned sharers) const { return muxDelay(sharers); }

unsigned DelayModel::sharersInTimeOf(unsigned sharers) const {
  unsigned most = std::bit_ceil(sharers);
  while (choiceDelay(2 * most) == choiceDelay(sharers))
    most *= 2;
  return most;
}

unsigned DelayModel::sharersBefore(unsigned setup) const {
  unsigned most = maxSharers;
  while (most > 1 && choiceDelay(most) + setup > available)
    most /= 2;
  return most;
}

/// What a unit takes of the cycle in which it gets its operands.
unsigned DelayModel::setupOf(const Op &op) const {
  if (op.core != 0)
    return cores[op.core - 1].setup;
  return op.is(Opcode::Mul) ? technology.dspDelay : std::min(technology.dspDelay / 2, available);
}

unsigned DelayModel::mostSharers(const Op &op) const {
  const bool isProduct = op.is(Opcode::Mul) && dspBlocksOf(op, technology) == 1;
  return op.core != 0 || isProduct || op.is(Opcode::DotProduct) ? sharersBefore(setupOf(op)) : 1;
}

unsigned DelayModel::intervalOf(const Op &op) const {
  // One that is seldom needed has its unit to itself, and the pipeline waits if that is busy.
  return op.core != 0 && neededBit(op) == nullptr ? cores[op.core - 1].interval : 1;
}

unsigned DelayModel::latencyOf(const Op &op) const {
  if (op.core != 0)
    return cores[op.core - 1].latency;
  if (op.is(Opcode::Mul) && unitOf(op) != 0)
    return 1;
  if (op.is(Opcode::Mul))
    return dspBlocksOf(op, technology) != 0 && technology.dspDelay > available ? 2 : 0;
  if (op.is(Opcode::DotProduct))
    return op.operands.size() / 2;
  if (!op.is(Opcode::Load))
    return 0;
  if (isOnBus(op))
    return op.inBurst ? 0 : std::clamp(op.memory->port->readsOutstanding, 2U, 16U);
  if (op.memory->isRegisters())
    return 0;
  if (op.memory->readLatency != 0)
    return op.memory->readLatency;
  const bool isSmallRom = isRom(*op.memory) && choicesOf(op, false) <= smallRomWords;
  return isSmallRom && !counterpartsOf(*op.memory).hasLatency ? 0 : 1;
}

/// Packs a bitwise function into the LUTs of its latest operands where they have inputs to spare.
Arrival DelayModel::logic(const Op &op, llvm::ArrayRef<Arrival> operands) const {
  llvm::SmallVector<Arrival, 4> varying;
  for (const Arrival &operand : operands)
    if (!operand.isConstant())
      varying.push_back(operand);
  if (varying.size() <= 1)
    return varying.empty() ? Arrival{} : varying.front();

  unsigned time = 0;
  for (const Arrival &operand : varying)
    time = std::max(time, operand.time + (operand.inputCount == 0 ? technology.lutDelay : 0));
  Arrival packed = settledAt(op, time);
  const bool fits = llvm::all_of(varying, [&](const Arrival &operand) {
    if (operand.time + technology.lutDelay <= time)
      return addInput(packed, operand.identity, technology.lutInputs);
    return llvm::all_of(llvm::ArrayRef(operand.inputs.data(), operand.inputCount),
                        [&](uint32_t id) { return addInput(packed, id, technology.lutInputs); });
  });
  if (fits)
    return packed;

  Arrival fresh = settledAt(op, latest(varying).time + technology.lutDelay);
  for (const Arrival &operand : varying)
    addInput(fresh, operand.identity, technology.lutInputs);
  return fresh;
}

Arrival DelayModel::comparison(const Op &op, llvm::ArrayRef<Arrival> operands) const {
  const unsigned left = varyingBits(*op.operands[0]);
  const unsigned right = varyingBits(*op.operands[1]);
  if (op.operands[0]->width() == 1)
    return logic(op, operands);
  if (op.is(Opcode::SLt) && op.operands[1]->isZero())
    return moved(op, operands[0]);
  const unsigned start = latest(operands).time;
  if (!op.is(Opcode::Eq) && left + right > technology.lutInputs)
    return settledAt(op, start + technology.carryDelay +
                             std::max(left, right) * technology.carryBitDelay);

  uint64_t lastInputs = std::max(left + right, 1U);
  Arrival result = settledAt(op, start + treeDelay(lastInputs));
  if (lastInputs == 1)
    return result;
  while (lastInputs > technology.lutInputs)
    lastInputs = llvm::divideCeil(lastInputs, technology.lutInputs);
  for (unsigned i = 0; i < lastInputs; ++i)
    addInput(result, mix(op.id, 3 + i), technology.lutInputs);
  return result;
}

Arrival DelayModel::sum(const Op &op, llvm::ArrayRef<Arrival> operands) const {
  const Significance a = significanceOf(*op.operands[0]);
  const Significance b = significanceOf(*op.operands[1]);
  const unsigned bits = std::min(op.width(), std::max(a.bits, b.bits) + 1);
  if (op.width() == 1)
    return logic(op, operands);
  if (varyingBits(*op.operands[0]) + varyingBits(*op.operands[1]) <= technology.lutInputs / 2)
    return settledAt(op, latest(operands).time + technology.lutDelay);

  Arrival result = settledAt(op, 0);
  result.rippleBits = bits;
  for (const Arrival &operand : operands) {
    const unsigned remaining = bits - std::min(bits, operand.rippleBits);
    result.lowTime = std::max(result.lowTime, operand.lowTime + technology.carryDelay);
    result.time = std::max(result.time, operand.time + technology.carryDelay +
                                            remaining * technology.carryBitDelay);
  }
  return result;
}

Arrival DelayModel::product(const Op &op, llvm::ArrayRef<Arrival> operands) const {
  if (latencyOf(op) != 0)
    return settledAt(op, 0);
  const unsigned start = latest(operands).time;
  const unsigned adder = technology.carryDelay + op.width() * technology.carryBitDelay;
  if (const unsigned blocks = dspBlocksOf(op, technology))
    return settledAt(op, start + technology.dspDelay + levelsOf(blocks, 2) * adder);
  const unsigned left = varyingBits(*op.operands[0]);
  const unsigned right = varyingBits(*op.operands[1]);
  if (left + right <= technology.lutInputs)
    return settledAt(op, start + technology.lutDelay);
  const unsigned rows =
      std::min(significanceOf(*op.operands[0]).bits, significanceOf(*op.operands[1]).bits);
  return settledAt(op, start + levelsOf(rows, 2) * technology.lutDelay + adder);
}

/// Shifts, and choices of a field or lane: wiring at a static position, else a tree of muxes.
Arrival DelayModel::selection(const Op &op, llvm::ArrayRef<Arrival> operands) const {
  const Op &position = *op.operands.back();
  if (position.isStatic)
    return op.is(Opcode::Extract) && position.isZero() && op.width() > 1
               ? operands.front()
               : moved(op, latest(operands));
  if (op.is(Opcode::Extract) && op.operands.front()->isStatic && varyingBits(position) < 16)
    return settledAt(op, latest(operands).time + tableDelay(uint64_t{1} << varyingBits(position)));
  const unsigned reach = op.is(Opcode::Pick) ? op.lane->count : op.operands.front()->width();
  const unsigned useful = llvm::Log2_32_Ceil(std::max(reach, 2U));
  const unsigned stride = std::min(knownTrailingZeros(position), useful - 1);
  const unsigned bits = std::min(varyingBits(position), useful - stride);
  const bool masks =
      op.is(Opcode::Insert) || (!op.is(Opcode::Pick) && varyingBits(position) > bits);
  return settledAt(op, latest(operands).time + muxDelay(uint64_t{1} << bits) +
                           (masks ? technology.lutDelay : 0));
}

Arrival DelayModel::load(const Op &op, llvm::ArrayRef<Arrival> operands) const {
  const Memory &memory = *op.memory;
  if (isOnBus(op))
    return settledAt(op, technology.lutDelay);
  const Counterparts others = counterpartsOf(memory);
  const unsigned choice = muxDelay(others.count);
  if (latencyOf(op) == 0) {
    const uint64_t choices = choicesOf(op, false);
    if (choices == 1)
      return settledAt(op, choice);
    const bool isConstant = memory.role == Memory::Role::Rom;
    return settledAt(op, latest(operands.drop_back()).time + addressDelay(op) + choice +
                             (isConstant ? tableDelay(choices) : muxDelay(choices)));
  }
  const bool isBlock = others.isBlock || isBlockRam(memory);
  // One LUT holds the word while the pipeline stalls.
  return settledAt(op, (isBlock ? technology.blockRamDelay : 0) + technology.lutDelay +
                           muxDelay(choicesOf(op, true) * others.count));
}

Arrival DelayModel::arrivalOf(const Op &op, llvm::ArrayRef<Arrival> operands) const {
  if (op.core != 0)
    return settledAt(op, 0);
  switch (op.opcode) {
  case Opcode::Add:
  case Opcode::Sub:
    return sum(op, operands);
  case Opcode::Mul:
    return product(op, operands);
  case Opcode::And:
  case Opcode::Or:
  case Opcode::Xor:
  case Opcode::Not:
  case Opcode::Select:
    return logic(op, operands);
  case Opcode::Eq:
  case Opcode::ULt:
  case Opcode::SLt:
    return comparison(op, operands);
  case Opcode::Shl:
  case Opcode::LShr:
  case Opcode::AShr:
  case Opcode::Extract:
  case Opcode::Insert:
  case Opcode::Pick:
    return selection(op, operands);
  case Opcode::ZExt:
  case Opcode::SExt:
  case Opcode::Argument:
  case Opcode::Bitcast:
    return operands.front();
  case Opcode::Concat:
  case Opcode::Pack:
  case Opcode::Bundle:
    return moved(op, latest(operands));
  case Opcode::Load:
    return load(op, operands);
  case Opcode::DotProduct:
    return settledAt(op, 0);
  case Opcode::Read:
    return settledAt(op, technology.lutDelay);
  default:
    if (!op.isEffect() && !op.isLeaf())
      bug(op.location, std::string(nameOf(op.opcode)) + " was not lowered before scheduling");
    return settledAt(op, 0);
  }
}

unsigned DelayModel::finishOf(const Op &op, llvm::ArrayRef<Arrival> operands,
                              const Arrival &result) const {
  if (!op.isEffect() && latencyOf(op) != 0) {
    const unsigned choice = choiceDelay(turns.lookup(&op).sharers);
    if (neededBit(op) != nullptr)
      return std::max(latest(operands.drop_back()).time + choice,
                      operands.back().time + technology.stallDelay);
    const unsigned setup = op.core != 0 || unitOf(op) != 0
                               ? setupOf(op)
                               : std::min(technology.dspDelay / 2, available);
    // The last operand of a cascade goes straight into a register.
    const auto factors = operands.drop_back(op.is(Opcode::DotProduct) ? 1 : 0);
    return choice + std::max(latest(factors).time + setup, operands.back().time);
  }
  if (!op.isEffect())
    return result.time;

  const unsigned data = operands.size() > 1 ? latest(operands.drop_back()).time : 0;
  const unsigned predicate = operands.back().time;
  if (op.is(Opcode::Read) || op.is(Opcode::Write) || isOnBus(op))
    return std::max(data + technology.lutDelay / 2, predicate + technology.stallDelay);
  if (!op.isAccess())
    return result.time;
  if (op.is(Opcode::Load) && latencyOf(op) == 0)
    return result.time;
  const auto subscripts = operands.drop_back().take_back(op.subscripts().size());
  const unsigned address =
      std::max(data, subscripts.empty() ? 0 : latest(subscripts).time + addressDelay(op));
  if (isRom(*op.memory))
    return std::max(address + tableDelay(std::min(choicesOf(op, false), lutRomWords)), predicate);
  const unsigned decode =
      op.is(Opcode::Store) ? treeDelay(llvm::Log2_64_Ceil(choicesOf(op, true))) : 0;
  const unsigned setup = op.memory->isRegisters() ? 0 : technology.lutDelay;
  return std::max(address + decode, predicate) + setup;
}

bool DelayModel::hasLateAddress(const Op &op, llvm::ArrayRef<Arrival> operands) const {
  return op.is(Opcode::Load) && isRom(*op.memory) && !op.subscripts().empty() &&
         op.width() > llvm::Log2_64_Ceil(choicesOf(op, false)) &&
         latest(operands.drop_back()).time > 2 * technology.lutDelay;
}

Arrival DelayModel::delayed(const Op &value, unsigned registers) const {
  Arrival arrival = Arrival::registered(value);
  if (registers >= minShiftRegisterLength)
    arrival.time = arrival.lowTime = technology.shiftRegisterDelay;
  return arrival;
}

Arrival DelayModel::bypassed(const Op &variable, const Arrival &next) const {
  const Arrival valid{.identity = mix(variable.id, 3)};
  return logic(variable, {next, Arrival::registered(variable), valid});
}

} // namespace weir
