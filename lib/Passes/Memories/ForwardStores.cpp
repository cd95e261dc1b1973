#include "Forwarding.h"
#include "weir/Analysis/Dependence.h"
#include "weir/Analysis/Uses.h"
#include "weir/Graph/Pragmas.h"
#include "weir/Graph/Rewriter.h"
#include "weir/Passes/Memories.h"

#include <fmt/format.h>
#include <llvm/ADT/SmallVectorExtras.h>

namespace weir {
namespace {

/// A load takes a cycle and the update up to another, so this many stores are in flight.
constexpr unsigned storesInFlight = 2;

/// More loads than this keep the two ports busy for as long as an update takes.
constexpr size_t mostSharedLoads = 3;

struct Update {
  llvm::SmallVector<Op *, 1> loads;
  Op *store = nullptr;

  /// Several loads need two cycles of the ports, which halves the stores in flight.
  unsigned depth() const { return loads.size() == 1 ? storesInFlight : storesInFlight / 2; }
};

/// The accesses as loads and a later store for each bank, or nothing if they are not just that.
llvm::SmallVector<Update> groupByBank(llvm::ArrayRef<Op *> accesses) {
  llvm::SmallVector<Update> updates;
  for (const auto [load, store] : pairByBank(accesses))
    updates.push_back({{load}, store});
  const llvm::ArrayRef<Op *> loads = accesses.drop_back();
  if (updates.empty() && loads.size() <= mostSharedLoads && accesses.back()->is(Opcode::Store) &&
      bankPressure(accesses) > 2 &&
      llvm::all_of(loads, [](const Op *op) { return op->is(Opcode::Load); }))
    updates.push_back({{loads.begin(), loads.end()}, accesses.back()});
  return updates;
}

bool carries(const Op *op) {
  return op->is(Opcode::Add) || op->is(Opcode::Sub) ||
         (op->opcode >= Opcode::UMin && op->opcode <= Opcode::SLt);
}

bool staysInItsLanes(const Op &load, const Op &store) {
  if (load.lanes != store.lanes)
    return false;
  return llvm::all_of(llvm::zip(load.subscripts(), store.subscripts(), load.memory->dimensions),
                      [](const auto &each) {
                        const auto [read, written, dimension] = each;
                        return !dimension.isBanked || read == written ||
                               (read->lanes.empty() && written->lanes.empty());
                      });
}

/// A read-modify-write for each bank, or none at all: the dependence fact that forwarding records
/// covers the whole memory.
llvm::SmallVector<Update> findUpdates(const Loop &loop, const Memory &memory) {
  const std::optional<RamPorts> ports = ramPortsOf(memory);
  if (!ports || ports->count == 1 || memory.role == Memory::Role::Reuse || memory.isVolatile())
    return {};
  llvm::SmallVector<Update> updates = groupByBank(accessesOf(loop.body, memory));
  llvm::SmallVector<const Op *> loads;
  llvm::SmallVector<const Op *> stores;
  bool isClose = false;
  for (const Update &update : updates) {
    for (const Op *load : update.loads) {
      if (!staysInItsLanes(*load, *update.store))
        return {};
      isClose |= carriedDistance(loop, *update.store, *load).value_or(UINT64_MAX) <= update.depth();
      loads.push_back(load);
    }
    stores.push_back(update.store);
  }
  if (!isClose)
    return {};
  const OpSet updated = dependents(loop.body, loads);
  const auto isUpdated = [&](const Op *op) { return updated.contains(op); };
  const auto slowsUpdate = [&](const Op *op) {
    return !llvm::is_contained(loads, op) && isUpdated(op) && isSlow(*op);
  };
  const OpSet used = sources(loop, stores);
  if (llvm::none_of(stores, isUpdated) || llvm::any_of(used, slowsUpdate))
    return {};
  // One carry chain fits between a load and a store that are two cycles apart anyway.
  if (loads.size() > stores.size() &&
      llvm::count_if(used, [&](const Op *op) { return isUpdated(op) && carries(op); }) < 2)
    return {};
  return updates;
}

class Forwarder : public Rewriter {
public:
  using Rewriter::Rewriter;

private:
  /// The variables that hold one earlier store: its predicate, then its operands.
  using Record = llvm::SmallVector<Op *, 4>;

  void rewriteLoop(Loop &old) override {
    if (!old.isInnermost() || old.info->isHelper || old.info->pipelineOff ||
        old.info->requestedII > 1) {
      copyLoop(old);
      return;
    }
    llvm::SmallVector<Update> updates;
    for (const Memory *memory : usedMemories(old.body))
      updates.append(findUpdates(old, *memory));
    Loop &loop = openLoop(old);
    for (const Update &update : updates) {
      llvm::SmallVector<Record, storesInFlight> latest;
      for (unsigned age = 1; age <= update.depth(); ++age)
        latest.push_back(addRecord(loop, *update.store, age));
      for (const Op *load : update.loads)
        records[load] = latest;
    }
    rewriteRegion(old.body);
    for (const Update &update : updates) {
      const auto &latest = records[update.loads.front()];
      Record newest = map(update.store->operands);
      newest.insert(newest.begin(), map(update.store->predicate));
      for (const auto [part, value] : llvm::enumerate(newest))
        if (latest.front()[part]->is(Opcode::Variable))
          shiftInto(llvm::map_to_vector(latest, [&](const Record &record) { return record[part]; }),
                    value);
      const Memory *memory = update.store->memory;
      const auto kind = DependenceFact::Kind::ReadAfterWrite;
      std::erase_if(old.info->dependences, [&](const DependenceFact &fact) {
        return fact.memory == memory && fact.kind == kind;
      });
      old.info->dependences.push_back({memory, kind, update.depth() + 1});
    }
    closeLoop(old);
  }

  Record addRecord(Loop &loop, const Op &store, unsigned age) {
    Record record;
    const auto add = [&](Op *value, std::string_view part) {
      record.push_back(
          Builder::named(build.addVariable(loop, build.zero(value->type), value->lanes),
                         fmt::format("{}_{}{}", store.memory->name, part, age)));
    };
    add(store.predicate, "stored");
    add(store.storedValue(), "value");
    for (Op *subscript : store.subscripts())
      if (subscript->isStatic)
        record.push_back(map(subscript));
      else
        add(subscript, "index");
    return record;
  }

  Op *rewrite(Op &old) override {
    const auto found = records.find(&old);
    if (found == records.end())
      return copy(old);
    Op load = prototypeOf(old);
    llvm::SmallVector<Forwarded, storesInFlight> stores;
    for (const Record &record : found->second) {
      Op *isHit = record[0];
      for (auto [read, written] : llvm::zip(load.operands, llvm::drop_begin(record, 2))) {
        const unsigned width = std::max(read->width(), written->width());
        isHit = build.bitAnd(isHit, build.compare(Opcode::Eq, build.resize(read, width),
                                                  build.resize(written, width)));
      }
      stores.push_back({isHit, record[1]});
    }
    return forwardTo(build, std::move(load), stores);
  }

  /// For each load, newest first.
  llvm::DenseMap<const Op *, llvm::SmallVector<Record, storesInFlight>> records;
};

} // namespace

void forwardStores(Kernel &kernel, PassContext &) { Forwarder(kernel).run(); }

} // namespace weir
