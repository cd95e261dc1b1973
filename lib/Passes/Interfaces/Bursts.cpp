#include "weir/Passes/Bursts.h"

#include "Passes/Reuse/Helpers/Movers.h"
#include "Passes/Reuse/Normalize/Normalize.h"
#include "Tails.h"
#include "weir/Analysis/ArrayUse.h"
#include "weir/Analysis/Uses.h"
#include "weir/Graph/Fence.h"
#include "weir/Graph/Pointers.h"
#include "weir/Graph/Rewriter.h"

#include <fmt/format.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>
#include <llvm/ADT/SmallVectorExtras.h>

namespace weir {
namespace {

constexpr unsigned elementBits = 64;
/// So many outstanding words hide a typical memory's latency.
constexpr uint64_t wordsInFlight = 80;
/// The most rows that are requested ahead to reach that.
constexpr uint64_t longestLead = 8;

bool isOnBus(const Op &op) {
  return op.isAccess() && op.memory->port != nullptr &&
         op.memory->port->protocol == Protocol::AxiMaster;
}

/// The access's position in its row-major array.
std::optional<Linear> elementOf(const Op &access) {
  std::optional<Linear> sum = Linear{};
  for (const auto &[subscript, dimension] :
       llvm::zip(access.subscripts(), access.memory->dimensions))
    if (sum)
      sum = addScaled(linearizeSubscript(subscript, dimension.size), *sum,
                      static_cast<int64_t>(dimension.size));
  return sum;
}

/// The number that a trip count stands for wherever the loop runs at all.
const Op *boundOf(const Op *count) {
  const auto keepsPositive = [](const Op &op) {
    if (op.is(Opcode::ZExt)) {
      const Range narrow = op.operands[0]->signedRange();
      return op.operands[0]->width() >= 31 || (narrow && narrow->low >= 0);
    }
    return op.is(Opcode::SExt) || (op.is(Opcode::SMax) && op.operands[1]->isZero()) ||
           (op.is(Opcode::Extract) && op.operands[1]->isZero() && op.width() >= 31);
  };
  while (keepsPositive(*count))
    count = count->operands[0];
  return count;
}

/// The accesses of one port in one direction that stand directly in one loop.
struct BurstCandidate {
  llvm::SmallVector<Op *, 2> accesses;
  /// The loops around them within their task, innermost first.
  llvm::SmallVector<Loop *, 3> loops;
  /// How many of those one burst spans.
  size_t span = 0;
  /// How many more its requests run ahead in.
  size_t ahead = 0;
  /// By how many rows.
  uint64_t lead = 1;
  std::string obstacle;
  /// Set where the innermost loop ends with accesses that do not happen.
  std::optional<Tail> tail;
  /// So many neighbours move in one cycle.
  unsigned group = 1;

  /// Set where the source has the accesses in another order than their elements. They then all
  /// happen at this one: the first load, or the last store.
  const Op *anchor = nullptr;

  /// What must hold for any of the accesses to happen.
  llvm::SmallVector<Op *, 2> guards() const {
    return tail ? tail->guards : llvm::SmallVector<Op *, 2>{first().predicate};
  }
  const Op &first() const { return *accesses.front(); }
  llvm::ArrayRef<Loop *> rows() const { return llvm::ArrayRef(loops).slice(span, ahead); }
};

bool sharesRow(const Op &a, const Op &b) {
  return a.subscripts().drop_back() == b.subscripts().drop_back();
}

/// Puts the accesses in the order of their elements, where nothing can tell.
void sortAccesses(BurstCandidate &run) {
  const Op &first = run.first();
  const std::optional<Linear> start = elementOf(first);
  const auto isNeighbour = [&](const Op *access) {
    const std::optional<Linear> element = elementOf(*access);
    return start && element && element->terms == start->terms && sharesRow(first, *access) &&
           access->predicate == first.predicate && !access->isVolatile();
  };
  const auto place = [](const Op *access) {
    return elementOf(*access).value_or(Linear{}).constant;
  };
  if (!llvm::all_of(run.accesses, isNeighbour) || std::ranges::is_sorted(run.accesses, {}, place))
    return;
  run.anchor = first.is(Opcode::Load) ? &first : run.accesses.back();
  std::ranges::stable_sort(run.accesses, {}, place);
}

/// Finds how many loops a run's addresses stay consecutive in.
class Spanner {
public:
  explicit Spanner(BurstCandidate &target)
      : run(target), length(static_cast<int64_t>(run.accesses.size())) {}

