#include "weir/Passes/Dataflow.h"

#include "Dataflow.h"
#include "weir/Analysis/Uses.h"
#include "weir/Graph/Pragmas.h"

#include <fmt/format.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/CheckedArithmetic.h>

#include <map>

namespace weir {
namespace dataflow {
namespace {

using Accesses = std::vector<std::pair<size_t, const Op *>>;

/// Groups the accesses of a port by the banks that the user split it into, if each names one.
std::map<std::vector<uint64_t>, Accesses> byFixedBank(const Memory &memory,
                                                      const Accesses &accesses) {
  std::vector<size_t> fixed;
  const bool isUnbanked = memory.requestedSplits.size() == memory.dimensions.size();
  for (size_t d = 0; d < memory.dimensions.size(); ++d) {
    const bool isSplit = memory.dimensions[d].isBanked ||
                         (isUnbanked && memory.requestedSplits[d].kind == Split::Kind::Complete);
    if (isSplit && llvm::all_of(accesses, [&](const auto &access) {
          return access.second->subscripts()[d]->asConstant().has_value();
        }))
      fixed.push_back(d);
  }
  std::map<std::vector<uint64_t>, Accesses> banks;
  for (const auto &access : accesses) {
    std::vector<uint64_t> bank;
    bank.reserve(fixed.size());
    for (const size_t d : fixed)
      bank.push_back(access.second->subscripts()[d]->asConstant().value_or(0));
    banks[bank].push_back(access);
  }
  return banks;
}

void refuseSecondUser(const Op &first, const Op &second, std::string_view verb,
                      std::string remedy) {
  fail(error("stream-shared", second.location,
             fmt::format("two concurrent tasks {} stream '{}'", verb, second.channel->name))
           .note(first.location, "the other is here")
           .help(std::move(remedy)));
}

void checkUsers(const Op &region) {
  llvm::DenseMap<std::pair<const Channel *, unsigned>, std::pair<const Task *, const Op *>> users;
  for (const Task *task : region.tasks)
    walk(task->body, [&](const Op &op) {
      if (op.channel == nullptr)
        return;
      const bool reads = op.is(Opcode::Read) || op.is(Opcode::CanRead);
      const auto [owner, first] = users.try_emplace({op.channel, reads}, task, &op).first->second;
      if (owner != task && reads)
        refuseSecondUser(*first, op, "read",
                         "let one task read it and pass the words on through further streams");
      if (owner != task)
        refuseSecondUser(*first, op, "write",
                         "give each task a stream of its own, and merge them in a third");
    });
}

/// The words that one end of a channel moves in a call, while that is a constant.
struct Total {
  std::optional<uint64_t> words = 0;
  const Op *first = nullptr;

