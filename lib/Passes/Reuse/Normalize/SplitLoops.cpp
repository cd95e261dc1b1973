#include "Normalize.h"
#include "Passes/Reuse/Editor.h"

#include "weir/Analysis/Polynomial.h"
#include "weir/Analysis/Uses.h"

#include <llvm/ADT/STLExtras.h>

#include <cmath>

namespace weir::reuse {
namespace {

/// A loop, and the number of its iterations that an array's subscripts treat as one row.
struct Cut {
  Loop *loop = nullptr;
  Linear length;
  /// Factors of the number of rows.
  std::vector<Linear> rows;
  /// A counter of the source's own that runs along each row, or null.
  Op *column = nullptr;
};

std::optional<Linear> divideExactly(Linear form, int64_t divisor) {
  bool isExact = form.constant % divisor == 0;
  form.constant /= divisor;
  for (Linear::Term &term : form.terms) {
    isExact &= term.coefficient % divisor == 0;
    term.coefficient /= divisor;
  }
  return isExact ? std::optional(form) : std::nullopt;
}

/// The constant that `form` is times `length`, which is not constant.
std::optional<Linear> divideExactly(const Linear &form, const Linear &length) {
  const Linear::Term &term = length.terms.front();
  const int64_t times = form.coefficientOf(term.atom) / term.coefficient;
  return times > 0 && addScaled({}, length, times) == form ? std::optional(Linear{times})
                                                           : std::nullopt;
}

/// A trip count as a product of numbers that are never negative.
std::vector<Linear> factorsOf(Op *count) {
  const Linear form = linearize(count);
  if (form.constant != 0 || form.terms.size() != 1 || !form.terms[0].atom->is(Opcode::Mul))
    return {form};
  const Op &product = *form.terms[0].atom;
  const Range exact =
      multiplyRanges(product.operands[0]->unsignedRange(), product.operands[1]->unsignedRange());
  if (!exact || exact->bits() >= product.width())
    return {form};
  std::vector<Linear> factors = factorsOf(product.operands[0]);
  llvm::append_range(factors, factorsOf(product.operands[1]));
  factors.push_back({form.terms[0].coefficient});
  return factors;
}

/// Nothing unless the loop surely runs for whole rows.
std::optional<Cut> cutInto(Loop &loop, const Linear &length) {
  if (!isRectangular(loop) || (length.isConstant() && length.constant < 2))
    return std::nullopt;
  Cut cut{&loop, length, factorsOf(loop.count())};
  for (Linear &factor : cut.rows)
    if (const auto rest = length.isConstant() ? divideExactly(factor, length.constant)
                                              : divideExactly(factor, length)) {
      factor = *rest;
      return cut;
    }
  return std::nullopt;
}

bool isQuotient(const Op &op) { return op.is(Opcode::UDiv) || op.is(Opcode::SDiv); }
bool isRemainder(const Op &op) { return op.is(Opcode::URem) || op.is(Opcode::SRem); }

/// The constant by which `op` divides, or takes the remainder of, its first operand.
std::optional<int64_t> divisorOf(const Op &op) {
  const auto digit = digitOf(op);
  if (!digit || (op.is(Opcode::Extract) && digit->modulus != 0 &&
                 *op.operands[1]->asConstant() + op.width() < op.operands[0]->width()))
    return std::nullopt;
  return isRemainder(op) || op.is(Opcode::And) ? digit->modulus : digit->divisor;
}

bool dividesIndex(const Op &op, const Loop &loop) {
  return (isQuotient(op) || isRemainder(op)) && linearize(op.operands[0]) == formOf(loop.index);
}

/// For `in[x / 2]` and `in[i / width][i % width]`.
std::optional<Cut> findDivision(const Linear::Term &term, Loop &loop) {
  if (const Op &atom = *term.atom; dividesIndex(atom, loop) && !atom.operands[1]->asConstant())
    return cutInto(loop, linearize(atom.operands[1]));
  const Fraction slope = trendOf({0, {{term.atom, term.isSigned, 1}}}).coefficientOf(loop.index);
  const auto length = slope > 0 ? (1 / slope).asInteger() : std::nullopt;
  if (!length || linearize(loop.count()) == Linear{*length})
    return std::nullopt;
  return cutInto(loop, {*length});
}

/// For `if (++x == width) x = 0`, however it is spelt.
std::optional<Cut> findWrap(Op &counter) {
  const Carried &carried = carriedOf(&counter);
  const Op &next = *carried.next;
  if (!carried.initial->isZero() || !next.is(Opcode::Select))
    return std::nullopt;
  const bool wrapsIfTrue = next.operands[1]->isZero();
  const auto aheadOf = [&](const Op *op) -> std::optional<uint64_t> {
    if (op->is(Opcode::Add) && op->operands[0] == &counter)
      return op->operands[1]->asConstant();
    return op == &counter ? std::optional(0) : std::nullopt;
  };
  const Op &test = *next.operands[0];
  const bool isEquality = test.is(Opcode::Eq);
  if (!next.operands[wrapsIfTrue ? 1 : 2]->isZero() ||
      aheadOf(next.operands[wrapsIfTrue ? 2 : 1]) != 1 ||
      !(isEquality ? wrapsIfTrue : test.is(Opcode::SLt) || test.is(Opcode::ULt)))
    return std::nullopt;
  // `x == n` and `n < x` wrap if true, and `x < n` if false.
  const size_t side = isEquality ? !aheadOf(test.operands[0]) : wrapsIfTrue;
  const auto ahead = aheadOf(test.operands[side]);
  if (!ahead || *ahead > 1)
    return std::nullopt;
  const int64_t extra = (!isEquality && wrapsIfTrue ? 2 : 1) - static_cast<int64_t>(*ahead);
  const Linear length = plus(linearize(test.operands[1 - side], true), {extra});
  if (!length.range() || length.range()->signedBits() > counter.width())
    return std::nullopt;
  auto cut = cutInto(*counter.loop, length);
  if (cut)
    cut->column = &counter;
  return cut;
}

/// For `in[i]` up to `height * width`, where another access has `in[y * width + x]`.
std::optional<Cut> findSharedPitch(const Polynomial &own, llvm::ArrayRef<Polynomial> all,
                                   Loop &loop) {
  const auto inputsOf = [](Polynomial::Product product) {
    std::erase_if(product, [](const auto &factor) { return !factor.atom->is(Opcode::Input); });
    return product;
  };
  const auto term = llvm::find_if(own.terms, [&](const auto &each) {
    return llvm::is_contained(each.first, Polynomial::Factor{loop.index});
  });
  const std::vector<Linear> factors = factorsOf(loop.count());
  if (term == own.terms.end() || llvm::count_if(factors, std::not_fn(&Linear::isConstant)) < 2)
    return std::nullopt;
  for (const Linear &factor : factors) {
    if (factor.isConstant() || factor != formOf(factor.terms[0].atom))
      continue;
    Polynomial::Product pitch = inputsOf(term->first);
    pitch.push_back({factor.terms[0].atom});
    llvm::sort(pitch);
    for (const Polynomial &other : all)
      for (const Polynomial::Product &product : llvm::make_first_range(other.terms))
        if (product.size() == pitch.size() + 1 && inputsOf(product) == pitch)
          return cutInto(loop, factor);
  }
  return std::nullopt;
}

std::optional<Cut> findCut(const Kernel &kernel, const Memory &memory) {
  for (Op *counter : countersOf(kernel, memory))
    if (auto cut = findWrap(*counter))
      return cut;
  std::vector<Polynomial> flat;
  for (const Op *access : accessesOf(kernel.body->top, memory))
    if (access->subscripts().size() == 1)
      flat.push_back(expand(linearizeSubscript(access->subscripts().front(), INT32_MAX)));

  std::optional<Cut> found;
  size_t position = 0;
  walkNested(kernel.body->top, [&](Op &op, llvm::ArrayRef<Loop *> loops) {
    if (found || !op.isAccess() || op.memory != &memory)
      return;
    for (Loop *loop : llvm::make_filter_range(loops, [](Loop *l) { return isRectangular(*l); })) {
      for (Op *subscript : op.subscripts())
        for (const Linear::Term &term : linearizeSubscript(subscript, UINT32_MAX).terms)
          if (auto cut = findDivision(term, *loop))
            found = std::move(cut);
      if (!found && !flat.empty() && op.predicate->isAllOnes())
        found = findSharedPitch(flat[position], flat, *loop);
    }
    ++position;
  });
  return found;
}

/// The variables, such as `y`, that change only where the column wraps and follow from each other.
OpSet findRowCounters(const Op &column) {
  const Op &wrap = *carriedOf(&column).next;
  const bool wrapsIfTrue = wrap.operands[1]->isZero();
  const auto isHeldInRow = [&](const Op &next, const Op *variable) {
    if (next.is(Opcode::Select))
      return next.operands[0] == wrap.operands[0] && next.operands[wrapsIfTrue ? 2 : 1] == variable;
    return wrapsIfTrue && next.is(Opcode::Add) && next.operands[0] == variable &&
           next.operands[1]->is(Opcode::ZExt) && next.operands[1]->operands[0] == wrap.operands[0];
  };
  OpSet counters;
  for (const Carried &carried : column.loop->carried)
    if (carried.variable->lanes.empty() && isHeldInRow(*carried.next, carried.variable))
      counters.insert(carried.variable);
  for (size_t before = 0; std::exchange(before, counters.size()) != counters.size();)
    for (const Carried &carried : column.loop->carried)
      forEachSource(carried.next, [&](const Op &source) {
        if (&source != &column && !counters.contains(&source) && !isIndexFunction(&source, {}))
          counters.erase(carried.variable);
      });
  return counters;
}

class Splitter : public Editor {
public:
  Splitter(Kernel &target, Cut chosen) : Editor(target), cut(std::move(chosen)) {}

private:
  Op *carry(Loop &loop, const Carried &carried, Op *initial) {
    const Op &variable = *carried.variable;
    return Builder::named(build.addVariable(loop, initial, variable.lanes, variable.range),
                          variable.name);
  }

