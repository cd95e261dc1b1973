#pragma once

#include "weir/Analysis/Rates.h"

namespace weir::rates {

inline bool isTransfer(const Op &op) {
  return (op.is(Opcode::Read) || op.is(Opcode::Write)) && op.channel->port == nullptr;
}

/// The values that decide when loops end and when channels within the design are used.
class Control {
public:
  explicit Control(const Kernel &kernel);

  /// In order of creation.
  std::vector<const Op *> members;

  bool contains(const Op *op) const { return isMember[op->id]; }
  /// Whether the value comes from outside the control: an argument, or data.
  static bool isUnknown(const Op &op);
  Certainty certaintyOf(const Op *value) const { return certainties[value->id]; }
  /// How certain it is whether a loop or dataflow region runs, and for how long.
  Certainty certaintyOfRun(const Op &op) const;

private:
  std::vector<bool> isMember;
  std::vector<Certainty> certainties;
};

/// The value that stands for an unknown.
uint64_t sampleOf(const Kernel &kernel, const Op &unknown, uint64_t sample);

} // namespace weir::rates
