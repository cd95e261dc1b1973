#include "Plans.h"

#include "weir/Analysis/Polynomial.h"

#include <llvm/ADT/STLExtras.h>

#include <numeric>

namespace weir::reuse {
namespace {

/// Bounds the time of the proof, which compares each pair of runs.
constexpr size_t mostPlaces = 48;

/// The accesses of one element in one iteration, in program order.
using Element = std::vector<const Access *>;

/// Consecutive elements that move together.
struct ElementRun {
  Sweep sweep;
  std::vector<Element> elements;
};

/// The operation of the body at `depth` that is or holds the access.
const Op *positionOf(const Access &access, size_t depth) {
  return depth < access.site.loops.size() ? access.site.loops[depth]->op : access.op;
}

/// The number of loops down to the last whose index the subscripts use.
size_t depthOfSubscripts(const Access &access) {
  size_t depth = 0;
  for (const Op *subscript : access.op->subscripts())
    forEachSource(subscript, [&](const Op &source) {
      if (source.is(Opcode::Index))
        depth = std::max<size_t>(depth, llvm::find(access.site.loops, source.loop) -
                                            access.site.loops.begin() + 1);
    });
  return std::min(depth, access.site.loops.size());
}

bool differByConstant(const Sweep &a, const Sweep &b) {
  return a.loops == b.loops && a.address.back().terms == b.address.back().terms &&
         llvm::equal(llvm::drop_end(a.address), llvm::drop_end(b.address));
}

class InOrder : public InOrderPlan {
public:
  /// With `isEager`, loads are made whatever their guards, outside the loops that repeat them.
  InOrder(const Demand &wanted, bool eager, bool hoists)
      : demand(wanted), collapsed(wanted.frame), isEager(eager), isHoisting(eager && hoists) {}

  bool analyse(bool asWritten) {
    std::vector<std::vector<ElementRun>> groups = groupElements();
    for (std::vector<ElementRun> &group : groups) {
      const auto offset = [](const ElementRun &run) { return run.sweep.address.back().constant; };
      if (asWritten && !std::ranges::is_sorted(group, {}, offset))
        return false;
      std::ranges::sort(group, {}, offset);
      joinRuns(group);
    }
    std::vector<Sweep> sweeps;
    beat = 0;
    for (const ElementRun &run : runs) {
      sweeps.push_back(run.sweep);
      const auto length = static_cast<unsigned>(run.sweep.length);
      beat = std::gcd(beat, length);
      longestRun = std::max(longestRun, length);
      hasRunBesideLoop |=
          length > 1 && !run.sweep.loops.empty() && !run.sweep.loops.back()->isInnermost();
    }
    return runs.size() <= mostPlaces && demand.sets->coverInOrder(sweeps, collapsed.sizes);
  }

  void apply(Editor &editor, const Stream &stream) override {
    for (const ElementRun &run : runs) {
      const bool isWrite = run.elements.front().front()->isStore();
      editor.before(run.sweep.position, [=, this, &editor, &run] {
        isWrite ? write(editor, stream, run) : read(editor, stream, run);
      });
      for (const Element &element : run.elements)
        for (const Access *access : element)
          editor.replace(access->op, [this, access] { return values.lookup(access); });
    }
  }

private:
  /// Each run holds one element.
  std::vector<std::vector<ElementRun>> groupElements() const {
    std::vector<std::vector<ElementRun>> groups;
    for (const Access &access : demand.accesses) {
      Sweep sweep{access.site.loops, {}, nullptr, collapsed.addressOf(access.subscripts)};
      if (isHoisting)
        sweep.loops.truncate(depthOfSubscripts(access));
      auto group = llvm::find_if(
          groups, [&](const auto &each) { return differByConstant(each.front().sweep, sweep); });
      if (group == groups.end())
        group = groups.emplace(group);
      auto run = llvm::find_if(*group, [&](const ElementRun &each) {
        return each.sweep.address.back() == sweep.address.back();
      });
      if (run == group->end())
        run = group->insert(run, {sweep, {{}}});
      run->elements.front().push_back(&access);
      if (!isEager)
        run->sweep.guards.push_back(access.isStore()
                                        ? access.site.conditions
                                        : withoutDataConditions(access.site).conditions);
      // An element is read for its first load, and written after its last store.
      if (!run->sweep.position || access.isStore())
        run->sweep.position = positionOf(access, sweep.loops.size());
    }
    return groups;
  }

