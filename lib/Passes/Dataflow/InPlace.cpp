#include "Dataflow.h"
#include "weir/Analysis/ArrayUse.h"
#include "weir/Analysis/Polynomial.h"
#include "weir/Analysis/Trips.h"
#include "weir/Analysis/Uses.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

#include <cmath>

namespace weir::dataflow {
namespace {

/// An operation, and the loops of its task around it.
struct Placed {
  Op *op = nullptr;
  llvm::SmallVector<Loop *, 4> loops;
  const Task *task = nullptr;

  Linear subscript(size_t dimension) const {
    return linearizeSubscript(op->subscripts()[dimension], usableSize(*op->memory, dimension));
  }
};

std::vector<Placed> findAll(const Op &region, llvm::function_ref<bool(const Op &)> isWanted) {
  std::vector<Placed> found;
  for (const Task *task : region.tasks)
    walkNested(task->body, [&](Op &op, llvm::ArrayRef<Loop *> loops) {
      if (isWanted(op))
        found.push_back({&op, {loops.begin(), loops.end()}, task});
    });
  return found;
}

/// The highest or lowest value of a subscript, in terms of what its task does not change.
std::optional<Linear> extremeOf(const Placed &access, size_t dimension, bool isHighest) {
  std::optional<Linear> form = access.subscript(dimension);
  const auto replace = [&](const Op *index, const Linear &count) {
    const int64_t stride = form->coefficientOf(index);
    llvm::erase_if(form->terms, [&](const Linear::Term &term) { return term.atom == index; });
    if (stride != 0 && (stride > 0) == isHighest)
      if ((form = addScaled(*form, count, stride)))
        form->constant -= stride;
  };
  for (const Loop *loop : llvm::reverse(access.loops))
    if (form && loop->count())
      replace(loop->index, countOf(*loop));
  for (const Linear::Term &term : form ? form->terms : Linear().terms)
    if (!term.atom->lanes.empty() && !term.atom->is(Opcode::LaneIndex))
      return std::nullopt;
  for (const Linear::Term term : llvm::to_vector(form.value_or(Linear()).terms))
    if (form && term.atom->is(Opcode::LaneIndex))
      replace(term.atom, {term.atom->lane->count});
  return form;
}

bool areDisjoint(const Placed &a, const Placed &b) {
  const auto isBelow = [](const Placed &lower, const Placed &upper, size_t dimension) {
    const auto end = extremeOf(lower, dimension, true);
    const auto start = extremeOf(upper, dimension, false);
    const auto gap = end && start ? addScaled(*start, *end, -1) : std::nullopt;
    return gap && gap->range() && gap->range()->low > 0;
  };
  for (size_t dimension = 0; dimension < a.op->subscripts().size(); ++dimension)
    if (isBelow(a, b, dimension) || isBelow(b, a, dimension))
      return true;
  return false;
}

/// Whether two accesses go through the same addresses in the same order.
bool haveSameAddresses(const Placed &a, const Placed &b) {
  llvm::DenseSet<std::pair<const Op *, const Op *>> alike;
  const auto areAlike = [&](const auto &self, const Op *x, const Op *y) -> bool {
    if (x == y || alike.contains({x, y}))
      return true;
    const auto operandsAreAlike = [&](const Op *p, const Op *q) { return self(self, p, q); };
    return !x->isLeaf() && !x->isEffect() && !x->lane && x->opcode == y->opcode &&
           x->type == y->type && std::ranges::equal(x->operands, y->operands, operandsAreAlike) &&
           alike.insert({x, y}).second;
  };
  const auto match = [&](const Op *x, const Op *y) { return areAlike(areAlike, x, y); };
  const auto loopsMatch = [&](const Loop *x, const Loop *y) {
    return x->isCounted() && y->isCounted() && match(x->count(), y->count()) &&
           match(x->op->predicate, y->op->predicate) && alike.insert({x->index, y->index}).second;
  };
  return std::ranges::equal(a.loops, b.loops, loopsMatch) &&
         match(a.op->predicate, b.op->predicate) &&
         std::ranges::equal(a.op->subscripts(), b.op->subscripts(), match);
}

/// What `form` gains when `index` rises by one, or nothing if that can change within `outermost`.
std::optional<Polynomial> strideOf(const Polynomial &form, const Op *index, const Loop &outermost) {
  Polynomial stride;
  for (const auto &[product, coefficient] : form.terms) {
    Polynomial::Product rest = product;
    const auto factor = std::ranges::find(rest, index, &Polynomial::Factor::atom);
    if (factor == rest.end())
      continue;
    rest.erase(factor);
    if (!llvm::all_of(rest, [&](const auto &other) { return isInvariant(other.atom, outermost); }))
      return std::nullopt;
    stride.add({{{rest, coefficient}}});
  }
  return stride;
}

/// Whether each iteration has addresses of its own: every index is a digit of some subscript.
bool neverRepeats(const Placed &access) {
  llvm::DenseSet<const Loop *> digits;
  for (size_t dimension = 0; dimension < access.op->subscripts().size(); ++dimension) {
    const Polynomial form = expand(access.subscript(dimension));
    // A stride is enough if it equals `span`, or is a constant of at least `largestSpan`.
    Polynomial span;
    std::optional<Fraction> largestSpan = 1;
    for (const auto &[product, coefficient] : form.terms)
      for (const Polynomial::Factor &factor : product)
        if (factor.atom->is(Opcode::LaneIndex) && product.size() == 1)
          largestSpan = *largestSpan + (coefficient.magnitude() * (factor.atom->lane->count - 1));
        else if (!factor.atom->lanes.empty() ||
                 !(factor.atom->is(Opcode::Index) || access.loops.empty() ||
                   isInvariant(factor.atom, *access.loops.front())))
          return false;
    for (const Loop *loop : llvm::reverse(access.loops)) {
      const std::optional<Polynomial> stride = strideOf(form, loop->index, *access.loops.front());
      if (stride && stride->terms.empty())
        continue;
      const bool isConstant = stride && stride->terms.size() == 1 && stride->terms.contains({});
      const Fraction step = isConstant ? stride->terms.at({}).magnitude() : 0;
      if (!stride ||
          !((isConstant && largestSpan && step >= *largestSpan) || stride->terms == span.terms))
        return false;
      span = {};
      if (isConstant)
        span.add(expand(countOf(*loop)), step);
      const auto trips = mostTrips(*loop, INT64_MAX);
      largestSpan =
          isConstant && trips ? std::optional(step * static_cast<int64_t>(*trips)) : std::nullopt;
      digits.insert(loop);
    }
  }
  return digits.size() == access.loops.size();
}

/// Whether the n-th run of `later` waits for the n-th of `load`, because each step on some way
/// between them takes a word for each word that it gives.
bool followsWordForWord(const Kernel &kernel, const Op &region, const Placed &later, const Op &load,
                        llvm::DenseSet<const Channel *> &tried) {
  const Region &body = later.loops.empty() ? later.task->body : later.loops.back()->body;
  bool follows = false;
  forEachSource(later.op->storedValue(), [&](const Op &source) {
    if (follows || !source.isEffect() || !llvm::is_contained(body, &source) ||
        !(source.predicate->isAllOnes() || source.predicate == later.op->predicate))
      return;
    follows = &source == &load;
    if (!source.is(Opcode::Read) || source.channel->port || source.channel->isStatic ||
        !tried.insert(source.channel).second)
      return;
    size_t uses = 0;
    walk(kernel.body->top, [&](const Op &op) { uses += op.channel == source.channel ? 1 : 0; });
    const std::vector<Placed> writes = findAll(
        region, [&](const Op &op) { return op.is(Opcode::Write) && op.channel == source.channel; });
    follows = uses == 2 && writes.size() == 1 &&
              followsWordForWord(kernel, region, writes.front(), load, tried);
  });
  return follows;
}

/// Whether each run of `later` waits for `load`, which happens once, since its value is made from
/// the loaded one.
bool awaitsLoad(const Op &region, const Placed &later, const Op &load,
                llvm::DenseSet<const Channel *> &tried) {
  // An effect that may have been skipped proves nothing.
  const auto hasHappened = [&](const Op &effect) {
    const bool isAround = llvm::is_contained(later.task->body, &effect) ||
                          llvm::any_of(later.loops, [&](const Loop *loop) {
                            return llvm::is_contained(loop->body, &effect);
                          });
    return isAround && (effect.predicate->isAllOnes() || effect.predicate == later.op->predicate);
  };
  const auto bringsLoad = [&](const Op &read) {
    if (!read.is(Opcode::Read) || read.channel->port || read.channel->isStatic ||
        !tried.insert(read.channel).second)
      return false;
    const std::vector<Placed> writes = findAll(
        region, [&](const Op &op) { return op.is(Opcode::Write) && op.channel == read.channel; });
    return !writes.empty() && llvm::all_of(writes, [&](const Placed &write) {
      return awaitsLoad(region, write, load, tried);
    });
  };
  llvm::SetVector<const Op *> sources;
  sources.insert(later.op->storedValue());
  for (size_t next = 0; next < sources.size(); ++next) {
    const Op &source = *sources[next];
    if (source.is(Opcode::Variable) || source.is(Opcode::Result))
      sources.insert(carriedOf(&source).initial);
    else if (!source.isEffect())
      sources.insert_range(source.operands);
    else if (hasHappened(source) && (&source == &load || bringsLoad(source)))
      return true;
  }
  return false;
}

} // namespace

bool isSafeInPlace(const Kernel &kernel, const Op &region, const SharedMemory &shared) {
  const Memory &memory = *shared.memory;
  if (memory.port == nullptr || memory.port->protocol != Protocol::AxiMaster ||
      shared.uses.size() != 2 || shared.uses[0].store != nullptr || shared.uses[1].load != nullptr)
    return false;
  const auto accesses = [&](Opcode opcode) {
    return findAll(region, [&](const Op &op) { return op.is(opcode) && op.memory == &memory; });
  };
  const std::vector<Placed> stores = accesses(Opcode::Store);
  // A word that was written outside the region does not wait for any load in it.
  llvm::DenseSet<const Op *> inside;
  for (const Placed &write : findAll(region, [](const Op &op) { return op.is(Opcode::Write); }))
    inside.insert(write.op);
  llvm::DenseSet<const Channel *> filledEarlier;
  walk(kernel.body->top, [&](const Op &op) {
    if (op.is(Opcode::Write) && !inside.contains(&op))
      filledEarlier.insert(op.channel);
  });
  return llvm::all_of(accesses(Opcode::Load), [&](const Placed &load) {
    return llvm::all_of(stores, [&](const Placed &store) {
      llvm::DenseSet<const Channel *> tried;
      llvm::DenseSet<const Channel *> ways = filledEarlier;
      return areDisjoint(load, store) ||
             (load.loops.empty() && awaitsLoad(region, store, *load.op, ways)) ||
             (haveSameAddresses(load, store) && neverRepeats(load) &&
              followsWordForWord(kernel, region, store, *load.op, tried));
    });
  });
}

} // namespace weir::dataflow
