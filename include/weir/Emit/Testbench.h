#pragma once

#include "weir/Graph/Kernel.h"
#include "weir/Support/Files.h"

namespace weir {

/// `tb/`: the description of the kernel's ports, a copy of the simulation runtime and a Makefile
/// that tests `rtl/` against `hls/` without weir. The kernel is the one that `hls/` was made from.
/// `readAhead` names the streams of which the RTL may take a word before it needs it.
Files emitTestbench(const Kernel &kernel, llvm::ArrayRef<std::string> readAhead);

/// A number inside an element of a port, with offsets from the start of that element.
struct Leaf {
  /// ".data[2]", or empty for the element itself.
  std::string path;
  unsigned bitOffset = 0;
  unsigned byteOffset = 0;
  const DataType *type = nullptr;
};

/// In the order of declaration.
std::vector<Leaf> leavesOf(const DataType &type);

/// Whether the kernel calls weir's own `<cmath>`, which native stages must then link.
bool usesMathLibrary(const Kernel &kernel);

/// What a kernel does that changes how it is tested.
struct Behaviour {
  bool prints = false;
  bool hasEndlessLoop = false;
  /// Tasks that never end.
  bool hasTasks = false;
  /// Has those, makes non-blocking stream calls, or changes its state with nothing to pace it.
  bool dependsOnTiming = false;
};

Behaviour behaviourOf(const Kernel &kernel);

/// An `m_axi` port whose declaration gives no size.
bool isUnbounded(const Port &port);

} // namespace weir