  void measure() {
    sortAccesses(run);
    run.obstacle = checkNeighbours();
    while (run.obstacle.empty() && run.span < run.loops.size()) {
      run.obstacle = checkLoop(*run.loops[run.span]);
      run.span += run.obstacle.empty() ? 1 : 0;
    }
  }

private:
  std::string checkNeighbours() {
    const std::optional<Linear> start = elementOf(run.first());
    if (!run.anchor)
      run.tail = findTail(run.accesses, *run.loops.front());
    for (const auto &[position, access] : llvm::enumerate(run.accesses)) {
      const std::optional<Linear> element = elementOf(*access);
      if (!start || !element || !access->lanes.empty() || element->terms != start->terms ||
          element->constant != start->constant + static_cast<int64_t>(position))
        return "the loop's accesses of this port are not to one element after another";
      if (!run.tail && access->predicate != run.first().predicate)
        return "it does not happen in every iteration";
    }
    rest = *start;
    llvm::append_range(invariants, run.guards());
    return "";
  }

  /// Whether a term of the address moves it by one whole inner run in each iteration of `loop`.
  bool isStep(const Linear::Term &term, const Loop &loop) const {
    if (term.coefficient != length)
      return false;
    if (runtimeFactor == nullptr)
      return term.atom == loop.index;
    const Op *product = boundOf(term.atom);
    if (!product->is(Opcode::Mul))
      return false;
    const Op *a = boundOf(product->operands[0]);
    const Op *b = boundOf(product->operands[1]);
    return (a == loop.index && b == runtimeFactor) || (b == loop.index && a == runtimeFactor);
  }

  std::string checkLoop(const Loop &loop) {
    if (!loop.isCounted())
      return "the loop's trip count is not known when it starts";
    const auto isSteady = [&](const Op *op) { return isInvariant(op, loop); };
    if (!llvm::all_of(invariants, isSteady) || (run.tail && run.span > 0))
      return "it does not happen in every iteration";
    const auto step =
        llvm::find_if(rest.terms, [&](const auto &term) { return isStep(term, loop); });
    if (step != rest.terms.end())
      rest.terms.erase(step);
    else
      return "its address does not go on to the next element in each iteration";
    if (!llvm::all_of(rest.terms, [&](const Linear::Term &term) { return isSteady(term.atom); }))
      return "its address depends on data that changes in the loop";
    const auto isRival = [&](const Op *other) {
      return other->opcode == run.first().opcode && !llvm::is_contained(run.accesses, other);
    };
    if (llvm::any_of(accessesOf(loop.body, *run.first().memory), isRival))
      return "an inner loop uses the port too";
    bool wouldOvertake = false;
    walk(loop.body, [&](Op &op) {
      wouldOvertake |= keepsItsPlace(op) && !llvm::is_contained(run.accesses, &op);
    });
    if (run.first().isVolatile() && wouldOvertake)
      return "it must keep its place among the loop's other volatile accesses";

    invariants.append({loop.op->predicate, loop.count()});
    if (const std::optional<uint64_t> trips = loop.count()->asConstant())
      length = llvm::SaturatingMultiply<uint64_t>(length, *trips);
    else if (runtimeFactor == nullptr)
      runtimeFactor = boundOf(loop.count());
    else
      length = 0;
    return "";
  }

