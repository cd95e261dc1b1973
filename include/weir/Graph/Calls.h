// Questions about the functions that are not inlined.
#pragma once

#include "weir/Graph/Kernel.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

namespace weir {

/// "f" for "ns::f<3>", as `TaskInfo::function` has it.
std::string plainFunctionName(llvm::StringRef spelling);
/// The function that an `allocation` pragma limits, or empty.
std::string limitedFunction(const Pragma &pragma);

/// Whether the record is that of no task or call, and stands for one inlined copy of its function.
/// It has a location if it might have stayed a call.
inline bool isInlinedCopy(const TaskInfo &info) {
  return info.name.empty() && !info.callee.empty();
}

/// Calls that share one instance of their function have the name of that instance. This gives one
/// record for all of them, and any other task its own.
class Instances {
public:
  explicit Instances(const Kernel &kernel);
  const TaskInfo *operator[](const TaskInfo *task) const { return firsts.lookup_or(task, task); }

private:
  llvm::DenseMap<const TaskInfo *, const TaskInfo *> firsts;
};

/// The sets of two or more memories that different calls pass for one parameter of a function. What
/// a pass does to one of them it should do to all, or the calls cannot share their hardware.
std::vector<std::vector<Memory *>> findCounterparts(const Kernel &kernel);
/// The members of all those sets.
llvm::DenseSet<const Memory *> findPassedMemories(const Kernel &kernel);

} // namespace weir