  void add(const Op &op, llvm::ArrayRef<Loop *> nest) {
    first = first != nullptr ? first : &op;
    std::optional<uint64_t> times = op.predicate->isAllOnes() ? std::optional(1) : std::nullopt;
    for (const Loop *loop : nest) {
      const std::optional<uint64_t> trips = loop->constantTrips();
      times = times && trips && loop->op->predicate->isAllOnes()
                  ? llvm::checkedMulUnsigned(*times, *trips)
                  : std::nullopt;
    }
    words = words && times ? llvm::checkedAddUnsigned(*words, *times) : std::nullopt;
  }
};

} // namespace

bool SharedMemory::flowsForward() const {
  return uses.front().store != nullptr &&
         llvm::none_of(llvm::drop_begin(uses), [](const Use &use) { return use.store; });
}

std::vector<SharedMemory> sharedMemories(const Op &region) {
  llvm::MapVector<Memory *, Accesses> accesses;
  for (size_t task = 0; task < region.tasks.size(); ++task)
    walk(region.tasks[task]->body, [&](const Op &op) {
      if (op.isAccess())
        accesses[op.memory].emplace_back(task, &op);
    });
  std::vector<SharedMemory> result;
  for (const auto &[memory, all] : accesses)
    for (const auto &[bank, members] : byFixedBank(*memory, all)) {
      SharedMemory shared{memory};
      for (const auto &[task, op] : members) {
        if (shared.uses.empty() || shared.uses.back().task != task)
          shared.uses.push_back({task});
        const Op *&first =
            op->is(Opcode::Load) ? shared.uses.back().load : shared.uses.back().store;
        first = first != nullptr ? first : op;
      }
      const bool isWritten = llvm::any_of(shared.uses, [](const Use &use) { return use.store; });
      // Readers of a RAM compete for its ports; those of an `m_axi` port do not.
      const bool isOnBus = memory->port != nullptr && memory->port->protocol == Protocol::AxiMaster;
      if (shared.uses.size() > 1 && (isWritten || (ramPortsOf(*memory) && !isOnBus)))
        result.push_back(std::move(shared));
    }
  return result;
}

std::vector<Op *> regionsOf(const Kernel &kernel) {
  std::vector<Op *> regions;
  walk(kernel.body->top, [&](Op &op) {
    if (isRegion(op))
      regions.push_back(&op);
  });
  return regions;
}

void walkOp(Op &op, llvm::function_ref<void(Op &)> visit) { walk(Region{&op}, visit); }

Memory &cloneMemory(Kernel &kernel, const Memory &original, std::string name) {
  Memory &clone = kernel.memories.emplace_back(original);
  clone.name = std::move(name);
  for (LoopInfo &loop : kernel.loopInfos)
    for (DependenceFact fact : std::vector(loop.dependences))
      if (fact.memory == &original) {
        fact.memory = &clone;
        loop.dependences.push_back(fact);
      }
  return clone;
}

bool isPrivateTo(const Kernel &kernel, const Loop &loop, const Memory &memory) {
  const auto startsAfresh = [&](const DependenceFact &fact) {
    return fact.memory == &memory && fact.kind == DependenceFact::Kind::ReadAfterWrite &&
           !fact.distance;
  };
  return !memory.isStatic && llvm::any_of(loop.info->dependences, startsAfresh) &&
         accessesOf(loop.body, memory).size() == accessesOf(kernel.body->top, memory).size();
}

void checkStreams(const Kernel &kernel) {
  for (const Op *region : regionsOf(kernel))
    checkUsers(*region);

  llvm::MapVector<const Channel *, std::pair<Total, Total>> totals;
  walkNested(kernel.body->top, [&](const Op &op, llvm::ArrayRef<Loop *> nest) {
    if (op.is(Opcode::Write) && op.channel->port == nullptr)
      totals[op.channel].first.add(op, nest);
    if (op.is(Opcode::Read) && op.channel->port == nullptr)
      totals[op.channel].second.add(op, nest);
  });
  for (const auto &[channel, ends] : totals) {
    const auto &[written, read] = ends;
    if (written.words && read.words && written.words != read.words)
      refuseUnequalTotals(*channel, written.first, *written.words, read.first, *read.words);
  }
}

} // namespace dataflow

void refuseUnequalTotals(const Channel &channel, const Op *write, uint64_t written, const Op *read,
                         uint64_t wanted) {
  Diagnostic refusal = error(
      "rate-mismatch", (read != nullptr ? read : write)->location,
      fmt::format("stream '{}' is given {} words and asked for {}, so {}", channel.name, written,
                  wanted, written < wanted ? "its reader never finishes" : "words are left in it"));
  if (read != nullptr && write != nullptr)
    refusal.notes.emplace_back(write->location, "written here");
  fail(std::move(refusal).help("make both ends move the same number of words"));
}

void formDataflow(Kernel &kernel, PassContext & /*context*/) {
  using namespace dataflow;
  if (regionsOf(kernel).empty())
    return findSafeDepths(kernel);
  forwardArguments(kernel);
  findOverruns(kernel);
  spliceRegions(kernel);
  joinBranches(kernel);
  checkStreams(kernel);
  separateRows(kernel);
  streamScalars(kernel);
  findSafeDepths(kernel);
  if (const Port *count = findFrameCount(kernel))
    kernel.frameCount = count->name;
  distributeLoops(kernel);
}

} // namespace weir
