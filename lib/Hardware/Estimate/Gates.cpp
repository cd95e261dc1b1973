#include "Gates.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include <cmath>

namespace weir::hardware {

using Bit = Gates::Bit;

Bit Gates::add(Kind kind, llvm::ArrayRef<Bit> inputs) {
  nodes.push_back({.kind = kind,
                   .account = account,
                   .copies = static_cast<float>(copies),
                   .inputs = {inputs.begin(), inputs.end()}});
  return 2 * (nodes.size() - 1);
}

Bit Gates::share(Kind kind, Bit a, Bit b, Bit c) {
  Bit &known = shared[{static_cast<unsigned>(kind), a, b, c}];
  if (known == zero)
    known = kind == Kind::Select ? add(kind, {a, b, c}) : add(kind, {a, b});
  return known;
}

Bit Gates::both(Bit a, Bit b) {
  if (a > b)
    std::swap(a, b);
  if (a == zero || a == invert(b))
    return zero;
  return a == one || a == b ? b : share(Kind::And, a, b);
}

Bit Gates::differ(Bit a, Bit b) {
  const Bit inversion = (a ^ b) & 1;
  const auto [low, high] = std::minmax({a & ~1U, b & ~1U});
  if (low == high)
    return inversion;
  return (low == zero ? high : share(Kind::Xor, low, high)) ^ inversion;
}

Bit Gates::select(Bit condition, Bit ifTrue, Bit ifFalse) {
  if (isConstant(condition) || ifTrue == ifFalse)
    return condition == one ? ifTrue : ifFalse;
  if (isConstant(ifTrue) && isConstant(ifFalse))
    return condition ^ ifFalse;
  return (condition & 1) != 0 ? share(Kind::Select, invert(condition), ifFalse, ifTrue)
                              : share(Kind::Select, condition, ifTrue, ifFalse);
}

Bit Gates::all(llvm::ArrayRef<Bit> bits) {
  // A chain packs into as few LUTs as any tree.
  Bit result = one;
  for (const Bit bit : bits)
    result = both(result, bit);
  return result;
}

Bit Gates::function(llvm::ArrayRef<Bit> inputs) {
  Bit result = inputs.front();
  for (const Bit input : inputs.drop_front())
    result = add(Kind::Xor, {result, input});
  return result;
}

Bit Gates::cell(llvm::ArrayRef<Bit> inputs, double luts) {
  const Bit made = add(Kind::Cell, {});
  addInputs(made, inputs, luts);
  return made;
}

void Gates::addInputs(Bit cell, llvm::ArrayRef<Bit> inputs, double luts) {
  llvm::append_range(nodes[cell / 2].inputs, inputs);
  nodes[cell / 2].luts += static_cast<float>(luts);
}

void Gates::standsFor(Bit bit, Bit other) {
  if (!isConstant(other) && other / 2 != bit / 2)
    represented[bit / 2].push_back(other);
}

Bit Gates::delay(Bit next, Bit enable) {
  if (isConstant(next))
    return next;
  const auto key = std::tuple(static_cast<unsigned>(Kind::FlipFlop), next, enable, zero);
  if (const Bit known = shared.lookup(key))
    return known;
  const Bit made = cell();
  makeFlipFlop(made, next, enable, zero);
  return shared[key] = made;
}

/// The multiplexers of `next` without the arms that keep `cell`, and when such an arm is taken.
std::pair<Bit, Bit> Gates::withoutHold(Bit cell, Bit next, unsigned depth) {
  constexpr unsigned deepest = 6;
  if (next == cell || nodes[next / 2].kind != Kind::Select || (next & 1) != 0 || depth == deepest)
    return {next, next == cell ? one : zero};
  const llvm::SmallVector<Bit, 3> inputs = nodes[next / 2].inputs;
  const auto [ifTrue, holdsIfTrue] = withoutHold(cell, inputs[1], depth + 1);
  const auto [ifFalse, holdsIfFalse] = withoutHold(cell, inputs[2], depth + 1);
  const Bit value = holdsIfTrue == one    ? ifFalse
                    : holdsIfFalse == one ? ifTrue
                                          : select(inputs[0], ifTrue, ifFalse);
  // Control signals are shared by all lanes.
  const llvm::SaveAndRestore once(copies, 1.0);
  return {value, select(inputs[0], holdsIfTrue, holdsIfFalse)};
}

void Gates::makeFlipFlop(Bit cell, Bit next, Bit enable, Bit reset) {
  Bit holds = zero;
  std::tie(next, holds) = withoutHold(cell, next);
  const llvm::SaveAndRestore once(copies, 1.0);
  enable = both(enable, invert(holds));
  while (nodes[next / 2].kind == Kind::Select && (next & 1) == 0) {
    const llvm::SmallVector<Bit, 3> inputs = nodes[next / 2].inputs;
    if (inputs[1] != zero && inputs[2] != zero)
      break;
    const bool clearsIfTrue = inputs[1] == zero;
    reset = either(reset, both(enable, clearsIfTrue ? inputs[0] : invert(inputs[0])));
    next = inputs[clearsIfTrue ? 2 : 1];
  }
  Node &node = nodes[cell / 2];
  node.kind = Kind::FlipFlop;
  node.isPlain = reset == zero;
  node.inputs = {next, enable, reset};
}

void Gates::countUses(llvm::ArrayRef<Bit> outputs) {
  std::vector<Bit> pending(outputs.begin(), outputs.end());
  while (!pending.empty()) {
    const uint32_t index = pending.back() / 2;
    pending.pop_back();
    if (nodes[index].uses++ != 0)
      continue;
    llvm::append_range(pending, nodes[index].inputs);
    if (const auto others = represented.find(index); others != represented.end())
      llvm::append_range(pending, others->second);
  }
}

/// For each gate, the inputs of the LUT that would compute it: of the ways to take in the gates
/// before it, the one with the least area flow (Manohararajah et al., TCAD 2006).
std::vector<Gates::Cut> Gates::chooseCuts() const {
  std::vector<Cut> cuts(nodes.size());
  std::vector<float> flow(nodes.size());
  for (const auto &[index, node] : llvm::enumerate(nodes)) {
    if (!node.isGate() || node.uses == 0)
      continue;
    float least = INFINITY;
    for (unsigned taken = 0; taken < 1U << node.inputs.size(); ++taken) {
      Cut cut;
      for (const auto &[position, input] : llvm::enumerate(node.inputs)) {
        const Node &source = nodes[input / 2];
        if ((taken >> position & 1) != 0 && source.isGate() && source.copies >= node.copies)
          llvm::append_range(cut, cuts[input / 2]);
        else if (!isConstant(input))
          cut.push_back(input / 2);
      }
      llvm::sort(cut);
      cut.erase(llvm::unique(cut), cut.end());
      float area = 1;
      for (const uint32_t leaf : cut)
        area += flow[leaf] + 1e-3F;
      if (cut.size() <= lutInputs && area < least) {
        least = area;
        cuts[index] = cut;
      }
    }
    flow[index] = least / static_cast<float>(node.uses);
  }
  return cuts;
}

/// The flip-flop before this one in a chain that one shift-register LUT can replace.
const Gates::Node *Gates::shiftsFrom(const Node &flipFlop) const {
  if (!hasShiftRegisters || !flipFlop.isPlain || (flipFlop.inputs[0] & 1) != 0)
    return nullptr;
  const Node &before = nodes[flipFlop.inputs[0] / 2];
  const bool isLink = before.isPlain && before.uses == 1 && before.inputs[1] == flipFlop.inputs[1];
  return isLink ? &before : nullptr;
}

void Gates::countFlipFlops(std::vector<double> &flipFlops, std::vector<double> &luts) const {
  std::vector<bool> isInner(nodes.size());
  for (const Node &node : nodes)
    if (const Node *before = node.uses != 0 ? shiftsFrom(node) : nullptr)
      isInner[before - nodes.data()] = true;
  for (const auto &[index, node] : llvm::enumerate(nodes)) {
    if (node.kind != Kind::FlipFlop || node.uses == 0 || isInner[index])
      continue;
    unsigned length = 1;
    for (const Node *link = shiftsFrom(node); link != nullptr; link = shiftsFrom(*link))
      ++length;
    constexpr unsigned shortest = 3;
    constexpr unsigned longest = 32;
    if (length < shortest)
      flipFlops[node.account] += static_cast<double>(node.copies) * length;
    else
      luts[node.account] += static_cast<double>(node.copies) * llvm::divideCeil(length, longest);
  }
}

std::vector<Resources> Gates::count(llvm::ArrayRef<Bit> outputs, size_t accounts) {
  countUses(outputs);
  const std::vector<Cut> cuts = chooseCuts();
  std::vector<bool> isMapped(nodes.size());
  for (const Bit output : outputs)
    isMapped[output / 2] = true;
  for (const auto &[index, others] : represented)
    for (const Bit other : others)
      if (nodes[index].uses != 0)
        isMapped[other / 2] = true;
  std::vector<double> luts(accounts);
  for (const Node &node : nodes) {
    if (node.uses == 0 || node.isGate())
      continue;
    luts[node.account] += node.luts * node.copies;
    for (const Bit input : node.inputs)
      isMapped[input / 2] = true;
  }
  for (size_t index = nodes.size(); index-- > 0;) {
    if (!isMapped[index] || !nodes[index].isGate())
      continue;
    luts[nodes[index].account] += nodes[index].copies;
    for (const uint32_t leaf : cuts[index])
      isMapped[leaf] = true;
  }
  std::vector<double> flipFlops(accounts);
  countFlipFlops(flipFlops, luts);
  std::vector<Resources> counts;
  counts.reserve(accounts);
  for (const auto &[lut, flipFlop] : llvm::zip(luts, flipFlops))
    counts.push_back(
        {static_cast<uint64_t>(std::llround(lut)), static_cast<uint64_t>(std::llround(flipFlop))});
  return counts;
}

} // namespace weir::hardware