  BurstCandidate &run;
  /// The address, less the steps of the loops spanned so far.
  Linear rest;
  /// The elements that those loops cover: `length`, times `runtimeFactor` if there is one. 0 if the
  /// count has no such form.
  int64_t length;
  const Op *runtimeFactor = nullptr;
  llvm::SmallVector<const Op *, 6> invariants;
};

/// Whether each element is loaded before it is stored, and not used again.
bool updatesInPlace(const BurstCandidate &loads, const BurstCandidate &stores) {
  return loads.loops == stores.loops && loads.accesses.size() == stores.accesses.size() &&
         llvm::all_of(llvm::zip(loads.accesses, stores.accesses), [](const auto &pair) {
           const auto &[load, store] = pair;
           return load->id < store->id && elementOf(*load) == elementOf(*store);
         });
}

/// The most neighbours that can be one access. They must differ in their last subscript alone.
unsigned chooseGroup(const BurstCandidate &run) {
  const size_t size = run.accesses.size();
  unsigned group = std::min<size_t>(size, run.first().memory->port->elementsPerBeat);
  const auto fits = [&] {
    return size % group == 0 && llvm::all_of(llvm::seq(size), [&](size_t place) {
             return sharesRow(*run.accesses[place], *run.accesses[place - (place % group)]);
           });
  };
  while (group > 1 && !fits())
    --group;
  return group;
}

/// Whether stores that no burst announces will often go to one element after another.
bool tendsToAdvance(const BurstCandidate &run) {
  const Port &port = *run.first().memory->port;
  const std::optional<Linear> element = elementOf(run.first());
  if (port.isRead || port.isVolatile || port.elementsPerBeat > 1 || port.maxWriteBurst < 2 ||
      !element)
    return false;
  return llvm::any_of(element->terms, [&](const Linear::Term &term) {
    const Op *counter = term.atom;
    while (counter->is(Opcode::ZExt) || counter->is(Opcode::SExt))
      counter = counter->operands[0];
    return (counter->is(Opcode::Index) || counter->is(Opcode::Variable)) &&
           counter->loop == run.loops.front() && term.coefficient > 0 &&
           std::cmp_less_equal(term.coefficient, run.accesses.size());
  });
}

class BurstInference : public Rewriter {
public:
  explicit BurstInference(Kernel &target) : Rewriter(target) {
    gather(kernel.body->top, {});
    for (BurstCandidate &run : runs)
      Spanner(run).measure();
    // A run that is cut back may cut back its partner in turn.
    for (unsigned round = 0; round < 2; ++round)
      for (BurstCandidate &run : runs)
        respectOtherDirection(run);
  }

  /// The accesses that will burst.
  OpSet findCovered() const {
    OpSet accesses;
    for (const BurstCandidate &run : runs)
      if (run.span > 0)
        accesses.insert_range(run.accesses);
    return accesses;
  }

  void apply(Diagnostics &diagnostics) {
    for (const BurstCandidate &each : runs)
      widen(each);
    for (BurstCandidate &each : runs) {
      each.group = each.span > 0 ? chooseGroup(each) : 1;
      each.ahead = each.span > 0 ? countLoopsAhead(each) : 0;
      each.lead = each.ahead > 0 ? chooseLead(each) : 1;
      commit(each, diagnostics);
    }
    if (!announced.empty())
      run();
  }

private:
  void gather(const Region &region, const llvm::SmallVector<Loop *, 3> &loops) {
    llvm::MapVector<std::pair<const Memory *, unsigned>, BurstCandidate> here;
    for (Op *op : region) {
      for (const Task *task : op->tasks)
        gather(task->body, {});
      if (op->is(Opcode::Loop)) {
        llvm::SmallVector<Loop *, 3> inner = {op->loop};
        inner.append(loops);
        gather(op->loop->body, inner);
      }
      if (isOnBus(*op) && !loops.empty())
        here[{op->memory, static_cast<unsigned>(op->opcode)}].accesses.push_back(op);
    }
    for (auto &[key, run] : here)
      runs.push_back({std::move(run.accesses), loops});
  }

  /// Makes the port's beats wide enough that its bundle keeps up with the loop.
  void widen(const BurstCandidate &run) const {
    Port &port = *run.first().memory->port;
    uint64_t accesses = 0;
    for (const BurstCandidate &other : runs)
      if (other.span > 0 && other.loops.front() == run.loops.front() &&
          other.first().opcode == run.first().opcode &&
          other.first().memory->port->bundle == port.bundle)
        accesses += other.accesses.size();
    const uint64_t inCycle =
        llvm::divideCeil(accesses, run.loops.front()->info->requestedII.value_or(1));
    if (run.span > 0)
      port.elementsPerBeat = std::clamp<uint64_t>(std::bit_ceil(inCycle), port.elementsPerBeat,
                                                  mostElementsPerBeat(port));
  }

  /// Loads run ahead and stores lag, so a burst cannot span the other kind, except in place.
  void respectOtherDirection(BurstCandidate &run) const {
    const bool isLoad = run.first().is(Opcode::Load);
    const auto partner = llvm::find_if(runs, [&](const BurstCandidate &other) {
      return other.first().memory == run.first().memory &&
             other.first().is(Opcode::Load) != isLoad &&
             (isLoad ? updatesInPlace(run, other) : updatesInPlace(other, run));
    });
    for (size_t level = 0; level < run.span; ++level) {
      const auto isSafe = [&](const Op *other) {
        return other->opcode == run.first().opcode ||
               (partner != runs.end() && partner->span > level &&
                llvm::is_contained(partner->accesses, other));
      };
      if (!llvm::all_of(accessesOf(run.loops[level]->body, *run.first().memory), isSafe)) {
        run.span = level;
        run.obstacle = "the loop both reads and writes the port, and not just in place";
      }
    }
  }

