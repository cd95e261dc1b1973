#pragma once

// A model as a C++ kernel over <weir/components/network.h>:
//
//     void TOP(hls::stream<ap_axiu<W, 0, 0, 0>> &INPUT..., &OUTPUT..., unsigned frames)

#include "weir/Model/Graph.h"
#include "weir/Support/Files.h"

namespace weir::model {

struct ImportOptions {
  /// An identifier. If empty, the file's name gives one.
  std::string top;
  /// The bits of TDATA: a power of two from 8 to 4096. A port whose values are wider gets their
  /// width.
  std::optional<unsigned> streamBits;
  /// Cycles between frames. Without `streamBits`, each port is made wide enough for them.
  std::optional<uint64_t> interval;
};

/// How a frame of a tensor travels. Its codes fill each beat from the low bits, and the rest of the
/// last beat, which has TLAST, is padding.
struct StreamPort {
  /// One loop of the nest that visits the tensor in the stream's order.
  struct Axis {
    int64_t extent = 1;
    /// In elements of the row-major tensor.
    int64_t stride = 1;
  };

  /// The kernel's argument: the model's name for it, if that is free and an identifier.
  std::string name;
  /// The input or output of the graph.
  ValueId port = 0;
  /// What the codes stand for. For an input with a quantiser, that is the quantiser's result, and
  /// the host runs the nodes up to it. Otherwise it is `port`.
  ValueId carried = 0;
  /// Outermost first.
  std::vector<Axis> layout;
  /// The range of the codes, which are in two's complement if `lowest` is negative.
  int64_t lowest = 0;
  int64_t highest = 0;
  /// A power of two. An output's code is extended to fill it.
  unsigned slotBits = 8;
  unsigned beatBits = 32;
  /// The n-th code of a frame is worth `code * scale[n % size] + offset[n % size]`, each list with
  /// its own size.
  std::vector<double> scale;
  std::vector<double> offset;
  /// How far an output may be from the real result, where no quantiser ends it.
  double tolerance = 0;

  /// For each code of a frame, the index of its element in the row-major tensor `carried`.
  std::vector<size_t> order() const;
  int64_t codes() const;
  int64_t beats() const;
};

struct Imported {
  std::string top;
  /// `TOP.cpp` and the tables that it includes, by their paths below one folder.
  Files files;
  /// In the order of the graph's, and of the kernel's arguments.
  std::vector<StreamPort> inputs;
  std::vector<StreamPort> outputs;
};

/// Folds the graph into integer layers and writes them as a kernel. Fails with a diagnostic that
/// names the node which stands in the way.
Imported importModel(const Graph &graph, const ImportOptions &options, Diagnostics &diagnostics);

} // namespace weir::model
