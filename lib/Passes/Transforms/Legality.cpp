#include "Legality.h"

#include "Analysis/DependenceSolver.h"
#include "weir/Analysis/Dependence.h"
#include "weir/Analysis/Polynomial.h"
#include "weir/Graph/Evaluate.h"

#include <llvm/ADT/MapVector.h>

namespace weir::transforms {
namespace {

/// Comparing more pairs of accesses to one array would take too long.
constexpr size_t mostPairs = 4096;
constexpr Wide far = Wide{1} << 40;

using Accesses = llvm::MapVector<Memory *, llvm::SmallVector<const Op *>>;

Accesses accessesIn(llvm::ArrayRef<Op *> ops) {
  Accesses accesses;
  walk(ops.vec(), [&](const Op &op) {
    if (op.isAccess())
      accesses[op.memory].push_back(&op);
  });
  return accesses;
}

bool anyConflict(llvm::ArrayRef<Op *> earlier, llvm::ArrayRef<Op *> later, const Memories &ignored,
                 llvm::function_ref<bool(const Op &, const Op &)> mayMeet) {
  const Accesses others = accessesIn(later);
  for (const auto &[memory, firsts] : accessesIn(earlier)) {
    if (llvm::is_contained(ignored, memory))
      continue;
    size_t pairs = 0;
    for (const Op *second : others.lookup(memory))
      for (const Op *first : firsts)
        if ((first->is(Opcode::Store) || second->is(Opcode::Store)) &&
            (++pairs > mostPairs || mayMeet(*first, *second)))
          return true;
  }
  return false;
}

/// The accesses of `memory` in program order, and the most loops around any.
std::vector<Sweep> sweepsOf(llvm::ArrayRef<Op *> ops, const Memory &memory, size_t &depth) {
  std::vector<Sweep> sweeps;
  walkNested(ops.vec(), [&](Op &op, llvm::ArrayRef<Loop *> loops) {
    if (!op.isAccess() || op.memory != &memory)
      return;
    Sweep sweep{{loops.begin(), loops.end()}, {{op.predicate}}, &op};
    for (const auto [subscript, dimension] : llvm::zip(op.subscripts(), memory.dimensions))
      sweep.address.push_back(linearizeSubscript(subscript, dimension.size));
    if (sweep.address.empty())
      sweep.address.emplace_back();
    depth = std::max(depth, loops.size());
    sweeps.push_back(std::move(sweep));
  });
  return sweeps;
}

bool cover(llvm::ArrayRef<Op *> ops, const Memory &memory, Opcode kind,
           llvm::ArrayRef<Size> sizes) {
  size_t depth = 0;
  std::vector<Sweep> sweeps = sweepsOf(ops, memory, depth);
  std::erase_if(sweeps, [&](const Sweep &sweep) { return !sweep.position->is(kind); });
  return !sweeps.empty() && !sizes.empty() && IndexSets(depth).cover(sweeps, sizes);
}

bool writesBeforeReading(llvm::ArrayRef<Op *> ops, const Memory &memory) {
  size_t depth = 0;
  const std::vector<Sweep> sweeps = sweepsOf(ops, memory, depth);
  if (sweeps.front().position->is(Opcode::Load) || sweeps.size() * sweeps.size() > mostPairs)
    return false;
  IndexSets sets(depth);
  std::vector<Sweep> stores;
  return llvm::all_of(sweeps, [&](const Sweep &sweep) {
    if (sweep.position->is(Opcode::Load))
      return sets.precede(stores, sweep);
    stores.push_back(sweep);
    return true;
  });
}

auto isMarkOf(const Memory &memory) {
  return [&memory](const DependenceFact &fact) {
    return fact.memory == &memory && fact.kind == DependenceFact::Kind::ReadAfterWrite &&
           !fact.distance && !fact.pragma;
  };
}

/// Follows one variable of a loop from its next value back to itself.
class ReductionTracer {
public:
  ReductionTracer(const Loop &owner, const Carried &traced, Jam &target)
      : loop(owner), carried(traced), jam(target), chain(dependents(loop.body, carried.variable)) {}