  /// Over how many further loops each row can be asked for while the one before it is read, which
  /// hides the latency.
  size_t countLoopsAhead(const BurstCandidate &run) const {
    const Op &access = run.first();
    const auto isStore = [](const Op *op) { return op->is(Opcode::Store); };
    if (access.isVolatile() || llvm::any_of(accessesOf(kernel.body->top, *access.memory), isStore))
      return 0;
    llvm::SmallVector<const Op *> request(access.subscripts());
    request.push_back(run.accesses.back()->predicate);
    for (const Loop *loop : llvm::ArrayRef(run.loops).take_front(run.span))
      request.append({loop->count(), loop->op->predicate});
    const auto isKnownAhead = [&](const Loop *loop) {
      bool isKnown = isRectangular(*loop) &&
                     accessesOf(loop->body, *access.memory).size() == run.accesses.size();
      for (const Op *value : request)
        forEachSource(value, [&](const Op &source) {
          isKnown &= source.is(Opcode::Index) || isOutside(&source, *loop);
        });
      return isKnown;
    };
    return llvm::ArrayRef(run.loops).drop_front(run.span).take_while(isKnownAhead).size();
  }

  /// Short rows are asked for several ahead. The master holds two requests of any length, and
  /// must be able to issue all the others before a word is taken.
  static uint64_t chooseLead(const BurstCandidate &run) {
    uint64_t length = run.accesses.size() / run.group;
    for (const Loop *loop : llvm::ArrayRef(run.loops).take_front(run.span)) {
      const Range trips = loop->count()->unsignedRange();
      if (!trips || trips->high == 0 || trips->high * length >= wordsInFlight)
        return 1;
      length *= static_cast<uint64_t>(trips->high);
    }
    const Port &port = *run.first().memory->port;
    // A row that starts inside a wide beat reaches into one more.
    length = (length * beatsPerElement(port)) + (port.elementsPerBeat > 1 ? 1 : 0);
    // No beat is so wide that 32 of them pass 4 KB.
    const uint64_t burst = std::bit_floor(std::clamp(port.maxReadBurst, 1U, 32U));
    const uint64_t burstsInRow = llvm::divideCeil(length - 1, burst) + 1;
    // A step must not pass over a whole run of the innermost loop of rows.
    const uint64_t rows =
        run.rows().front()->constantTrips().value_or(run.ahead == 1 ? longestLead : 1);
    return std::min({llvm::divideCeil(wordsInFlight, length), longestLead,
                     std::max<uint64_t>(rows, 1), 1 + (port.readsOutstanding / burstsInRow)});
  }

  void commit(const BurstCandidate &run, Diagnostics &diagnostics) {
    const Memory &memory = *run.first().memory;
    if (run.span == 0) {
      const bool gathers = run.first().is(Opcode::Store) && tendsToAdvance(run);
      memory.port->gathersStores |= gathers;
      for (const Op *access : run.accesses)
        diagnostics.report(
            remark("no-burst", access->location,
                   fmt::format("this {} of '{}' does not burst{}: {}",
                               access->is(Opcode::Load) ? "read" : "write", memory.name,
                               gathers ? " in the HLS C++" : "", run.obstacle))
                .help("move consecutive elements in a counted loop, one in every iteration, or "
                      "copy them to a local array in such a loop"));
      return;
    }
    announced[run.loops[run.span - 1]].push_back(&run);
    if (run.ahead > 0)
      announced[run.rows().back()].push_back(&run);
    // One pipeline could not make both requests in a cycle.
    if (run.ahead > 0 && run.span + run.ahead < run.loops.size())
      run.loops[run.span + run.ahead]->info->flattenOff = true;
    for (const Op *access : run.accesses)
      covered[access] = &run;
    // In one pipeline, a burst would start while accesses before it are still under way.
    if (run.span < run.loops.size() &&
        (memory.isVolatile() ||
         llvm::any_of(
             accessesOf(run.loops.back()->body, memory),
             [&](const Op *other) { return other->opcode != run.first().opcode; })))
      run.loops[run.span]->info->flattenOff = true;
  }