  bool countsRows(const Carried &carried) const { return rowCounters.contains(carried.variable); }

  /// `variables` are those of the outer loop.
  Op *nextRow(const Carried &carried, llvm::ArrayRef<Op *> variables, Op *length) {
    const Op &wrap = *carriedOf(cut.column).next;
    Bindings bindings{{wrap.operands[0], build.boolean(wrap.operands[1]->isZero())}};
    for (const auto [each, variable] : llvm::zip(cut.loop->carried, variables))
      bindings[each.variable] = variable;
    bindings[cut.column] =
        build.withConstant(Opcode::Sub, build.resize(length, cut.column->width()), 1);
    return recompute(carried.next, bindings);
  }

  Loop &beginRows(const Loop &old) {
    const unsigned width = old.index->width();
    LoopInfo &info = kernel.loopInfos.emplace_back(
        LoopInfo{old.info->name + "_groups", old.info->indexName + "_group", old.info->location});
    info.flattenOff = old.info->flattenOff;
    // A promise of no dependence at all holds between rows too.
    llvm::copy_if(old.info->dependences, std::back_inserter(info.dependences),
                  [](const DependenceFact &fact) { return !fact.distance; });
    Op *rows = build.constant(width, 1);
    for (const Linear &factor : cut.rows)
      rows = build.mul(recompute(factor, width), rows);
    return build.beginLoop(info, map(old.op->predicate), rows);
  }

