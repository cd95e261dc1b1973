#include "LinearForms.h"

#include "AdderGraph.h"
#include "Terms.h"
#include "weir/Graph/Evaluate.h"

#include <llvm/ADT/STLExtras.h>

namespace weir::arithmetic {
namespace {

/// A sum with more terms in all its instances keeps its lanes.
constexpr uint64_t mostTerms = 8192;
constexpr unsigned mostDepth = 512;
constexpr unsigned widestSum = 62;
constexpr int64_t largestFactor = int64_t{1} << 32;

bool isExtension(const Op &op) { return op.is(Opcode::ZExt) || op.is(Opcode::SExt); }
bool isAddition(const Op &op) {
  return op.is(Opcode::Add) || op.is(Opcode::Sub) ||
         (op.is(Opcode::Reduce) && op.combiner == Opcode::Add);
}

const Op &unextended(const Op &op) { return isExtension(op) ? unextended(*op.operands[0]) : op; }

/// The operand that decides, in each instance, what multiple of the others an operation is.
const Op *deciderOf(const Op &op) {
  if (op.is(Opcode::Mul))
    return isKnown(*op.operands[1])   ? op.operands[1]
           : isKnown(*op.operands[0]) ? op.operands[0]
                                      : nullptr;
  const Op *decider = op.is(Opcode::Shl)      ? op.operands[1]
                      : op.is(Opcode::Select) ? op.operands[0]
                                              : nullptr;
  return decider != nullptr && decider->isStatic ? decider : nullptr;
}

Point restricted(const Point &point, const Op &op) {
  Point own;
  for (const Lane *lane : op.lanes)
    if (const auto found = point.find(lane->id); found != point.end())
      own.insert(*found);
  return own;
}

Atom atomOf(const Op &op, const Point &point, std::optional<bool> isSigned) {
  Significance read = significanceOf(op);
  if (isSigned && *isSigned != read.isSigned && (read.isSigned || read.bits == op.width()))
    read = {op.width(), *isSigned};
  Interval values = interpret({}, read.bits, read.isSigned).value_or(Interval{});
  if (const Range own = interpret(op.range, op.width(), read.isSigned);
      own && values.contains(*own))
    values = *own;
  return {op.id, restricted(point, op), read.bits, read.isSigned, values.low, values.high};
}

/// Whether a form stays within the numbers of so many bits.
bool fits(const LinearForm &form, unsigned width, bool isSigned) {
  Interval sum{0, 0};
  for (const auto &[atom, factor] : form) {
    sum.low += factor * (factor < 0 ? atom.high : atom.low);
    sum.high += factor * (factor < 0 ? atom.low : atom.high);
  }
  return interpret({}, width, isSigned)->contains(sum);
}

class SumReader {
public:
  SumReader(const OpSet &region, llvm::ArrayRef<unsigned> counts, const Technology &family,
            Op &root)
      : local(region), uses(counts), technology(family), sum{&root} {}

  std::optional<LinearSum> read();

  /// What it takes apart.
  OpSet parts;

private:
  uint64_t mark(const Op &op, bool isOwned, unsigned depth);
  void add(LinearForm &form, const Op &op, Point point, int64_t factor);
  void addExtended(LinearForm &form, const Op &op, const Point &point, int64_t factor);
  void addMultiple(LinearForm &form, const Op &op, const Point &point, int64_t factor);
  int64_t times(int64_t a, int64_t b) {
    isTooLarge |= !Interval{-largestFactor, largestFactor}.contains({Wide{a} * b, Wide{a} * b});
    return isTooLarge ? 0 : a * b;
  }

