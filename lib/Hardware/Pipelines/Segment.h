#pragma once

#include "Circuit.h"
#include "Datapath.h"

#include <llvm/ADT/DenseSet.h>

namespace weir::hardware {

/// A pipeline with one stage for each cycle of a scheduled segment.
///
/// A stage that must wait holds itself and every stage before it, empty ones too, while later
/// stages drain. Iterations thus never come closer than the schedule put them, and one register
/// keeps a value for `ii` stages.
class Segment {
public:
  struct Shape {
    std::string name;
    llvm::ArrayRef<Op *> ops;
    unsigned length = 1;
    /// 0 where only one pass is under way at a time.
    unsigned ii = 0;
    const Loop *loop = nullptr;
    /// For overlapping calls: whether one is in the first stage, and whether it may leave the
    /// last. Arguments then last only for `ii` stages.
    Bits callArrives;
    Bits callMayLeave;
    /// For the pipeline of a unit, which has no control of its own: when each stage's results load.
    llvm::ArrayRef<Bits> enables;
  };

  Segment(Circuit &owner, Shape outline);

  /// Puts an iteration into the first stage after each cycle in which `when` holds.
  void launch(Bits when);

  unsigned length() const { return shape.length; }
  Bits occupies(unsigned cycle) const { return stages[cycle].valid; }
  /// Whether an iteration moves on from that stage.
  Bits leaves(unsigned cycle) const { return stages[cycle].leaves; }
  Bits ends() const { return stages.back().leaves; }

  /// The value of `op` for the iteration in that stage. Straight-line code keeps it at `length`.
  Bits valueAt(const Op &op, unsigned cycle);

private:
  struct Stage {
    Bits valid;
    /// Whether it takes what the stage before offers, and passes on what it has.
    Bits advances;
    Bits leaves;
    /// Whether the reads built so far have their words, and the same for all of them.
    Bits hasInputs;
    Bits hasAllInputs;
    std::vector<Bits> waits;
    /// Counted beforehand: what can make it wait. `takes` falls as they are built.
    unsigned takes = 0;
    unsigned otherObstacles = 0;
    bool usesSharedMemory = false;
  };

  /// A net that is right up to stage `lasts`, and the registers that carry it on.
  struct Value {
    Bits net;
    unsigned lasts = 0;
    std::string name;
    bool isSteady = false;
    std::vector<Bits> delayed;
  };

  // Segment.cpp: stages and values.
  void buildStages();
  void closeStages();
  void defineVariables();
  void closeVariables();
  void define(const Op &op);
  Value compute(const Op &op);
  Value cascade(const Op &op);
  /// Whether each iteration is a call, with arguments of its own.
  bool overlapsCalls() const {
    return shape.callArrives || (shape.loop != nullptr && shape.loop->info->repeatsCall);
  }
  bool isInside(const Op &op) const;
  bool isSteady(const Op &op) const;
  Bits carry(Value &value, unsigned cycle, const Op *op);
  Bits captures(unsigned cycle) const;
  /// The last stage in which a register that is loaded on leaving `cycle` is right.
  unsigned heldUntil(unsigned cycle) const;
  llvm::SmallVector<Bits, 3> valuesAt(llvm::ArrayRef<Op *> ops, unsigned cycle);
  Bits laterAdvance(unsigned cycle) const;

  // SegmentEffects.cpp: memory, streams and messages.
  void countObstacles();
  void findPortConflicts();
  Value perform(const Op &op);
  Value load(const Op &op);
  Bits awaitWord(const Op &load, Bits words);
  Bits holdWhileStalled(const Op &load, Bits word);
  void access(const Op &op);
  Bits useBus(const Op &op, Mover &mover);
  Bits take(Inlet &inlet, const Op &op, unsigned cycle);
  void give(Outlet &outlet, const Op &op, Bits word, bool onlyOnLeaving = false);
  Bits poll(const Op &op, Bits answer);

  // SegmentUnits.cpp: operations whose results come from outside the pipeline.
  Value useUnit(const Op &op, const std::string &name);
  Bits awaitUnit(const Op &op, const std::string &name);
  /// Whether no stage can stall from after the start of `op` until it is ready.
  bool flowsDuring(const Op &op) const;
  /// The result of `op` for the iteration in which it is ready. Each `word` is there when `arrives`
  /// holds: `latency` cycles after its iteration started `op`, or one sooner if `isEarly`.
  Bits queue(const Op &op, const std::string &name, Bits word, Bits arrives, bool isEarly);

  Circuit &circuit;
  Netlist &netlist;
  const Schedule &schedule = circuit.schedule;
  Shape shape;
  std::vector<Stage> stages;
  std::map<const Op *, Value> values;
  std::map<const Memory *, Value> carriedArguments;
  /// Wiring is built again from its delayed operands, and has no registers of its own.
  llvm::DenseSet<const Op *> rewired;
  llvm::DenseSet<const Op *> steadyOps;
  llvm::DenseMap<std::pair<const Op *, unsigned>, Bits> rewiredAt;
  /// A variable's register, by its next value and the stage that writes it.
  llvm::DenseMap<std::pair<const Op *, unsigned>, Bits> variableHolding;
  /// The cycles in which each unit is given operands.
  std::map<unsigned, std::set<unsigned>> cyclesOfUnit;
  /// Pairs of stages that must not work together, as they share a memory port or a unit.
  std::set<std::pair<unsigned, unsigned>> portConflicts;
};

} // namespace weir::hardware
