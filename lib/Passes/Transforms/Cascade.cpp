#include "NestRewriter.h"
#include "weir/Passes/Transforms.h"

#include <fmt/format.h>
#include <llvm/Support/SaveAndRestore.h>

namespace weir {
namespace {

using namespace transforms;

/// The most operations that the copies of one loop may have.
constexpr uint64_t mostOperations = 20'000;

class Cascader : public Rewriter {
public:
  Cascader(Kernel &target, const Choices &wanted, Choices &done)
      : Rewriter(target), choices(wanted), applied(done) {}

private:
  bool cascades(const Loop &loop) const {
    return choices.of(loop).cascades && !isPinned(loop) && loop.op->predicate->isAllOnes() &&
           loop.constantTrips().value_or(UINT64_MAX) <=
               mostOperations / (countOperations(loop.body) + 1);
  }

  void rewriteLoop(Loop &old) override {
    if (!cascades(old)) {
      LoopInfo *info = old.info;
      if (step != 0)
        info = &copyRecord(kernel, *info, fmt::format("{}_step{}", info->name, step + 1));
      const llvm::SaveAndRestore renamed(old.info, info);
      return copyLoop(old);
    }
    applied.loops[old.info->name].cascades = true;
    old.info->copies = old.constantTrips().value_or(0);
    for (const Carried &carried : old.carried)
      bind(carried.result, map(carried.initial));
    for (uint64_t trip = 0; trip < old.info->copies; ++trip) {
      const llvm::SaveAndRestore numbered(step, (step * old.info->copies) + trip);
      bind(old.index, build.constant(old.index->width(), static_cast<int64_t>(trip)));
      for (const Carried &carried : old.carried)
        bind(carried.variable, map(carried.result));
      rewriteRegion(old.body);
      for (const Carried &carried : old.carried)
        bind(carried.result, map(carried.next));
    }
  }

  const Choices &choices;
  Choices &applied;
  uint64_t step = 0;
};

} // namespace

void cascadeLoops(Kernel &kernel, const Choices &choices, Choices &applied) {
  Cascader(kernel, choices, applied).run();
  separateRecords(kernel);
}

} // namespace weir