  /// The value that `old` will have in the first iteration of `outermost` and its inner loops.
  Op *atStart(Op *old, const Loop &outermost) {
    if (isOutside(old, outermost))
      return map(old);
    if (Op *known = startValues.lookup(old))
      return known;
    if (old->is(Opcode::Index))
      return build.zero(old->type);
    Op *value = build.recreate(*old, [&](Op *operand) { return atStart(operand, outermost); });
    return startValues[old] = value;
  }

  /// Ahead of `loop`: its own burst, or else those of the first rows or of a later row.
  void announce(const BurstCandidate &run, const Loop &loop) {
    startValues.clear();
    if (run.ahead == 0)
      return announce(run, loop, build.boolean(true));
    const Loop &outermost = *run.rows().back();
    if (&loop == &outermost) {
      Op *hasRows = build.boolean(true);
      for (const Loop *rows : run.rows())
        hasRows = build.bitAnd(build.bitAnd(hasRows, atStart(rows->op->predicate, outermost)),
                               build.bitNot(build.equals(atStart(rows->count(), outermost), 0)));
      const Loop &innermost = *run.rows().front();
      Op *count = build.resize(atStart(innermost.count(), outermost), elementBits);
      for (uint64_t row = 0; row < run.lead; ++row) {
        Op *index = build.constant(elementBits, static_cast<int64_t>(row));
        startValues = {{innermost.index, build.resize(index, innermost.index->width())}};
        announce(run, outermost, build.bitAnd(hasRows, build.compare(Opcode::ULt, index, count)));
      }
      return;
    }
    Op *carries = build.boolean(true);
    uint64_t step = run.lead;
    for (const Loop *rows : run.rows()) {
      Op *index = map(rows->index);
      const unsigned width = index->width() + std::bit_width(step);
      Op *count = build.resize(map(rows->count()), width);
      Op *next =
          build.withConstant(Opcode::Add, build.resize(index, width), static_cast<int64_t>(step));
      Op *wraps = step == 1 ? build.compare(Opcode::Eq, next, count)
                            : build.bitNot(build.compare(Opcode::ULt, next, count));
      Op *rest = step == 1 ? build.zero(next->type) : build.sub(next, count);
      startValues[rows->index] = build.select(
          carries, build.resize(build.select(wraps, rest, next), index->width()), index);
      carries = build.bitAnd(carries, wraps);
      step = 1;
    }
    announce(run, outermost, build.bitNot(carries));
  }

  void announce(const BurstCandidate &run, const Loop &outermost, Op *isWanted) {
    const Op &access = run.first();
    build.location = access.location;
    const auto wide = [&](Op *old, bool isSigned = false) {
      return build.resize(atStart(old, outermost), elementBits, isSigned);
    };
    Op *first = build.constant(elementBits, 0);
    for (const auto &[subscript, dimension] :
         llvm::zip(access.subscripts(), access.memory->dimensions))
      first =
          build.add(build.withConstant(Opcode::Mul, first, static_cast<int64_t>(dimension.size)),
                    wide(subscript, mayBeNegative(*subscript, dimension.size)));
    Op *length = build.constant(elementBits, static_cast<int64_t>(run.accesses.size()));
    Op *happens = isWanted;
    for (Op *condition : run.guards())
      happens = build.bitAnd(happens, atStart(condition, outermost));
    for (const Loop *loop : llvm::ArrayRef(run.loops).take_front(run.span)) {
      length = build.mul(length, wide(loop->count()));
      happens = build.bitAnd(happens, atStart(loop->op->predicate, outermost));
    }
    if (run.tail)
      length = build.binary(Opcode::UMin, length,
                            limitOf(*run.tail, [&](Op *atom) { return atStart(atom, outermost); }));
    const unsigned lengthBits = std::min(
        elementBits, length->unsignedRange() ? length->unsignedRange()->bits() : elementBits);
    Op burst;
    burst.opcode = Opcode::Burst;
    burst.operands = {first, build.resize(length, std::max(lengthBits, 1U))};
    if (run.group > 1)
      burst.operands.push_back(build.number(run.group));
    burst.predicate = happens;
    burst.memory = access.memory;
    burst.isWriteBurst = access.is(Opcode::Store);
    build.create(std::move(burst));
  }

  void rewriteLoop(Loop &old) override {
    const Location location = build.location;
    for (const BurstCandidate *run : announced.lookup(&old))
      announce(*run, old);
    build.location = location;
    if (llvm::any_of(runs, [&](const BurstCandidate &run) {
          return run.tail && run.group > 1 && run.loops.front() == &old;
        }))
      hoistInvariants(old);
    copyLoop(old);
  }