  bool run() {
    const auto sharesChain = [&](const Carried &other) {
      return &other != &carried && chain.contains(other.next);
    };
    return !carried.variable->type.isFloat && llvm::none_of(loop.carried, sharesChain) &&
           trace(carried.next, carried.variable, {}) && visited == chain.size() - 1;
  }

  const OpSet &members() const { return chain; }

private:
  using Conditions = decltype(Jam::Fold::conditions);

  bool trace(Op *from, const Op *to, const Conditions &conditions) {
    while (from && from != to)
      from = chain.contains(from) ? stepBack(*from, conditions) : nullptr;
    return from != nullptr;
  }

  static Conditions with(Conditions conditions, Op *condition, bool value) {
    conditions.emplace_back(condition, value);
    return conditions;
  }

  /// The value that `op` continues, or null if it does anything but that.
  Op *stepBack(Op &op, const Conditions &conditions) {
    ++visited;
    if (op.is(Opcode::Result)) {
      const Carried &inner = carriedOf(&op);
      ++visited;
      jam.continued.insert(inner.variable);
      return op.width() >= carried.variable->width() &&
                     trace(inner.next, inner.variable,
                           with(conditions, op.loop->op->predicate, true))
                 ? inner.initial
                 : nullptr;
    }
    if (op.is(Opcode::Select)) {
      const bool addsIfTrue = op.operands[1]->id > op.operands[2]->id;
      Op *longer = op.operands[addsIfTrue ? 1 : 2];
      Op *shorter = op.operands[addsIfTrue ? 2 : 1];
      jam.bypasses[&op] = longer;
      return !chain.contains(op.operands[0]) &&
                     trace(longer, shorter, with(conditions, op.operands[0], addsIfTrue))
                 ? shorter
                 : nullptr;
    }
    if (op.is(Opcode::ZExt) || op.is(Opcode::SExt) ||
        (op.is(Opcode::Extract) && op.operands[1]->isZero() &&
         op.width() >= carried.variable->width()))
      return op.operands[0];
    return foldInto(op, conditions);
  }

  Op *foldInto(Op &op, const Conditions &conditions) {
    const Opcode own = op.is(Opcode::Sub) ? Opcode::Add : op.opcode;
    if (!isCombiner(own) || combiner.value_or(own) != own)
      return nullptr;
    combiner = own;
    const size_t termPlace = chain.contains(op.operands[0]) ? 1 : 0;
    // Sums and bit operations survive truncation; an order does not.
    const bool isOrdered = own >= Opcode::UMin;
    const auto comesLater = [&](const auto &condition) {
      return !condition.first->isStatic && condition.first->id > op.id;
    };
    if (chain.contains(op.operands[termPlace]) || (op.is(Opcode::Sub) && termPlace == 0) ||
        (isOrdered && op.width() != carried.variable->width()) ||
        llvm::any_of(conditions, comesLater))
      return nullptr;
    jam.folds[&op] = {termPlace, conditions};
    return op.operands[1 - termPlace];
  }