  void joinRuns(std::vector<ElementRun> &group) {
    const size_t first = runs.size();
    for (ElementRun &run : group) {
      Sweep &sweep = run.sweep;
      if (isEager || llvm::any_of(sweep.guards, [](const auto &guard) { return guard.empty(); }) ||
          demand.sets->alwaysRuns(sweep))
        sweep.guards = {{}};
      Sweep *last = runs.size() > first ? &runs.back().sweep : nullptr;
      if (!last || last->guards != sweep.guards ||
          last->address.back().constant + static_cast<int64_t>(last->length) !=
              sweep.address.back().constant) {
        runs.push_back(std::move(run));
        continue;
      }
      ++last->length;
      if (run.elements.front().front()->isStore() == (sweep.position->id > last->position->id))
        last->position = sweep.position;
      runs.back().elements.push_back(std::move(run.elements.front()));
    }
  }

  static std::vector<Op *> subscriptsOf(Editor &editor, const Stream &stream,
                                        const Element &element) {
    std::vector<Op *> subscripts;
    if (!stream.isAddressed() && stream.limit.end.empty())
      return subscripts;
    const Access &access = *element.front();
    if (!stream.isAddressed() || (stream.memory && !stream.frame.isFolded))
      for (const Linear &subscript : access.subscripts)
        subscripts.push_back(editor.recompute(subscript, 64));
    else
      for (Op *subscript : access.op->subscripts())
        subscripts.push_back(editor.recompute(subscript));
    return subscripts;
  }

  void read(Editor &editor, const Stream &stream, const ElementRun &run) {
    Builder &build = editor.build;
    build.location = run.elements.front().front()->op->location;
    Op *predicate = build.boolean(false);
    for (const auto &guard : run.sweep.guards)
      predicate = build.bitOr(predicate, editor.allOf(guard));
    Op *word = nullptr;
    for (const auto [index, element] : llvm::enumerate(run.elements)) {
      if (index % stream.beat == 0)
        word = stream.read(editor, predicate, subscriptsOf(editor, stream, element));
      for (const Access *access : element)
        values[access] = stream.part(build, word, index % stream.beat);
    }
  }

  static void write(Editor &editor, const Stream &stream, const ElementRun &run) {
    Builder &build = editor.build;
    build.location = run.sweep.position->location;
    Op *predicate = build.boolean(run.sweep.guards.front().empty());
    for (const Access *store : run.elements.front())
      predicate = build.bitOr(predicate, editor.map(store->op->predicate));
    std::vector<Op *> parts;
    for (const Element &element : run.elements) {
      Op *value = nullptr;
      for (const Access *store : element) {
        Op *stored = editor.map(store->op->storedValue());
        value = value ? build.select(editor.map(store->op->predicate), stored, value) : stored;
      }
      parts.push_back(value);
      if (parts.size() < stream.beat)
        continue;
      stream.write(build, parts.size() == 1 ? value : build.concat(parts), predicate,
                   subscriptsOf(editor, stream, element));
      parts.clear();
    }
  }

  const Demand &demand;
  const CollapsedDimensions collapsed;
  const bool isEager;
  const bool isHoisting;
  std::vector<ElementRun> runs;
  llvm::DenseMap<const Access *, Op *> values;
};

} // namespace

std::unique_ptr<InOrderPlan> planInOrder(const Demand &demand, bool asWritten) {
  if (demand.accesses.empty())
    return nullptr;
  const Access &first = demand.accesses.front();
  for (const Access &access : demand.accesses) {
    const auto isKnown = [&](const Op *op) { return isIndexFunction(op, access.site.loops); };
    if (access.isStore() != first.isStore() || access.task != first.task ||
        !llvm::all_of(access.op->subscripts(), isKnown))
      return nullptr;
  }
  for (const bool isEager : {true, false}) {
    auto plan = std::make_unique<InOrder>(demand, isEager, !asWritten);
    if ((!isEager || !first.isStore()) && plan->analyse(asWritten))
      return plan;
  }
  return nullptr;
}

} // namespace weir::reuse
