#include "weir/Hardware/Resources.h"

#include "Gates.h"
#include "Presence.h"
#include "RamCost.h"
#include "weir/Target/Technology.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/SaveAndRestore.h>

#include <set>

namespace weir {
namespace {

using namespace hardware;
using Bit = Gates::Bit;
using Word = std::vector<Bit>;

/// Shorter carry chains become plain logic.
constexpr size_t shortestChain = 3;

Word inverted(Word word) {
  for (Bit &bit : word)
    bit = Gates::invert(bit);
  return word;
}

/// Keeps the bits that any instance of the static `mask` keeps.
Word masked(Word word, const Net &mask) {
  llvm::APInt kept(mask.width, 0);
  for (const llvm::APInt &value : mask.values)
    kept |= value;
  for (const auto &[position, bit] : llvm::enumerate(word))
    bit = kept[position] ? bit : Gates::zero;
  return word;
}

/// Takes one instance of each net apart into gates, the way that Yosys does.
class Estimator {
public:
  Estimator(const Netlist &source, const Device &device)
      : netlist(source), family(device.family), technology(technologyOf(family)),
        gates(technology.lutInputs, family != Family::Ice40), words(source.nets.size()),
        presences(findPresences(source)) {}

  std::vector<std::pair<Purpose, Resources>> run();

private:
  /// What something takes if the bit is needed.
  struct Charge {
    Bit bit;
    Resources resources;
  };

  unsigned accountOf(const Net &net);
  const Word &wordOf(const Net &net);
  const Word &wordOf(Bits net) { return wordOf(*net); }
  Word translate(const Net &net);
  Word logic(const Net &net);
  Word wiring(const Net &net);
  Bit choice(const Net &net, Bit condition, Bit ifTrue, Bit ifFalse);
  Word outputsOf(Bit cell, unsigned width, double lutsPerBit = 0);
  Word sum(const Word &a, const Word &b, Bit carry);
  Bit less(Word a, Word b, bool isSigned);
  Word shifted(const Net &net);
  Word product(const Net &net);
  Word readData(const Net &net);
  Word romData(const Ram &rom, const Ram::Access &port);
  void connectRegister(const Net &net);
  void connectRam(const Ram &ram, Bit cell);
  void connectInstance(const Instance &instance);

