#pragma once

#include "weir/Graph/Calls.h"
#include "weir/Hardware/Netlist.h"

#include <llvm/ADT/SetVector.h>

namespace weir::rtl {

/// The part of the netlist that one instance holds: the top function, a task, a function that is
/// not inlined, or a FIFO.
struct Part {
  using Nets = llvm::SetVector<const hardware::Net *>;

  /// What its module and the instance are named after.
  std::string kind;
  std::string name;
  Location location;
  Part *parent = nullptr;
  unsigned depth = 0;
  std::vector<Part *> children;

  /// The live nets that it computes and the tables that it reads, by id.
  std::vector<const hardware::Net *> nets;
  std::vector<const hardware::Ram *> rams;
  std::vector<const hardware::Instance *> blocks;
  /// Without the clock and the reset, which every module has.
  Nets inputs;
  Nets outputs;
};

/// Cuts the flat netlist into parts by what each net was built for. A net that another part reads
/// becomes a port of each module on the way, so the logic stays exactly what it was.
class Hierarchy {
public:
  Hierarchy(const Kernel &kernel, const hardware::Netlist &source);

  Part &top() { return parts.front(); }

  /// By id: whether a net matters in simulation, and whether the cuts need it to have a name.
  std::vector<bool> live;
  std::vector<bool> crosses;

private:
  void findUsers(const Region &region, const TaskInfo *around);
  Part *partOf(hardware::Purpose purpose);
  void forEachUse(llvm::function_ref<void(const hardware::Net &, Part *)> visit);
  void sinkRegisters();
  void raiseSharedLogic();
  void findInverters();
  void connect(const hardware::Net &net, Part *user);

  const hardware::Netlist &netlist;
  Instances callees;
  std::deque<Part> parts;
  /// The tasks that run a task, or use a memory or FIFO. Null is the top function.
  llvm::DenseMap<hardware::Purpose, llvm::SmallSetVector<const TaskInfo *, 2>> users;
  llvm::DenseMap<hardware::Purpose, Part *> homes;
  /// By id.
  std::vector<Part *> owners;
  std::vector<bool> isInverter;
};

bool isClockOrReset(const hardware::Net &net);

} // namespace weir::rtl
