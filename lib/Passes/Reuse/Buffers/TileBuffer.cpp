#include "Plans.h"

#include "weir/Analysis/Dependence.h"
#include "weir/Analysis/Uses.h"

#include <llvm/ADT/STLExtras.h>

namespace weir::reuse {
namespace {

Sweep sweepOf(const Access &access, std::vector<Linear> address) {
  return {access.site.loops, {access.site.conditions}, access.op, std::move(address)};
}

/// Whether the load's bits go nowhere but back to its element, as when one field is assigned.
bool onlyKeepsBits(const Op &load, const Region &region) {
  const OpSet users = dependents(region, &load);
  return llvm::all_of(users, [&](const Op *user) {
    switch (user->opcode) {
    case Opcode::Store:
      return user->memory == load.memory && haveSameAddress(*user, load);
    case Opcode::Select:
      return !users.contains(user->operands[0]);
    case Opcode::Extract:
    case Opcode::Insert:
    case Opcode::Concat:
    case Opcode::ZExt:
    case Opcode::Variable:
    case Opcode::Result:
    case Opcode::Loop:
      return true;
    default:
      return user == &load;
    }
  });
}

/// The loads that no store surely precedes.
std::vector<const Access *> findEarlyLoads(const Demand &demand) {
  std::vector<Sweep> stores;
  std::vector<const Access *> early;
  for (const Access &access : demand.accesses) {
    const Sweep sweep = sweepOf(access, access.subscripts);
    if (access.isStore())
      stores.push_back(sweep);
    else if (!demand.sets->precede(stores, sweep))
      early.push_back(&access);
  }
  return early;
}

class Tile : public Plan {
public:
  explicit Tile(const Demand &wanted)
      : demand(wanted), region(wanted.region), sizes(wanted.frame.sizes), start(sizes.size()) {
    for (Loop *loop : sharedLoops(demand.accesses))
      if (!isRectangular(*loop) || dropped == sizes.size() || !enter(*loop))
        break;
    span = loops.empty() && demand.frame.isFolded
               ? usableSize(*demand.memory, 0)
               : Frame{llvm::ArrayRef(sizes).drop_front(dropped)}.largest();
    storedBits = demand.accesses.empty()
                     ? 0
                     : llvm::SaturatingMultiply<uint64_t>(span, demand.memory->element.width);
    lead = span - 1;
    std::vector<Sweep> stores;
    const CollapsedDimensions collapsed(demand.frame);
    for (const Access &access : demand.accesses)
      if (access.isStore())
        stores.push_back(sweepOf(access, collapsed.addressOf(access.subscripts)));
    isOutput = demand.accesses.empty() ? demand.memory->port->isWritten : !stores.empty();
    hasHoles = isOutput && !demand.sets->cover(stores, collapsed.sizes);
    startsClear = hasHoles || (isOutput && !findEarlyLoads(demand).empty());
  }

  void apply(Editor &editor, const Stream &stream) override {
    if (!isOutput || startsClear)
      editor.atStart(*region, [=, this, &editor] { fill(editor, stream); });
    if (isOutput)
      editor.atEnd(*region, [=, this, &editor] { send(editor, stream); });
    if (demand.accesses.empty())
      return;
    addMemory(editor.kernel);
    for (const Access &access : demand.accesses)
      editor.replace(access.op, [this, &editor, &access] {
        const Op &op = *access.op;
        llvm::SmallVector<Op *, 4> subscripts;
        if (loops.empty() && demand.frame.isFolded)
          subscripts = editor.map(op.subscripts());
        else
          for (size_t dimension = dropped; dimension < sizes.size(); ++dimension)
            subscripts.push_back(editor.valueOf(withinTile(access, dimension), 32));
        return editor.redirect(op, *local, subscripts);
      });
  }

private:
  Linear withinTile(const Access &access, size_t dimension) const {
    return plus(access.subscripts[dimension], start[dimension], -1);
  }