  const Netlist &netlist;
  Family family;
  const Technology &technology;
  Gates gates;
  std::vector<Word> words;
  std::vector<Presence> presences;
  std::vector<bool> isEntered = std::vector<bool>(words.size());
  /// The cells that stand for some instances of a gate.
  std::set<Bit> pickedGates;
  std::map<unsigned, Bit> enableCells;
  std::map<const Ram *, Bit> ramCells;
  std::map<const Instance *, Bit> instanceCells;
  std::vector<Charge> charges;
  llvm::MapVector<Purpose, Resources> accounts;
};

/// Whether a register was made after its inputs, and so is in no cycle of its own.
bool isDelay(const Net &net) {
  return !net.resets && net.operands.size() == 2 && net.operands[0]->id < net.id &&
         net.operands[0]->kind != Net::Kind::Wire;
}

unsigned Estimator::accountOf(const Net &net) {
  const auto *entry = accounts.try_emplace(net.purpose).first;
  return entry - accounts.begin();
}

const Word &Estimator::wordOf(const Net &net) {
  if (words[net.id].empty()) {
    const llvm::SaveAndRestore copies(gates.copies, static_cast<double>(instances(net.lanes)) *
                                                        presences[net.id].built);
    const llvm::SaveAndRestore account(gates.account, accountOf(net));
    // A net that is reached again closes a cycle through a delay, so cells stand in for it.
    if (isEntered[net.id])
      return words[net.id] = outputsOf(Gates::zero, net.width);
    isEntered[net.id] = true;
    Word word = translate(net);
    for (const auto &[standIn, bit] : llvm::zip(words[net.id], word))
      gates.addInputs(standIn, bit);
    words[net.id] = std::move(word);
  }
  return words[net.id];
}

Word Estimator::outputsOf(Bit cell, unsigned width, double lutsPerBit) {
  Word word;
  for (unsigned bit = 0; bit < width; ++bit)
    word.push_back(gates.cell(cell, lutsPerBit));
  return word;
}

Word Estimator::translate(const Net &net) {
  Word word;
  if (net.isStatic()) {
    // The last instance stands for all.
    for (unsigned bit = 0; bit < net.width; ++bit)
      word.push_back(net.values.back()[bit] ? Gates::one : Gates::zero);
    return word;
  }
  if (net.kind == Net::Kind::Logic)
    return logic(net);
  if (net.ram != nullptr)
    return readData(net);
  if (net.instance != nullptr)
    return outputsOf(instanceCells[net.instance] = gates.cell(), net.width);
  if (net.kind == Net::Kind::Wire)
    return wordOf(net.operands[0]);
  if (net.kind == Net::Kind::Pin || !isDelay(net))
    return outputsOf(Gates::zero, net.width);
  // An enable may depend on the register itself, so a cell stands in for it.
  Bit &enable = enableCells[net.operands[1]->id];
  if (enable == Gates::zero)
    enable = gates.cell();
  for (const Bit next : wordOf(net.operands[0]))
    word.push_back(gates.delay(next, enable));
  return word;
}

Word Estimator::wiring(const Net &net) {
  Word word = wordOf(net.operands[0]);
  switch (net.opcode) {
  case Opcode::ZExt:
  case Opcode::SExt:
    word.resize(net.width, net.is(Opcode::SExt) ? word.back() : Gates::zero);
    return word;
  case Opcode::Concat:
    for (const Bits part : llvm::drop_begin(net.operands))
      llvm::append_range(word, wordOf(part));
    return word;
  case Opcode::Extract:
    if (net.operands[1]->lanes.empty())
      return llvm::ArrayRef(word).slice(net.operands[1]->values[0].getZExtValue(), net.width);
    return outputsOf(gates.cell(word), net.width);
  case Opcode::Bundle:
    for (const Bits part : llvm::drop_begin(net.operands))
      llvm::append_range(word, wordOf(part));
    return outputsOf(gates.cell(word), net.width);
  default:
    // A `Pick` or `Pack`: other instances of the same bits.
    const Word source = std::exchange(word, {});
    std::map<Bit, Bit> twins;
    for (unsigned index = 0; index < net.width; ++index) {
      if (index % source.size() == 0)
        twins = {{Gates::zero, Gates::zero}, {Gates::one, Gates::one}};
      const Bit bit = source[index % source.size()];
      if (!twins.contains(bit))
        twins[bit] = gates.cell(bit);
      if (gates.isGate(bit) && net.totalBits() < net.operands[0]->totalBits())
        pickedGates.insert(twins[bit] / 2);
      word.push_back(twins[bit]);
    }
    return word;
  }
}

/// A condition that is constant in the last instance may choose the other side elsewhere.
Bit Estimator::choice(const Net &net, Bit condition, Bit ifTrue, Bit ifFalse) {
  const Bit chosen = gates.select(condition, ifTrue, ifFalse);
  const Net &decider = *net.operands[0];
  if (!Gates::isConstant(condition) || decider.lanes.empty())
    return chosen;
  const Bit other = condition == Gates::one ? ifFalse : ifTrue;
  if (Gates::isConstant(chosen) && decider.isStatic() && !Gates::isConstant(other))
    return other;
  // What each instance has for itself goes where it is not chosen; what they share stays.
  if (gates.copiesOf(other) < gates.copies)
    gates.standsFor(chosen, other);
  return chosen;
}

Word Estimator::logic(const Net &net) {
  const auto operand = [&](unsigned index) -> const Word & { return wordOf(net.operands[index]); };
  const auto bitwise = [&](auto gate) {
    Word word;
    for (const auto &[a, b] :
         llvm::zip(operand(net.operands.size() - 2), operand(net.operands.size() - 1)))
      word.push_back(gate(a, b));
    return word;
  };
  const auto differ = [&](Bit a, Bit b) { return gates.differ(a, b); };
  switch (net.opcode) {
  case Opcode::Not:
    return inverted(operand(0));
  case Opcode::And:
    for (const unsigned side : {0, 1})
      if (net.operands[side]->kind == Net::Kind::Table)
        return masked(operand(1 - side), *net.operands[side]);
    return bitwise([&](Bit a, Bit b) { return gates.both(a, b); });
  case Opcode::Or:
    return bitwise([&](Bit a, Bit b) { return gates.either(a, b); });
  case Opcode::Xor:
    return bitwise(differ);
  case Opcode::Select:
    return bitwise([&](Bit a, Bit b) { return choice(net, operand(0).front(), a, b); });
  case Opcode::Eq:
    return {gates.all(inverted(bitwise(differ)))};
  case Opcode::ULt:
  case Opcode::SLt:
    return {less(operand(0), operand(1), net.is(Opcode::SLt))};
  case Opcode::Add:
    return sum(operand(0), operand(1), Gates::zero);
  case Opcode::Sub:
    return sum(operand(0), inverted(operand(1)), Gates::one);
  case Opcode::Mul:
    return product(net);
  case Opcode::Shl:
  case Opcode::LShr:
  case Opcode::AShr:
    return shifted(net);
  default:
    return wiring(net);
  }
}

/// AMD's carry chain needs a LUT only where both operands vary; on iCE40 every bit has one.
Word Estimator::sum(const Word &a, const Word &b, Bit carry) {
  Word word;
  for (const auto &[x, y] : llvm::zip(a, b)) {
    const Bit propagates = gates.differ(x, y);
    const bool isTrivial = Gates::isConstant(propagates) && Gates::isConstant(x);
    const bool passes = Gates::isConstant(carry) && (x == carry || y == carry);
    if (a.size() < shortestChain || isTrivial || passes) {
      word.push_back(gates.differ(propagates, carry));
      carry = passes ? carry : gates.select(propagates, carry, x);
    } else if (family == Family::Ice40) {
      word.push_back(gates.cell({x, y, carry}, 1));
      carry = gates.cell({x, y, carry});
    } else {
      // Logic on the second operand shares its LUT with the chain.
      const Bit selects = pickedGates.contains(y / 2) ? y : propagates;
      word.push_back(gates.cell({selects, carry}));
      carry = gates.cell({selects, x, carry});
    }
  }
  return word;
}

Bit Estimator::less(Word a, Word b, bool isSigned) {
  if (isSigned) {
    a.back() = Gates::invert(a.back());
    b.back() = Gates::invert(b.back());
  }
  // From the top, each LUT's worth of inputs says whether it is less, and whether it ties.
  std::vector<std::pair<Bit, Bit>> groups;
  while (!a.empty()) {
    Bit isLess = Gates::zero;
    Bit ties = Gates::one;
    Word inputs;
    size_t places = 0;
    for (; !a.empty(); a.pop_back(), b.pop_back(), ++places) {
      Word varying{a.back(), b.back()};
      llvm::erase_if(varying, Gates::isConstant);
      if (inputs.size() + varying.size() > technology.lutInputs)
        break;
      llvm::append_range(inputs, varying);
      isLess =
          gates.either(isLess, gates.both(ties, gates.both(Gates::invert(a.back()), b.back())));
      ties = gates.both(ties, Gates::invert(gates.differ(a.back(), b.back())));
    }
    // Gates are worth their poorer packing only where constants may remove some.
    if (inputs.size() == 2 * places)
      groups.emplace_back(gates.function(inputs), gates.function(inputs));
    else
      groups.emplace_back(isLess, ties);
  }
  Bit result = groups.back().first;
  for (const auto &[isLess, ties] : llvm::drop_begin(llvm::reverse(groups)))
    result = groups.size() < shortestChain ? gates.either(isLess, gates.both(ties, result))
                                           : gates.cell({isLess, ties, result});
  return result;
}

Word Estimator::shifted(const Net &net) {
  Word word = wordOf(net.operands[0]);
  const Bit fill = net.is(Opcode::AShr) ? word.back() : Gates::zero;
  if (net.is(Opcode::Shl))
    std::ranges::reverse(word);
  Bit isBeyond = Gates::zero;
  for (const auto &[position, shifts] : llvm::enumerate(wordOf(net.operands[1]))) {
    const size_t step = size_t{1} << position;
    if (step >= word.size())
      isBeyond = gates.either(isBeyond, shifts);
    for (size_t bit = 0; step < word.size() && bit < word.size(); ++bit)
      word[bit] =
          gates.select(shifts, bit + step < word.size() ? word[bit + step] : fill, word[bit]);
  }
  for (Bit &bit : word)
    bit = gates.select(isBeyond, fill, bit);
  if (net.is(Opcode::Shl))
    std::ranges::reverse(word);
  return word;
}

Word Estimator::product(const Net &net) {
  Word inputs = wordOf(net.operands[0]);
  llvm::append_range(inputs, wordOf(net.operands[1]));
  const Bit cell = gates.cell(inputs);
  if (const unsigned blocks = dspBlocksOf(*net.source, technology)) {
    charges.push_back({cell, {.dsp = blocks * instances(net.lanes)}});
    return outputsOf(cell, net.width);
  }
  const unsigned a = net.operands[0].width();
  const unsigned b = net.operands[1].width();
  unsigned partialProducts = 0;
  for (unsigned row = 0; row < b; ++row)
    partialProducts += std::min(a, net.width - row);
  gates.addInputs(cell, {}, (technology.lutInputs >= 6 ? 1.7 : 2.6) * partialProducts);
  return outputsOf(cell, net.width);
}

/// Equal and constant columns cost nothing. The first copy stands for all.
Word Estimator::romData(const Ram &rom, const Ram::Access &port) {
  std::vector<std::vector<bool>> columns(rom.width, std::vector<bool>(rom.depth));
  for (uint64_t row = 0; row < rom.depth; ++row) {
    const llvm::APInt word = rom.contents(0, row);
    for (unsigned bit = 0; bit < rom.width; ++bit)
      columns[bit][row] = word[bit];
  }
  std::unordered_map<std::vector<bool>, Bit> known = {
      {std::vector<bool>(rom.depth), Gates::zero},
      {std::vector<bool>(rom.depth, true), Gates::one}};
  const double luts = lutsOfRomColumn(rom.depth, technology.lutInputs);
  const bool sharesLuts = port.address.width() < technology.lutInputs && !port.readEnable;
  Word word;
  for (const std::vector<bool> &column : columns) {
    if (!known.contains(column))
      known[column] = sharesLuts ? gates.function(wordOf(port.address))
                                 : gates.cell(ramCells[&rom], rom.depth <= 2 ? 0 : luts);
    word.push_back(known[column]);
  }
  return word;
}

Word Estimator::readData(const Net &net) {
  const Ram &ram = *net.ram;
  if (!ramCells.contains(&ram))
    ramCells[&ram] = gates.cell();
  if (ram.style != Ram::Style::Distributed)
    return outputsOf(ramCells[&ram], net.width);
  const auto port = llvm::find_if(
      ram.ports, [&](const auto &p) { return p.readData && p.readData->id == net.id; });
  Word word = ram.isRom() ? romData(ram, *port) : outputsOf(ramCells[&ram], net.width);
  if (port->readEnable) {
    // The enable is among the cell's inputs.
    const Bit enable = gates.cell();
    for (Bit &bit : word)
      bit = gates.delay(bit, enable);
  }
  return word;
}

void Estimator::connectRegister(const Net &net) {
  gates.copies = static_cast<double>(instances(net.lanes));
  gates.account = accountOf(net);
  Bit enable = Gates::one;
  for (const Bits factor : llvm::drop_begin(net.operands))
    enable = gates.both(enable, wordOf(factor).front());
  const Bit reset = net.resets ? gates.cell() : Gates::zero;
  for (const auto &[cell, next] : llvm::zip(words[net.id], wordOf(net.operands[0])))
    gates.makeFlipFlop(cell, next, enable, reset);
}

/// The bits of a word that are not the same at every address of the first copy.
unsigned varyingBitsOf(const Ram &rom) {
  const llvm::APInt first = rom.contents(0, 0);
  llvm::APInt varying(rom.width, 0);
  for (uint64_t row = 1; row < rom.depth && !varying.isAllOnes(); ++row)
    varying |= rom.contents(0, row) ^ first;
  return varying.popcount();
}

void Estimator::connectRam(const Ram &ram, Bit cell) {
  for (const Bits input : inputsOf(ram))
    gates.addInputs(cell, wordOf(input));
  if (ram.isRom() && ram.style == Ram::Style::Distributed)
    return;
  unsigned width = ram.isRom() ? varyingBitsOf(ram) : 0;
  for (unsigned bit = 0; !ram.isRom() && bit < ram.width; ++bit)
    width += ram.contents || llvm::any_of(ram.ports, [&](const Ram::Access &port) {
               return port.writeData && wordOf(port.writeData)[bit] != Gates::zero;
             });
  const RamCost cost = costOfRam(ram, width, family);
  const uint64_t copies = instances(ram.lanes);
  gates.addInputs(cell, {}, cost.luts);
  charges.push_back({cell, {.ff = cost.flipFlops * copies, .bram = cost.blocks * copies}});
}

void Estimator::connectInstance(const Instance &instance) {
  const Bit cell = instanceCells.at(&instance);
  for (const auto &[pin, input] : instance.inputs)
    gates.addInputs(cell, wordOf(input));
  const uint64_t copies = instances(instance.output->lanes);
  const unsigned blocks = dspBlocksOf(*instance.op, technology);
  // A fourth block has too few registers for its narrow operand.
  const unsigned outside = blocks == 4 ? instance.op->operands[3]->width() : 0;
  charges.push_back({cell, {.ff = outside * copies, .dsp = blocks * copies}});
}

std::vector<std::pair<Purpose, Resources>> Estimator::run() {
  accounts.try_emplace(Purpose());
  const std::vector<bool> live = netlist.liveNets(false);
  for (const Net &net : netlist.nets)
    if (live[net.id])
      wordOf(net);
  for (const Net &net : netlist.nets)
    if (live[net.id] && net.kind == Net::Kind::Register && !isDelay(net))
      connectRegister(net);
  for (const auto &[net, cell] : enableCells)
    gates.addInputs(cell, words[net]);
  for (const Ram &ram : netlist.rams)
    if (ramCells.contains(&ram))
      connectRam(ram, ramCells.at(&ram));
  for (const Instance &instance : netlist.blocks)
    if (instanceCells.contains(&instance))
      connectInstance(instance);

  Word outputs;
  for (const Netlist::Output &output : netlist.outputs)
    if (!output.isProbe)
      llvm::append_range(outputs, wordOf(output.value));
  std::vector<Resources> counts = gates.count(outputs, accounts.size());
  for (const auto &[bit, resources] : charges)
    if (gates.isNeeded(bit))
      counts[gates.accountOf(bit)] += resources;
  for (const auto &[account, count] : llvm::zip(accounts, counts))
    account.second = count;
  return {accounts.begin(), accounts.end()};
}

} // namespace

std::vector<BusBuffer> busBuffers(const Netlist &netlist) {
  std::vector<BusBuffer> buffers;
  if (llvm::none_of(netlist.rams, std::mem_fn(&Ram::busPort)))
    return buffers;
  const std::vector<bool> live = netlist.liveNets(false);
  for (const Ram &ram : netlist.rams)
    if (ram.busPort != nullptr && isLive(ram, live))
      buffers.push_back({llvm::StringRef(ram.name).rsplit("_words").first.str(),
                         ram.busPort->location, ram.depth, ram.width});
  return buffers;
}

Resources &Resources::operator+=(const Resources &other) {
  lut += other.lut;
  ff += other.ff;
  dsp += other.dsp;
  bram += other.bram;
  return *this;
}

std::vector<std::pair<Purpose, Resources>> itemizeResources(const Netlist &netlist,
                                                            const Device &device) {
  return Estimator(netlist, device).run();
}

Resources estimateResources(const Netlist &netlist, const Device &device) {
  Resources total;
  for (const auto &[purpose, resources] : itemizeResources(netlist, device))
    total += resources;
  return total;
}

} // namespace weir
