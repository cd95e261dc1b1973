#pragma once

#include "weir/Graph/Kernel.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

namespace weir::hls {

/// Names a value that the user did not, after what it is made from or else what it is for.
class ValueNames {
public:
  explicit ValueNames(const Body &body);

  std::string of(const Op &op) const;

private:
  std::string afterUse(const Op &op) const;

  /// The first operation that uses each value, or the variable whose next value it is.
  llvm::DenseMap<const Op *, const Op *> users;
  /// Those that bear the name of the variable that they become.
  llvm::DenseSet<const Op *> nextValues;
};

} // namespace weir::hls
