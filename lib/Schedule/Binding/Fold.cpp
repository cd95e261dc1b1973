#include "Fold.h"

#include "Cores.h"
#include "Passes/Arithmetic/LinearForms.h"
#include "weir/Analysis/Uses.h"
#include "weir/Graph/Rewriter.h"
#include "weir/Target/Technology.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>
#include <llvm/Support/SaveAndRestore.h>

namespace weir::schedule {
namespace {

/// A DSP block holds no more products than this, and a cascade no more blocks.
constexpr unsigned usefulLane = 4;

bool isExtension(const Op &op) { return op.is(Opcode::ZExt) || op.is(Opcode::SExt); }

class Folder : public Rewriter {
public:
  Folder(Kernel &target, const Folds &chosen)
      : Rewriter(target), folds(chosen), uses(countUses(*target.body)) {}

private:
  /// A lane that is cut into runs of `kept` instances, which lie along `shorter` unless that is 1.
  struct Cut {
    const Lane *lane = nullptr;
    unsigned kept = 0;
    const Lane *shorter = nullptr;
    /// The index along `lane`, in the piece that is being built. It may pass the end.
    Op *index = nullptr;
  };

  /// `root` is `op`, or a sum of it across a lane.
  struct Job {
    const Op &root;
    const Op &op;
    const Fold &fold;
    llvm::SmallVector<Cut, 2> cuts;
  };

  Op *rewrite(Op &old) override;
  Op *assemble(Job &job, size_t level);
  Op *join(const Cut &cut, llvm::ArrayRef<Op *> parts);
  Op *slice(const Job &job, Op &operand);
  Op *piece(const Job &job);
  Op *sum(const Job &job, Op *product);
  Op *isWithin(const Cut &cut) {
    return build.withConstant(Opcode::ULt, cut.index, cut.lane->count);
  }