  /// From 0 to the most that a length can be.
  Op *limitOf(const Tail &tail, llvm::function_ref<Op *(Op *)> mapAtom) {
    constexpr unsigned ample = 2 * elementBits;
    const Range range = tail.limit.range();
    const unsigned width = range ? range->signedBits() + 1 : ample;
    Op *limit = build.withConstant(Opcode::SMax, materialize(build, tail.limit, width, mapAtom), 0);
    if (width > elementBits)
      limit = build.withConstant(Opcode::UMin, limit, INT64_MAX);
    return build.resize(limit, elementBits);
  }

  /// One access for the group that starts at `place`.
  Op *joinGroup(const BurstCandidate &run, size_t place, const Lane *lane) {
    const auto members = llvm::ArrayRef(run.accesses).slice(place, run.group);
    const Op &model = run.anchor ? *run.anchor : *members.front();
    Op access = prototypeOf(model);
    access.inBurst = true;
    Op *&column = access.operands.back();
    column = build.resize(column, std::max(column->width(), 32U));
    const int64_t modelPlace = llvm::find(run.accesses, &model) - run.accesses.begin();
    column = build.withConstant(Opcode::Add, column, static_cast<int64_t>(place) - modelPlace);
    if (lane)
      column = build.add(column, build.laneIndex(lane, column->width()));
    if (access.is(Opcode::Store) && !lane)
      access.operands[0] = map(members.front()->storedValue());
    else if (access.is(Opcode::Store))
      access.operands[0] = build.bundle(lane, llvm::map_to_vector(members, [&](const Op *each) {
                                          return map(each->storedValue());
                                        }));
    if (run.tail) {
      Op *index = build.resize(map(run.loops.front()->index), elementBits);
      Op *start = build.withConstant(Opcode::Mul, index, static_cast<int64_t>(run.accesses.size()));
      Op *position =
          build.add(start, build.withConstant(Opcode::Add, build.laneIndex(lane, elementBits),
                                              static_cast<int64_t>(place)));
      access.predicate = build.compare(Opcode::ULt, position,
                                       limitOf(*run.tail, [&](Op *atom) { return map(atom); }));
      for (Op *condition : run.guards())
        access.predicate = build.bitAnd(access.predicate, map(condition));
    }
    return build.create(std::move(access));
  }

  /// A group's loads happen at its first, and its stores at its last.
  Op *rewrite(Op &old) override {
    const BurstCandidate *run = covered.lookup(&old);
    if (!run || (run->group == 1 && !run->anchor)) {
      Op op = prototypeOf(old);
      op.inBurst |= run != nullptr;
      return build.create(std::move(op));
    }
    const size_t place = llvm::find(run->accesses, &old) - run->accesses.begin();
    const Lane *lane = run->group > 1 ? kernel.laneOf(run->group) : nullptr;
    for (size_t start = 0; start < run->accesses.size(); start += run->group)
      if (run->anchor ? run->anchor == &old
                      : place == start + (old.is(Opcode::Store) ? run->group - 1 : 0))
        groups[run->accesses[start]] = joinGroup(*run, start, lane);
    if (old.is(Opcode::Store))
      return nullptr;
    Op *words = groups[run->accesses[place - (place % run->group)]];
    return lane ? build.pick(lane, Builder::named(words, old.memory->name),
                             build.number(place % run->group))
                : words;
  }

  std::deque<BurstCandidate> runs;
  llvm::DenseMap<const Loop *, llvm::SmallVector<const BurstCandidate *, 2>> announced;
  llvm::DenseMap<const Op *, const BurstCandidate *> covered;
  /// By the first of their members.
  llvm::DenseMap<const Op *, Op *> groups;
  llvm::DenseMap<const Op *, Op *> startValues;
};

} // namespace

unsigned mostElementsPerBeat(const Port &port) {
  constexpr unsigned widestBus = 1024;
  if (port.isVolatile || beatsPerElement(port) > 1)
    return 1;
  return std::max(std::bit_floor(std::min(port.maxBeatBits, widestBus) / (8 * port.element.bytes)),
                  1U);
}

void inferBursts(Kernel &kernel, PassContext &context) {
  for (const Memory *memory : usedMemories(kernel.body->top))
    if (context.infer && memory->port && memory->port->protocol == Protocol::AxiMaster)
      reuse::countAccesses(kernel, *memory);
  if (context.infer)
    reuse::addMovers(kernel, BurstInference(kernel).findCovered());
  BurstInference(kernel).apply(context.diagnostics);
}

} // namespace weir
