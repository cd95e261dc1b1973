#include "weir/Graph/Kernel.h"

namespace weir {

const Schedule::Pipeline &Schedule::operator[](const LoopInfo &loop) const {
  static const Pipeline none;
  const auto found = std::ranges::find(pipelines, &loop, &Pipeline::loop);
  return found == pipelines.end() ? none : *found;
}

unsigned Schedule::lengthOf(llvm::ArrayRef<Op *> segment) const {
  unsigned length = 0;
  for (const Op *op : segment)
    length = std::max(length, readyCycle(*op) + 1);
  return length;
}

unsigned Schedule::writeCycle(const Loop &loop, const Carried &carried) const {
  return std::max((*this)[*carried.variable].cycle,
                  isOutside(carried.next, loop) ? 0 : readyCycle(*carried.next));
}

bool Schedule::isBypassed(const Loop &loop, const Carried &carried) const {
  return writeCycle(loop, carried) == (*this)[*carried.variable].cycle + (*this)[*loop.info].ii;
}

} // namespace weir
