#include "Forwarding.h"

namespace weir {

void skipWhereHit(Builder &build, Op &load, const Forwarded &source) {
  load.predicate = build.bitAnd(load.predicate, build.bitNot(source.isHit));
}

Op *chooseNewest(Builder &build, llvm::ArrayRef<Forwarded> newestFirst, Op *loaded) {
  for (const Forwarded &source : llvm::reverse(newestFirst))
    loaded = build.select(source.isHit, source.value, loaded);
  return loaded;
}

Op *forwardTo(Builder &build, Op load, llvm::ArrayRef<Forwarded> newestFirst) {
  for (const Forwarded &source : newestFirst)
    skipWhereHit(build, load, source);
  if (load.predicate->isZero())
    return chooseNewest(build, newestFirst.drop_back(), newestFirst.back().value);
  return chooseNewest(build, newestFirst, build.create(std::move(load)));
}

void shiftInto(llvm::ArrayRef<Op *> stages, Op *newest) {
  for (Op *stage : stages)
    Builder::setNext(stage, std::exchange(newest, stage));
}

} // namespace weir