  const OpSet &local;
  llvm::ArrayRef<unsigned> uses;
  const Technology &technology;
  LinearSum sum;
  Lanes deciding;
  bool isTooLarge = false;
};

/// Finds the parts below `op`, and returns the terms of one instance. A sum that others use too
/// stays whole, unless it has just two terms, which sums share by chance.
uint64_t SumReader::mark(const Op &op, bool isOwned, unsigned depth) {
  isOwned = &op == sum.root || (isOwned && uses[op.id] == 1);
  const auto isPlain = [](const Op *term) { return !isAddition(unextended(*term)); };
  const Op *decider = op.isStatic ? nullptr : deciderOf(op);
  const bool isTruncation = op.is(Opcode::Extract) && op.operands[1]->isZero() &&
                            op.width() < op.operands[0]->width() &&
                            (isAddition(*op.operands[0]) || deciderOf(*op.operands[0]));
  const bool isPart = isAddition(op)
                          ? isOwned || (op.lane == nullptr && llvm::all_of(op.operands, isPlain))
                          : decider != nullptr || isExtension(op) || isTruncation;
  if (!isPart || !local.contains(&op) || !op.constraints.empty() || op.type.isFloat ||
      op.width() > widestSum || depth > mostDepth || isTooLarge)
    return 1;
  parts.insert(&op);
  if (decider != nullptr)
    deciding = uniteLanes(deciding, decider->lanes);
  uint64_t terms = 0;
  for (const Op *operand : llvm::ArrayRef(op.operands).drop_back(isTruncation ? 1 : 0))
    terms += operand == decider ? 0 : mark(*operand, isOwned, depth + 1);
  terms *= op.lane != nullptr ? op.lane->count : 1;
  isTooLarge |= terms > mostTerms;
  return terms;
}

/// The operand's form is only congruent to it, and stands for the extension if it cannot overflow.
void SumReader::addExtended(LinearForm &form, const Op &op, const Point &point, int64_t factor) {
  const Op &narrow = *op.operands[0];
  LinearForm inner;
  if (parts.contains(&narrow))
    add(inner, narrow, point, 1);
  if (!parts.contains(&narrow) || !fits(inner, narrow.width(), op.is(Opcode::SExt)))
    inner = {{atomOf(narrow, point, op.is(Opcode::SExt)), 1}};
  for (const auto &[atom, own] : inner)
    form[atom] += times(own, factor);
}

void SumReader::addMultiple(LinearForm &form, const Op &op, const Point &point, int64_t factor) {
  const Op *decider = deciderOf(op);
  const llvm::APInt known = knownValue(*decider, point);
  if (op.is(Opcode::Select))
    return add(form, *op.operands[known.isOne() ? 1 : 2], point, factor);
  const Op &value = *op.operands[op.operands[0] == decider ? 1 : 0];
  if (op.is(Opcode::Shl))
    return add(form, value, point, times(factor, int64_t{1} << known.getLimitedValue(62)));
  // The top bit of a product that cannot be negative is no sign.
  const bool isUnsigned = op.range && op.range->low >= 0 && !significanceOf(*decider).isSigned;
  const int64_t multiple = isUnsigned ? known.getLimitedValue(INT64_MAX) : known.getSExtValue();
  const int64_t total = times(factor, multiple);
  if (total == 0)
    return;
  const double adders = digitsOf(multiple) - 1;
  const double blocks = static_cast<double>(dspBlocksOf(op, technology) * adderBitsPerBlock) /
                        (significanceOf(value).bits + 2);
  sum.costs[{op.id, restricted(point, op)}] = blocks == 0 || adders == 0 ? adders
                                              : decider->lanes.empty()   ? std::min(adders, blocks)
                                                                         : blocks;
  add(form, value, point, total);
}

void SumReader::add(LinearForm &form, const Op &op, Point point, int64_t factor) {
  if (op.isZero() || isTooLarge)
    return;
  if (!parts.contains(&op)) {
    isTooLarge |= op.width() > widestSum;
    form[atomOf(op, point, std::nullopt)] += factor;
  } else if (isExtension(op)) {
    addExtended(form, op, point, factor);
  } else if (op.is(Opcode::Extract)) {
    add(form, *op.operands[0], point, factor);
  } else if (op.is(Opcode::Reduce)) {
    const std::pair place(op.id, restricted(point, op));
    const size_t before = form.size();
    for (unsigned index = 0; index < op.lane->count; ++index) {
      point[op.lane->id] = index;
      add(form, *op.operands[0], point, factor);
    }
    sum.costs[place] = static_cast<double>(std::max(form.size(), before + 1) - before - 1);
  } else if (isAddition(op)) {
    sum.costs[{op.id, restricted(point, op)}] = 1;
    add(form, *op.operands[0], point, factor);
    add(form, *op.operands[1], point, op.is(Opcode::Sub) ? -factor : factor);
  } else {
    addMultiple(form, op, point, factor);
  }
}

std::optional<LinearSum> SumReader::read() {
  const uint64_t terms = mark(*sum.root, true, 0);
  llvm::copy_if(sum.root->lanes, std::back_inserter(sum.lanes),
                [&](const Lane *lane) { return llvm::is_contained(deciding, lane); });
  if (isTooLarge || terms < 2 || terms * instances(sum.lanes) > mostTerms)
    return std::nullopt;
  forEachInstance(sum.lanes, [&](llvm::ArrayRef<unsigned> indices) {
    Point point;
    for (const auto &[lane, index] : llvm::zip(sum.lanes, indices))
      point[lane->id] = index;
    add(sum.rows.emplace_back(), *sum.root, point, 1);
    std::erase_if(sum.rows.back(), [](const auto &term) { return term.second == 0; });
  });
  return isTooLarge ? std::nullopt : std::optional(std::move(sum));
}

} // namespace

bool isKnown(const Op &op) {
  const Op &value = unextended(op);
  return value.isStatic || (value.is(Opcode::Load) && value.memory->role == Memory::Role::Rom &&
                            !value.memory->contents.empty() &&
                            llvm::all_of(value.operands, std::mem_fn(&Op::isStatic)));
}

llvm::APInt knownValue(const Op &op, const Point &point) {
  if (op.isStatic) {
    llvm::SmallVector<unsigned> indices;
    for (const Lane *lane : op.lanes)
      indices.push_back(point.at(lane->id));
    return evaluateStatic(op, indices);
  }
  if (isExtension(op))
    return evaluate(op.opcode, op.type, knownValue(*op.operands[0], point));
  uint64_t address = 0;
  for (const auto &[subscript, dimension] : llvm::zip(op.operands, op.memory->dimensions))
    address = (address * dimension.size) +
              knownValue(*subscript, point).getLimitedValue(dimension.size - 1);
  return op.memory->contents.get(address);
}

std::vector<LinearSum> findLinearSums(const Region &region, llvm::ArrayRef<unsigned> uses,
                                      const Technology &technology) {
  const OpSet local(region.begin(), region.end());
  OpSet taken;
  std::vector<LinearSum> sums;
  for (Op *op : llvm::reverse(region)) {
    if (!isAddition(*op) || taken.contains(op))
      continue;
    SumReader reader(local, uses, technology, *op);
    if (std::optional<LinearSum> sum = reader.read())
      sums.push_back(std::move(*sum));
    taken.insert_range(reader.parts);
  }
  std::ranges::reverse(sums);
  return sums;
}

} // namespace weir::arithmetic
