#include "Modules.h"

#include "weir/Analysis/TaskCycles.h"
#include "weir/Analysis/TaskPlace.h"
#include "weir/Graph/Calls.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace weir::report {
namespace {

using hardware::Purpose;

/// Visits each operation with the innermost task around it, or null.
void walkByTask(const Region &region, const TaskInfo *around,
                llvm::function_ref<void(const Op &, const TaskInfo *)> visit) {
  for (const Op *op : region) {
    visit(*op, around);
    if (op->is(Opcode::Loop))
      walkByTask(op->loop->body, around, visit);
    for (const Task *task : op->tasks)
      walkByTask(task->body, task->info, visit);
  }
}

/// `name` without the number that tells it from other calls of its function.
llvm::StringRef stemOf(llvm::StringRef name) {
  const auto [stem, number] = name.rsplit('_');
  return !number.empty() && llvm::all_of(number, llvm::isDigit) ? stem : name;
}

class ModuleLister {
public:
  ModuleLister(const Kernel &source, std::optional<uint64_t> cycles)
      : kernel(source),
        rows{{.name = kernel.name, .location = kernel.location, .cycles = cycles, .isTop = true}},
        taskCycles(cyclesOfTasks(kernel)) {
    walkByTask(kernel.body->top, nullptr, [&](const Op &op, const TaskInfo *around) {
      const size_t row = rowOf.lookup(around);
      for (const Task *task : op.tasks)
        addTask(*task->info, row);
      if (op.memory != nullptr || op.channel != nullptr)
        addUse(op, row);
    });
    markBottleneck();
  }

  const Kernel &kernel;
  std::vector<ModuleRow> rows;
  /// Anything else belongs to the top function, whose row is 0.
  llvm::DenseMap<Purpose, size_t> rowOf;

private:
  void addTask(const TaskInfo &task, size_t parent) {
    parents.insert(parent);
    const bool isNew = built.insert(callees[&task]).second;
    const auto known = taskCycles.find(&task);
    const auto cycles = known != taskCycles.end() ? std::optional(known->second) : std::nullopt;
    const Location outer = rows[parent].location;
    const Location location =
        task.location && parent == 0 ? task.location : callInTopFile(kernel, task.location, outer);
    // All instances of a function that is not inlined have one row, wherever they are called.
    const bool isFunction = !task.callee.empty();
    const std::string place = isFunction ? task.callee : location.str();
    const std::string &name = isFunction ? task.function : task.name;
    const auto first = rowOfCall.find({place, stemOf(name).str()});
    if (first == rowOfCall.end()) {
      rowOf[&task] = rowOf[callees[&task]] = rows.size();
      // A number at the end of the name may be the function's own.
      rowOfCall.try_emplace({place, name}, rows.size());
      rowOfCall.try_emplace({place, stemOf(name).str()}, rows.size());
      rows.push_back({.name = name, .location = location, .cycles = cycles});
      return;
    }
    ModuleRow &row = rows[rowOf[&task] = rowOf[callees[&task]] = first->second];
    row.instances += isNew ? 1 : 0;
    row.cycles = row.cycles && cycles ? std::max(row.cycles, cycles) : std::nullopt;
  }

  /// Storage counts with the first task that writes it, or else the first that reads it.
  void addUse(const Op &op, size_t row) {
    const Purpose storage = op.memory != nullptr ? Purpose(op.memory) : Purpose(op.channel);
    if ((op.is(Opcode::Store) || op.is(Opcode::Write)) && written.insert(storage).second)
      rowOf[storage] = row;
    else
      rowOf.try_emplace(storage, row);
  }

  /// A task that holds others takes as long as they do, so only the innermost compete.
  void markBottleneck() {
    ModuleRow *slowest = nullptr;
    for (auto [index, row] : llvm::drop_begin(llvm::enumerate(rows))) {
      if (parents.contains(index))
        continue;
      if (!row.cycles)
        return;
      if (slowest == nullptr || row.cycles > slowest->cycles)
        slowest = &row;
    }
    if (slowest != nullptr)
      slowest->isBottleneck = true;
  }

  llvm::DenseMap<const TaskInfo *, uint64_t> taskCycles;
  std::map<std::pair<std::string, std::string>, size_t> rowOfCall;
  llvm::DenseSet<Purpose> written;
  llvm::DenseSet<size_t> parents;
  Instances callees{kernel};
  llvm::DenseSet<const TaskInfo *> built;
};

} // namespace

std::string ModuleRow::title() const {
  if (isTop)
    return name + " (the rest)";
  return instances == 1 ? name : name + " x" + std::to_string(instances);
}

std::vector<ModuleRow> listModules(const Kernel &kernel, const hardware::Netlist &netlist,
                                   const Device &device, std::optional<uint64_t> cycles) {
  ModuleLister lister(kernel, cycles);
  for (const auto &[purpose, resources] : itemizeResources(netlist, device))
    lister.rows[lister.rowOf.lookup(purpose)].resources += resources;
  return std::move(lister.rows);
}

llvm::DenseMap<const LoopInfo *, const TaskInfo *> tasksOfLoops(const Kernel &kernel) {
  llvm::DenseMap<const LoopInfo *, const TaskInfo *> tasks;
  walkByTask(kernel.body->top, nullptr, [&](const Op &op, const TaskInfo *around) {
    for (const Task *task : op.tasks)
      if (task->info->calls != nullptr)
        tasks[task->info->calls] = task->info;
    if (!op.is(Opcode::Loop) || around == nullptr)
      return;
    tasks[op.loop->info] = around;
    for (const LoopInfo *merged : op.loop->info->absorbed)
      tasks[merged] = around;
  });
  return tasks;
}

} // namespace weir::report
