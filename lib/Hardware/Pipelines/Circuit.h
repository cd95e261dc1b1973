#pragma once

#include "Hardware/Interfaces/AxiMaster.h"
#include "Hardware/Storage/Channels.h"
#include "Hardware/Storage/Memories.h"
#include "Units.h"
#include "weir/Graph/Calls.h"

#include <llvm/ADT/SetVector.h>

namespace weir::hardware {

class Segment;

/// The hardware of a kernel's body while it is being built.
class Circuit {
public:
  Circuit(Netlist &target, const Kernel &source, const Device &chip, const Arguments &inputs);
  ~Circuit();

  /// Builds a region that starts in the cycle after the pulse `go`. Returns a pulse in its last
  /// cycle, which is `go` itself if it is empty.
  Bits buildRegion(llvm::ArrayRef<Op *> ops, Bits go);

  /// A value from outside the present segment. It does not change while that runs.
  Bits steady(const Op &op);

  /// Whether more than one task uses the memory.
  bool isShared(const Memory &memory) const { return sharedMemories.contains(&memory); }

  Netlist &netlist;
  const Kernel &kernel;
  const Schedule &schedule = kernel.schedule();
  const Device &device;
  const Arguments &arguments;
  Channels channels;
  AxiMasters masters;
  Memories memories;
  Units units{netlist, kernel, device};

private:
  Segment &buildRun(llvm::ArrayRef<Op *> ops, Bits go);
  Bits buildLoop(const Loop &loop, Bits go);
  Bits buildPipeline(const Loop &loop, Bits enters, Bits runs);
  Bits buildOuterLoop(const Loop &loop, Bits enters, Bits runs);
  Bits buildDataflow(const Op &op, Bits go);
  Bits buildCall(const Op &op, Bits go);
  void updateVariable(const Carried &carried, Bits enters, Bits next, Bits advances);

  /// The one instance that serves some calls.
  struct Function {
    size_t callers = 0;
    Bits starts;
    Bits ends;
    std::vector<Bits> parameters;
    /// The pulse of each caller that has been built, and what it passes for each parameter.
    std::vector<Bits> requests;
    std::vector<std::vector<Choice>> arguments;
  };

  Instances callees{kernel};
  std::map<const TaskInfo *, Function> functions;
  bool isInLoop = false;
  /// The local streams of the present function that drop their leftovers; none inside its loops.
  llvm::SetVector<const Channel *> freshChannels;
  std::vector<std::unique_ptr<Segment>> runSegments;
  llvm::DenseMap<const Op *, Segment *> runOf;
  llvm::DenseMap<const Op *, Bits> steadyValues;
  std::set<const Memory *> sharedMemories;
  llvm::DenseMap<const Op *, llvm::APInt> staticRegisters;
};

/// "name, at file.cpp:12"
std::string describePlace(const std::string &name, Location location);

} // namespace weir::hardware