  const Loop &loop;
  const Carried &carried;
  Jam &jam;
  OpSet chain;
  size_t visited = 0;
  std::optional<Opcode> combiner;
};

} // namespace

llvm::SmallVector<Loop *, 2> loopsIn(llvm::ArrayRef<Op *> region) {
  llvm::SmallVector<Loop *, 2> loops;
  for (const Op *op : region)
    if (op->is(Opcode::Loop))
      loops.push_back(op->loop);
  return loops;
}

llvm::SmallVector<Loop *> chainOf(Loop &root) {
  llvm::SmallVector<Loop *> chain{&root};
  for (auto inner = loopsIn(root.body); inner.size() == 1; inner = loopsIn(inner[0]->body))
    chain.push_back(inner[0]);
  return chain;
}

Loop *findLoop(const Kernel &kernel, const std::string &name) {
  Loop *found = nullptr;
  walk(kernel.body->top, [&](const Op &op) {
    if (op.is(Opcode::Loop) && op.loop->info->name == name)
      found = op.loop;
  });
  return found;
}

bool holdsTasks(Op &op) {
  bool holds = false;
  walk({&op}, [&](const Op &each) { holds |= each.is(Opcode::Dataflow); });
  return holds;
}

bool isStoredIn(llvm::ArrayRef<Op *> ops, const Memory &memory) {
  return llvm::any_of(accessesOf(ops.vec(), memory),
                      [](const Op *op) { return op->is(Opcode::Store); });
}

int64_t addressStep(const Op &access, const Loop &loop) {
  // Unsigned, since only the steps of an access that leaves its array can overflow.
  uint64_t step = 0;
  for (const auto [subscript, dimension] :
       llvm::zip(access.subscripts(), access.memory->dimensions))
    step = (step * dimension.size) +
           linearizeSubscript(subscript, dimension.size).coefficientOf(loop.index);
  return static_cast<int64_t>(step);
}

bool isCostly(const Op &op) {
  if (op.isEffect() || !isSlow(op) ||
      (!op.type.isFloat && op.operands.back()->is(Opcode::Constant)))
    return false;
  bool usesData = false;
  forEachSource(&op, [&](const Op &source) {
    usesData |= source.isEffect() || source.is(Opcode::Variable) || source.is(Opcode::Result);
  });
  return usesData;
}

bool isPlain(llvm::ArrayRef<Op *> ops) {
  bool holds = true;
  walk(ops.vec(), [&](const Op &op) {
    // A `reduce` pragma speaks of the sum as it is written.
    holds &= !op.pragma || op.pragma->name != "reduce";
    if (op.is(Opcode::Loop))
      holds &= op.loop->isCounted();
    else if (const Port *port = op.isAccess() ? op.memory->port : nullptr)
      holds &= !port->isVolatile && !port->isSequential && port->aliasGroup == 0;
    else
      holds &= !op.isEffect() || op.isAccess() || op.is(Opcode::Assert);
  });
  return holds;
}

bool isPinned(const Loop &loop) {
  const LoopInfo &info = *loop.info;
  return info.pipelinePragma || info.unrollPragma ||
         llvm::any_of(info.pragmas, [](const Pragma *pragma) {
           return pragma->name != "performance" && pragma->name != "loop_tripcount";
         });
}

Memories privateArrays(const Kernel &kernel, Loop &loop) {
  Memories found;
  for (const auto &[memory, accesses] : accessesIn(loop.body)) {
    // Where the subscripts keep the iterations apart already, copies would gain nothing.
    const auto meets = [&](const Op *a) {
      return llvm::any_of(accesses, [&](const Op *b) {
        return b->is(Opcode::Store) && (nestDistance(&loop, *a, *b) || nestDistance(&loop, *b, *a));
      });
    };
    if (!memory->port && !memory->isStatic && memory->role == Memory::Role::Array &&
        accessesOf(kernel.body->top, *memory).size() == accesses.size() &&
        llvm::any_of(accesses, meets) &&
        (llvm::any_of(loop.info->dependences, isMarkOf(*memory)) ||
         writesBeforeReading(loop.op, *memory)))
      found.push_back(memory);
  }
  return found;
}

void markPrivate(LoopInfo &info, const Memory &memory) {
  if (llvm::none_of(info.dependences, isMarkOf(memory)))
    info.dependences.push_back({&memory, DependenceFact::Kind::ReadAfterWrite});
}

void unmarkPrivate(LoopInfo &info, const Memory &memory) {
  std::erase_if(info.dependences, isMarkOf(memory));
}

bool carriesDependence(Loop &loop, llvm::ArrayRef<Op *> earlier, llvm::ArrayRef<Op *> later,
                       const Memories &ignored) {
  const std::array nest{&loop};
  std::optional<DependenceSolver> solver;
  return anyConflict(earlier, later, ignored, [&](const Op &first, const Op &second) {
    if (!nestDistance(&loop, first, second))
      return false;
    if (!solver)
      solver.emplace(nest);
    std::array advances{Interval{1, far}};
    return solver->narrow({&first, 1}, {&second, 1}, advances);
  });
}

std::optional<Slicing> slicingOf(const Loop &nest, const Memory &memory, const Loop &loop) {
  const auto sliceOf = [&](const Op *access, size_t dimension) -> std::optional<Slicing> {
    const Linear form =
        linearizeSubscript(access->subscripts()[dimension], memory.dimensions[dimension].size);
    Slicing slicing{dimension, form.coefficientOf(loop.index)};
    Linear rest{form.constant};
    for (const Linear::Term &term : form.terms)
      if (term.atom != loop.index)
        (isOutside(term.atom, nest) ? slicing.start : rest).terms.push_back(term);
    const Range range = rest.range();
    if (slicing.stride <= 0 || !range || range->signedBits() > 32 ||
        floorDivide(range->low, slicing.stride) != floorDivide(range->high, slicing.stride))
      return std::nullopt;
    slicing.start.constant =
        static_cast<int64_t>(floorDivide(range->low, slicing.stride)) * slicing.stride;
    return slicing;
  };
  const llvm::SmallVector<Op *> accesses = accessesOf(nest.body, memory);
  for (size_t dimension = 0; dimension < memory.dimensions.size() && !accesses.empty(); ++dimension)
    if (auto first = sliceOf(accesses.front(), dimension);
        first &&
        llvm::all_of(accesses, [&](const Op *each) { return sliceOf(each, dimension) == first; }))
      return first;
  return std::nullopt;
}

bool maySwap(const Kernel &kernel, Loop &outer, Loop &inner) {
  if (!isPlain(outer) || isPinned(outer) || isPinned(inner) || !outer.carried.empty() ||
      outer.constantTrips().value_or(0) == 0 || inner.constantTrips().value_or(0) == 0)
    return false;
  const Memories privates = privateArrays(kernel, outer);
  Region around = outer.body;
  llvm::erase(around, inner.op);
  if (carriesDependence(outer, around, outer.body, privates) ||
      carriesDependence(outer, inner.body, around, privates))
    return false;
  const std::array nest{&outer, &inner};
  std::optional<DependenceSolver> solver;
  return !anyConflict(inner.body, inner.body, privates, [&](const Op &first, const Op &second) {
    if (!nestDistance(&outer, first, second))
      return false;
    if (!solver)
      solver.emplace(nest);
    std::array advances{Interval{1, far}, Interval{-far, -1}};
    return solver->narrow({&first, 2}, {&second, 2}, advances);
  });
}

bool storesAll(llvm::ArrayRef<Op *> ops, const Memory &memory) {
  std::vector<Size> sizes;
  sizes.reserve(memory.dimensions.size());
  for (const Dimension &dimension : memory.dimensions)
    sizes.push_back({dimension.size});
  return cover(ops, memory, Opcode::Store, sizes);
}

bool touchesAll(llvm::ArrayRef<Op *> ops, const Memory &memory, Opcode kind, uint64_t count) {
  return cover(ops, memory, kind, Size{count});
}

bool overwrites(llvm::ArrayRef<Op *> ops, const Memory &memory) {
  const auto isStore = [](const Op *op) { return op->is(Opcode::Store); };
  return llvm::all_of(accessesOf(ops.vec(), memory), isStore) && storesAll(ops, memory);
}

bool readsOldContents(const Region &region, const Memory &memory) {
  const auto first =
      llvm::find_if(region, [&](Op *op) { return !accessesOf({op}, memory).empty(); });
  return first != region.end() && !overwrites(*first, memory) &&
         !writesBeforeReading(region, memory);
}

std::optional<Jam> planJam(const Kernel &kernel, Loop &loop) {
  if (!isPlain(loop))
    return std::nullopt;
  Jam jam;
  jam.privates = privateArrays(kernel, loop);
  llvm::SmallVector<const Op *> seeds{loop.index};
  for (const Memory *memory : jam.privates)
    llvm::append_range(seeds, accessesOf(loop.body, *memory));
  jam.varying = dependents(loop.body, seeds);
  for (const Carried &carried : loop.carried) {
    ReductionTracer tracer(loop, carried, jam);
    if (!tracer.run())
      return std::nullopt;
    for (const Op *member : tracer.members())
      jam.varying.erase(member);
  }
  const auto hasOwnBound = [&](const Op *op) {
    return op->is(Opcode::Loop) && jam.varying.contains(op->loop->count());
  };
  if (llvm::any_of(jam.varying, hasOwnBound) ||
      carriesDependence(loop, loop.body, loop.body, jam.privates))
    return std::nullopt;
  return jam;
}

} // namespace weir::transforms
