#pragma once

#include "Modules.h"
#include "Packing.h"
#include "weir/Emit/FitResult.h"

namespace weir::report {

struct LoopRow {
  const LoopInfo *info = nullptr;
  /// "pipelined", "sequential", "merged" or "unrolled".
  std::string_view kind;
  /// The loop that absorbed a merged one.
  const LoopInfo *host = nullptr;
  std::optional<uint64_t> trips;
  Schedule::Pipeline pipeline;
  /// The innermost task around it, or null.
  const TaskInfo *task = nullptr;
  /// Its own location, or for a loop of a library the call of its task.
  Location place;

  /// Its name, after that of its task unless they are the same.
  std::string title() const {
    return task == nullptr || task->name == info->name ? info->name : task->name + "/" + info->name;
  }
  bool missesII() const { return info->requestedII && pipeline.ii > *info->requestedII; }
};

struct StorageRow {
  std::string name;
  Location location;
  /// "array", "rom", "fifo" or "reuse".
  std::string_view role;
  uint64_t elements = 0;
  unsigned bits = 0;
  uint64_t banks = 1;
  bool isRegisters = false;
  /// For a FIFO, where its depth came from.
  std::string_view sizing;
};

/// What the JSON, the summary and the page all say.
struct Facts {
  /// The one that the C++ is printed from.
  const Kernel &kernel;
  const Device &device;
  const std::vector<Diagnostic> &diagnostics;
  const Audit &audit;
  const FitResult &fit;
  const ImportedModel *model;

  std::optional<uint64_t> cycles;
  uint64_t nominalCycles = 0;
  std::optional<uint64_t> interval;
  unsigned pathPicoseconds = 0;
  uint64_t expansion = 0;
  Resources resources;
  std::vector<ModuleRow> modules;
  std::vector<LoopRow> loops;
  std::vector<StorageRow> storage;
  /// The loads and stores of `m_axi` ports.
  std::vector<const Op *> busAccesses;
};

std::string_view nameOf(Family family);
std::string_view nameOf(Severity severity);
std::string_view directionOf(const Port &port);
/// "cyclic by 4 in dimension 2", or empty.
std::string describeSplits(const Port &port);
/// "1,234,567"
std::string withCommas(uint64_t number);
/// "kernel.cpp:12"
std::string shortLocation(Location location);
/// "5 ns"
std::string describeClock(const Device &device);

std::string printJson(const Facts &facts);
std::string printSummary(const Facts &facts);
std::string printPage(const Facts &facts);
/// The loops, tasks, ports and storage, and how data moves among them, as an `<svg>` element.
std::string drawGraph(const Facts &facts);

} // namespace weir::report