  const Folds &folds;
  std::vector<unsigned> uses;
};

/// A single word of a table becomes a constant.
Op *Folder::slice(const Job &job, Op &operand) {
  Op *value = map(&operand);
  arithmetic::Point point;
  for (const Cut &cut : job.cuts) {
    Op *index = build.select(isWithin(cut), cut.index, build.constant(32, 0));
    value = build.pick(cut.lane, value, index);
    if (index->asConstant() && operand.variesAlong(cut.lane))
      point[cut.lane->id] = *index->asConstant();
  }
  return point.size() == operand.lanes.size() && arithmetic::isKnown(operand)
             ? build.constant(arithmetic::knownValue(operand, point), operand.type.isFloat)
             : value;
}

Op *Folder::piece(const Job &job) {
  Op op = prototypeOf(job.op);
  for (auto [operand, old] : llvm::zip(op.operands, job.op.operands))
    operand = slice(job, *old);
  if (!job.cuts.empty())
    op.range = {};
  if (job.fold.core == 0)
    return build.create(std::move(op));

  if (op.is(Opcode::FSub)) {
    op.opcode = Opcode::FAdd;
    op.operands[1] = build.create(Opcode::FNeg, op.type, op.operands[1]);
  }
  if (swapsFactors(job.op))
    std::swap(op.operands[0], op.operands[1]);
  // At one width, a quotient and its remainder are seen to have the same operands.
  const bool isSigned = op.is(Opcode::SDiv) || op.is(Opcode::SRem);
  if (op.opcode >= Opcode::UDiv && op.opcode <= Opcode::SRem) {
    op.type.width = kernel.cores[job.fold.core - 1].logic->body->returned->width() / 2;
    for (Op *&operand : op.operands)
      operand = build.resize(operand, op.width(), isSigned);
  }
  if (!job.fold.conditions.empty())
    op.operands.push_back(arithmetic::conjunction(
        build, job.fold.conditions, [&](unsigned id) { return map(&kernel.body->ops[id]); }));
  op.core = job.fold.core;
  return build.resize(build.create(std::move(op)), job.op.width(), isSigned);
}

Op *Folder::sum(const Job &job, Op *product) {
  const Op &term = *job.root.operands.front();
  Op *value = build.resize(product, term.width(), term.is(Opcode::SExt));
  const auto cut = std::ranges::find(job.cuts, job.root.lane, &Cut::lane);
  if (cut == job.cuts.end())
    return build.reduce(Opcode::Add, job.root.lane, value);
  value = build.select(isWithin(*cut), value, build.zero(value->type));
  return cut->shorter ? build.reduce(Opcode::Add, cut->shorter, value) : value;
}

Op *Folder::join(const Cut &cut, llvm::ArrayRef<Op *> parts) {
  if (cut.shorter == nullptr)
    return build.bundle(cut.lane, parts);
  const Type type = parts.front()->type;
  llvm::SmallVector<Op *> words;
  for (Op *part : parts)
    words.push_back(build.pack(cut.shorter, build.bitcast(part, false)));
  Op *offset = build.withConstant(Opcode::Mul, build.laneIndex(cut.lane), type.width);
  return build.bitcast(build.extract(build.concat(words), offset, type.width), type.isFloat);
}

Op *Folder::assemble(Job &job, size_t level) {
  if (level == job.cuts.size())
    return &job.root == &job.op ? build.resize(piece(job), significanceOf(job.op).bits)
                                : build.resize(sum(job, piece(job)), significanceOf(job.root).bits);
  Cut &cut = job.cuts[level];
  llvm::SmallVector<Op *> parts;
  for (unsigned first = 0; first < cut.lane->count; first += cut.kept) {
    cut.index = build.withConstant(
        Opcode::Add, cut.shorter ? build.laneIndex(cut.shorter) : build.constant(32, 0), first);
    parts.push_back(assemble(job, level + 1));
  }
  if (&job.root == &job.op || cut.lane != job.root.lane)
    return join(cut, parts);
  // The pieces come one cycle after another, so a chain needs fewer registers than a tree.
  Op *total = parts.front();
  for (Op *part : llvm::drop_begin(parts))
    total = build.add(total, part);
  return total;
}

Op *Folder::rewrite(Op &old) {
  const Op *op = &old;
  if (old.is(Opcode::Reduce) && old.combiner == Opcode::Add && uses[old.operands[0]->id] == 1) {
    const Op *term = old.operands.front();
    if (isExtension(*term))
      term = term->operands.front();
    if (term->is(Opcode::Mul) && uses[term->id] == 1 && folds.lookup(term->id).core == 0)
      op = term;
  }
  const auto found = folds.find(op->id);
  if (found == folds.end())
    return copy(old);
  const llvm::SaveAndRestore<llvm::ArrayRef<Constraint>> governed(build.constraints,
                                                                  op->constraints);
  Job job{old, *op, found->second};
  Lanes used = op->lanes;
  for (const auto &[lane, kept] : llvm::zip(op->lanes, job.fold.kept)) {
    if (kept == lane->count)
      continue;
    job.cuts.push_back({lane, kept, kept > 1 ? kernel.laneOf(kept, used) : nullptr});
    if (kept > 1)
      used = uniteLanes(used, {job.cuts.back().shorter});
  }
  // Joining the pieces hides their range, so they are joined without the bits that only extend it.
  Op *joined = assemble(job, 0);
  return build.resize(joined, old.width(), significanceOf(old).isSigned);
}

} // namespace

llvm::SmallVector<unsigned, 2> chooseFold(const Lanes &lanes, uint64_t most,
                                          llvm::function_ref<double(uint64_t, uint64_t)> cost) {
  llvm::SmallVector<unsigned, 2> kept(lanes.size());
  llvm::SmallVector<unsigned, 2> best;
  std::tuple<double, uint64_t, int64_t> least;
  const auto search = [&](const auto &self, size_t level, uint64_t pieces) -> void {
    if (level == lanes.size()) {
      uint64_t each = 1;
      int64_t useful = 1;
      for (const unsigned count : kept) {
        each *= count;
        useful *= std::min(count, usefulLane);
      }
      if (const std::tuple rank(cost(pieces, each), pieces, -useful);
          best.empty() || rank < least) {
        best = kept;
        least = rank;
      }
      return;
    }
    const unsigned count = lanes[level]->count;
    for (unsigned parts = 1; parts <= count && parts * pieces <= most; ++parts) {
      kept[level] = llvm::divideCeil(count, parts);
      if (llvm::divideCeil(count, kept[level]) == parts)
        self(self, level + 1, pieces * parts);
    }
  };
  search(search, 0, 1);
  const auto isWhole = [](unsigned count, const Lane *lane) { return count == lane->count; };
  if (llvm::equal(best, lanes, isWhole))
    best.clear();
  return best;
}

void foldOperations(Kernel &kernel, const Folds &folds) {
  if (!folds.empty())
    Folder(kernel, folds).run();
}

} // namespace weir::schedule