  /// Narrows the tile to what one iteration of `loop` uses, if those parts follow each other.
  bool enter(Loop &loop) {
    const int64_t height = demand.accesses.front().subscripts[dropped].coefficientOf(loop.index);
    if (height <= 0)
      return false;
    const Linear first{0, {{loop.index, false, height}}};
    for (const Access &access : demand.accesses) {
      const Range inside =
          demand.sets->bounds(access.site, plus(withinTile(access, dropped), first, -1));
      if (!inside || inside->low < 0 || inside->high >= height)
        return false;
    }
    Sweep parts{loops,
                {{}},
                loop.op,
                {start.begin(), start.begin() + static_cast<ptrdiff_t>(dropped) + 1},
                static_cast<uint64_t>(height)};
    parts.loops.push_back(&loop);
    parts.address.back() = plus(parts.address.back(), first);
    if (!demand.sets->coverInOrder(parts,
                                   llvm::ArrayRef(demand.frame.sizes).take_front(dropped + 1)))
      return false;
    loops = parts.loops;
    region = &loop.body;
    start[dropped] = parts.address.back();
    sizes[dropped] = {static_cast<uint64_t>(height)};
    dropped += height == 1 ? 1 : 0;
    return true;
  }

  void addMemory(Kernel &kernel) {
    const Memory &array = *demand.memory;
    local = &kernel.memories.emplace_back(Memory{array.name + (loops.empty() ? "_frame" : "_part"),
                                                 array.location, array.element, array.isSigned});
    if (loops.empty() && demand.frame.isFolded) {
      local->dimensions = {{span}};
    } else {

      for (const Size &size : llvm::drop_begin(sizes, dropped))
        local->dimensions.push_back({size.largest()});
    }
    local->allowsAutomaticBanking = array.allowsAutomaticBanking;
  }

  /// Calls `move` with the subscripts of each element in the tile and in the source.
  void
  forEachElement(Editor &editor, const char *suffix,
                 llvm::function_ref<void(llvm::ArrayRef<Op *>, llvm::ArrayRef<Op *>)> move) const {
    Builder &build = editor.build;
    build.location = demand.memory->location;
    const LoopInfo model{.name = demand.memory->name + suffix, .location = build.location};
    buildNest(editor, countsOf(editor, llvm::ArrayRef(sizes).drop_front(dropped)), model,
              [&](llvm::ArrayRef<Op *> indices) {
                std::vector<Op *> position;
                for (const Linear &first : start)
                  position.push_back(editor.valueOf(first, 32));
                for (auto [subscript, index] :
                     llvm::zip(llvm::drop_begin(position, dropped), indices))
                  subscript = build.add(subscript, build.resize(index, 32));
                const std::vector<Op *> source = unfold(editor, demand.frame, position);
                move(loops.empty() ? llvm::ArrayRef(source) : indices, source);
              });
  }

  void fill(Editor &editor, const Stream &stream) const {
    Builder &build = editor.build;
    forEachElement(editor, isOutput ? "_clear" : "_receive", [&](auto inside, auto source) {
      Op *always = build.boolean(true);
      Op *value = isOutput ? build.zero(stream.element) : stream.read(editor, always, source);
      if (local)
        build.store(*local, value, inside, always);
    });
  }

  void send(Editor &editor, const Stream &stream) const {
    Builder &build = editor.build;
    forEachElement(editor, "_send", [&](auto inside, auto source) {
      Op *always = build.boolean(true);
      Op *value = local ? build.load(*local, inside, always) : build.zero(stream.element);
      stream.write(build, value, always, source);
    });
  }

  const Demand &demand;
  /// Each iteration of these has a tile to itself.
  llvm::SmallVector<Loop *, 4> loops;
  const Region *region;
  std::vector<Size> sizes;
  /// Where the tile begins in the frame.
  std::vector<Linear> start;
  /// The number of leading dimensions in which the tile has one element.
  size_t dropped = 0;
  bool isOutput = false;
  bool startsClear = false;
  Memory *local = nullptr;
};

} // namespace

std::unique_ptr<Plan> planTileBuffer(const Demand &demand) {
  return std::make_unique<Tile>(demand);
}

const Access *findReadOfOldContents(const Demand &demand, bool countsKeptBits) {
  for (const Access *load : findEarlyLoads(demand))
    if (countsKeptBits || !onlyKeepsBits(*load->op, *demand.region))
      return load;
  return nullptr;
}

} // namespace weir::reuse
