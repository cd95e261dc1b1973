#include "weir/Graph/Calls.h"

#include "weir/Graph/Pragmas.h"

#include <llvm/ADT/EquivalenceClasses.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringRef.h>

#include <map>

namespace weir {
namespace {

class CounterpartFinder {
public:
  /// `call` is the innermost one around the region, or null.
  void visit(const Region &region, const Task *call) {
    for (const Op *op : region) {
      if (op->is(Opcode::Loop))
        visit(op->loop->body, call);
      for (const Task *task : op->tasks)
        visit(task->body, isCall(*op) ? task : call);
      if (call == nullptr || !op->isAccess() || op->memory->declaredIn == call->info->callee)
        continue;
      // One line of the source reaches several memories if it is in a helper, or takes a struct.
      const Place place{op->location.line, op->location.column, op->opcode};
      auto &reached = byCall[{call, place}];
      if (reached.insert(op->memory))
        sets.unionSets(firsts.try_emplace({call->info->callee, place, reached.size()}, op->memory)
                           .first->second,
                       op->memory);
    }
  }

  llvm::EquivalenceClasses<Memory *> sets;

private:
  using Place = std::tuple<unsigned, unsigned, Opcode>;

  std::map<std::pair<const Task *, Place>, llvm::SmallSetVector<Memory *, 2>> byCall;
  std::map<std::tuple<std::string_view, Place, size_t>, Memory *> firsts;
};

} // namespace

std::string plainFunctionName(llvm::StringRef spelling) {
  const llvm::StringRef name = spelling.split('<').first;
  return name.substr(name.rfind(':') + 1).trim().str();
}

std::string limitedFunction(const Pragma &pragma) {
  const Pragma::Option *instances = pragma.find("instances");
  return pragma.name == "allocation" && instances != nullptr && wordOf(pragma, "type") == "function"
             ? plainFunctionName(instances->value)
             : "";
}

Instances::Instances(const Kernel &kernel) {
  std::map<std::pair<std::string_view, std::string_view>, const TaskInfo *> byName;
  for (const TaskInfo &info : kernel.taskInfos)
    if (!info.callee.empty())
      firsts[&info] = byName.try_emplace({info.callee, info.name}, &info).first->second;
}

std::vector<std::vector<Memory *>> findCounterparts(const Kernel &kernel) {
  CounterpartFinder finder;
  if (!kernel.body->tasks.empty())
    finder.visit(kernel.body->top, nullptr);
  std::vector<std::vector<Memory *>> found;
  for (const auto *set : finder.sets)
    if (set->isLeader() && set->getNext() != nullptr)
      found.emplace_back(finder.sets.member_begin(*set), finder.sets.member_end());
  return found;
}

llvm::DenseSet<const Memory *> findPassedMemories(const Kernel &kernel) {
  llvm::DenseSet<const Memory *> passed;
  for (const std::vector<Memory *> &set : findCounterparts(kernel))
    passed.insert_range(set);
  return passed;
}

} // namespace weir