  void rewriteLoop(Loop &old) override {
    if (&old != cut.loop)
      return copyLoop(old);
    Op *length = recompute(cut.length, old.index->width());
    Loop &outer = beginRows(old);
    std::vector<Op *> variables;
    for (const Carried &carried : old.carried)
      variables.push_back(carry(outer, carried, map(carried.initial)));
    Loop &inner = build.beginLoop(*old.info, build.boolean(true), length);
    row = outer.index;
    column = inner.index;
    for (const auto [carried, initial] : llvm::zip(old.carried, variables))
      bind(carried.variable, carried.variable == cut.column
                                 ? build.resize(column, cut.column->width())
                             : countsRows(carried) ? initial
                                                   : carry(inner, carried, initial));
    bind(old.index, build.add(build.mul(row, length), column));
    rewriteRegion(old.body);
    const auto isInner = [&](const Carried &carried) {
      return carried.variable != cut.column && !countsRows(carried);
    };
    for (const Carried &carried : llvm::make_filter_range(old.carried, isInner))
      Builder::setNext(map(carried.variable), map(carried.next));
    build.endLoop();
    for (const auto [carried, variable] : llvm::zip(old.carried, variables)) {
      Builder::setNext(variable, isInner(carried)      ? Builder::resultOf(map(carried.variable))
                                 : countsRows(carried) ? nextRow(carried, variables, length)
                                                       : variable);
      bind(carried.result, Builder::resultOf(variable));
    }
    build.endLoop();
    // Empty rows never wrap, so they are not counted.
    for (const Carried &carried : old.carried)
      if (countsRows(carried))
        bind(carried.result,
             build.select(build.equals(length, 0), map(carried.initial), map(carried.result)));
  }

  /// (index + c) / length is row + (column + c) / length, where nothing is negative.
  Op *rewrite(Op &old) override {
    if (row && dividesIndex(old, *cut.loop) && linearize(old.operands[1]) == cut.length)
      return build.resize(isQuotient(old) ? row : column, old.width());
    if (!row || !cut.length.isConstant() || divisorOf(old) != cut.length.constant)
      return copy(old);
    Op *dividend = old.operands[0];
    const Linear form = linearize(dividend);
    const Range range = dividend->signedRange();
    const Linear rest = plus(form, formOf(cut.loop->index), -1);
    if (form.coefficientOf(cut.loop->index) != 1 || !range || range->low < 0 || !rest.range() ||
        rest.range()->low < 0)
      return copy(old);
    Op *low = build.add(valueOf(rest, dividend->width()), build.resize(column, dividend->width()));
    Op *result = build.create(old.opcode, old.type, {low, map(old.operands[1])});
    return isRemainder(old) || old.is(Opcode::And)
               ? result
               : build.add(build.resize(row, old.width()), result);
  }

  const Cut cut;
  const OpSet rowCounters = cut.column ? findRowCounters(*cut.column) : OpSet();
  Op *row = nullptr;
  Op *column = nullptr;
};

} // namespace

bool splitLoopIntoRows(Kernel &kernel, const Memory &memory) {
  auto cut = findCut(kernel, memory);
  if (cut)
    Splitter(kernel, std::move(*cut)).run();
  return cut.has_value();
}

} // namespace weir::reuse
