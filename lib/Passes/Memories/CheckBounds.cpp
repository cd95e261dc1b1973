#include "weir/Analysis/Linear.h"
#include "weir/Graph/Rewriter.h"
#include "weir/Passes/Memories.h"

#include <fmt/format.h>

namespace weir {
namespace {

/// The values that a subscript surely takes, if its counters alone decide them.
Range sweptRange(const Linear &form) {
  const auto takesEveryValue = [](const Linear::Term &term) {
    return term.atom->is(Opcode::Index) && term.atom->loop->constantTrips();
  };
  return llvm::all_of(form.terms, takesEveryValue) ? form.range() : Range();
}

/// For an access such as `grid[0][i]`, which runs through several rows and stays in the array:
/// its place in row-major order.
std::optional<Linear> flatPlaceOf(const Op &access) {
  if (!access.isAccess() || access.subscripts().size() < 2)
    return std::nullopt;
  std::optional<Linear> place = Linear();
  bool leavesRow = false;
  for (const auto [subscript, dimension] :
       llvm::zip(access.subscripts(), access.memory->dimensions)) {
    const Linear form = linearizeSubscript(subscript, access.memory->elements());
    const Range range = sweptRange(form);
    if (!range || dimension.size == 0)
      return std::nullopt;
    // A subscript that only reaches into the next row is more likely a slip.
    leavesRow |= range->high >= (2 * Wide{dimension.size}) - 1 && dimension.size > 1;
    if (place = addScaled(form, *place, static_cast<int64_t>(dimension.size)); !place)
      return std::nullopt;
  }
  const Range range = place->range();
  return leavesRow && range && Interval{0, Wide{access.memory->elements()} - 1}.contains(*range)
             ? place
             : std::nullopt;
}

/// Gives each dimension its digit of the place.
class RowFinder : public Rewriter {
public:
  RowFinder(Kernel &target, Diagnostics &sink) : Rewriter(target), diagnostics(sink) {}

private:
  Op *rewrite(Op &old) override {
    const std::optional<Linear> place = flatPlaceOf(old);
    if (!place)
      return copy(old);
    const Memory &memory = *old.memory;
    diagnostics.report(
        warning("flat-walk", old.location,
                fmt::format("this subscript runs on into the next row of '{}'", memory.name))
            .help("C++ leaves that undefined; weir follows the array's layout, as Vitis does"));
    Op access = prototypeOf(old);
    Op *rest = materialize(build, *place, llvm::Log2_64(memory.elements()) + 1,
                           [&](Op *atom) { return map(atom); });
    for (auto [subscript, dimension] :
         llvm::zip(llvm::reverse(access.operands), llvm::reverse(memory.dimensions))) {
      subscript = build.withConstant(Opcode::URem, rest, static_cast<int64_t>(dimension.size));
      rest = build.withConstant(Opcode::UDiv, rest, static_cast<int64_t>(dimension.size));
    }
    return build.create(std::move(access));
  }

  Diagnostics &diagnostics;
};

void checkAccess(const Op &access, Diagnostics &diagnostics) {
  const Memory &memory = *access.memory;
  // The depth of a pointer only sizes simulation.
  if (memory.port && memory.port->passing == Port::Passing::Pointer)
    return;
  for (auto [place, dimension] : llvm::enumerate(memory.dimensions)) {
    const Range range = sweptRange(linearizeSubscript(access.subscripts()[place], dimension.size));
    if (dimension.size == 0 || !range || Interval{0, Wide{dimension.size} - 1}.contains(*range))
      continue;
    const std::string where =
        memory.dimensions.size() > 1 ? fmt::format("dimension {} of ", place + 1) : "";
    diagnostics.report(error("out-of-bounds", access.location,
                             fmt::format("this subscript reaches {}, but {}'{}' has {} elements",
                                         range->low < 0 ? range->low : range->high, where,
                                         memory.name, dimension.size))
                           .note(memory.location, "declared here")
                           .help("shorten the loop, guard the access, or enlarge the array"));
  }
}

void checkRegion(const Region &region, Diagnostics &diagnostics) {
  for (const Op *op : region) {
    if (!op->isEffect() || !op->predicate->isAllOnes())
      continue;
    if (op->isAccess())
      checkAccess(*op, diagnostics);
    if (op->is(Opcode::Loop) && op->loop->constantTrips().value_or(0) > 0)
      checkRegion(op->loop->body, diagnostics);
    for (const Task *task : op->tasks)
      checkRegion(task->body, diagnostics);
  }
}

/// A range that only the subscript's type limits is at least twice too large, and says nothing.
bool overrunsSlightly(const Op &subscript, uint64_t size) {
  const Range range = subscript.unsignedRange();
  return range && size > 8 && range->high >= llvm::PowerOf2Ceil(size) &&
         range->high <= size + (size / 8);
}

/// Loop bounds say more of a sum of counters than its range does, so that is left to `checkAccess`.
bool mayWrap(const Op &op) {
  if (!op.is(Opcode::Store) || !op.predicate->isAllOnes() || op.subscripts().size() != 1)
    return false;
  // An address on a bus does not wrap, and the depth of a pointer only sizes simulation.
  if (const Port *port = op.memory->port;
      port && port->passing == Port::Passing::Pointer && port->protocol == Protocol::AxiMaster)
    return false;
  Op *subscript = op.subscripts().front();
  return overrunsSlightly(*subscript, op.memory->elements()) &&
         llvm::any_of(linearizeSubscript(subscript, op.memory->elements()).terms,
                      [](const Linear::Term &term) { return !term.atom->isLeaf(); });
}

/// The address of a store just past the end would wrap around to the first words.
class OverrunGuard : public Rewriter {
public:
  OverrunGuard(Kernel &target, Diagnostics &sink) : Rewriter(target), diagnostics(sink) {}

private:
  Op *rewrite(Op &old) override {
    if (!mayWrap(old))
      return copy(old);
    const Memory &memory = *old.memory;
    diagnostics.report(
        warning("may-overrun", old.location,
                fmt::format("this subscript may reach {}, but '{}' has {} elements",
                            old.subscripts().front()->unsignedRange()->high, memory.name,
                            memory.elements()))
            .help("a store past the end is dropped; enlarge the array or guard the store"));
    Op store = prototypeOf(old);
    store.predicate = build.withConstant(Opcode::ULt, store.subscripts().front(),
                                         static_cast<int64_t>(memory.elements()));
    return build.create(std::move(store));
  }

  Diagnostics &diagnostics;
};

} // namespace

void checkBounds(Kernel &kernel, PassContext &context) {
  bool walksFlat = false;
  walk(kernel.body->top, [&](const Op &op) { walksFlat = walksFlat || flatPlaceOf(op); });
  if (walksFlat)
    RowFinder(kernel, context.diagnostics).run();
  checkRegion(kernel.body->top, context.diagnostics);
  bool needsGuards = false;
  walk(kernel.body->top, [&](const Op &op) { needsGuards |= mayWrap(op); });
  if (needsGuards)
    OverrunGuard(kernel, context.diagnostics).run();
}

} // namespace weir
