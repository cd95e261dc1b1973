#pragma once

#include "weir/Graph/Kernel.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

namespace weir::hls {

struct Block;
struct Statement;

/// A statement that must come first. A loop over one of the `apart` lanes cannot hold both.
struct Precedent {
  const Statement *statement = nullptr;
  Lanes apart;
};

struct Statement {
  enum class Kind : uint8_t {
    Compute,    ///< performs `op`
    Call,       ///< gets the value of `op` from a lane function
    Initialise, ///< sets the loop variable `op` to `source`
    Copy,       ///< keeps `source`, which is next for `op`, while other variables change
    Update,     ///< sets the loop variable `op` to `source`, or to what `copy` kept
    Repeat,     ///< decides from `source` whether the loop goes on
    Return      ///< ends the kernel with `source`
  };

  Kind kind = Kind::Compute;
  const Op *op = nullptr;
  const Op *source = nullptr;
  const Statement *copy = nullptr;
  /// Null when it always runs.
  const Op *guard = nullptr;
  /// It runs once for each instance of these.
  Lanes domain;
  /// The body of a loop or lane function, or the block that holds a dataflow region's tasks.
  Block *body = nullptr;
  /// What a lane function returns.
  Statement *result = nullptr;

  std::vector<Precedent> precedents;
  /// The statements whose variables it reads or assigns.
  std::vector<Statement *> uses;
  Block *block = nullptr;
  /// Where its variable is declared: an array over the lanes that are not bound there.
  Block *home = nullptr;
  /// Whether its variable may be read although the guard kept it from running.
  bool needsDefault = false;
};

/// What is between a pair of braces.
struct Block {
  enum class Kind : uint8_t { Top, Loop, Dataflow, Task, LaneFunction, If, Lane };
  /// One of the two is set.
  struct Item {
    Statement *statement = nullptr;
    Block *block = nullptr;
  };

  Kind kind = Kind::Top;
  Block *parent = nullptr;
  unsigned depth = 0;
  const Op *guard = nullptr;
  const Lane *lane = nullptr;
  const Task *task = nullptr;
  /// The lanes of the unrolled loops around and including it.
  Lanes bound;
  std::vector<Item> items;

  /// Variables that are set in here but declared just before it.
  std::vector<const Statement *> escaping;
  /// Of an `if`: the variables that need a value even where it is skipped.
  std::vector<const Statement *> defaulted;
  /// What a function declares.
  std::vector<const Memory *> memories;
  std::vector<const Channel *> channels;
};

/// The shape of the C++ for a body: which values get a variable, and which `if`, unrolled loop
/// and function each statement is in. Every other value is nested into its users.
struct Plan {
  explicit Plan(const Body &source);

  /// The statement that declares the variable for `op`, or null.
  Statement *definitionOf(const Op *op) const { return definitions.lookup(op); }
  /// Whether a loop over `a` goes outside a loop over `b`.
  bool isOuter(const Lane *a, const Lane *b) const;
  Lanes outerFirst(Lanes lanes) const;
  /// Whether `op` reads better as a signed number.
  bool isSigned(const Op &op) const;
  Block &addBlock(Block::Kind kind, Block *parent);

  const Body &body;
  Block *top = nullptr;
  std::deque<Statement> statements;
  std::deque<Block> blocks;
  llvm::DenseMap<const Op *, Statement *> definitions;
  /// How many operations vary along each lane.
  llvm::DenseMap<const Lane *, unsigned> popularity;
  /// Above zero where more users read the value as signed than as unsigned.
  std::vector<int> signVotes;
  llvm::DenseSet<const Channel *> signedChannels;
};

/// The statements of a region or lane function in an order that they can run in, by their block.
using Sequences = llvm::DenseMap<const Block *, std::vector<Statement *>>;

/// The lanes that computing `op` loops over.
Lanes domainOf(const Op &op);
/// Its operands, except that a loop of `max(n, 0)` trips uses just `n`.
llvm::ArrayRef<Op *> printedOperandsOf(const Op &op);
/// Whether `op` is set by assignments, and so cannot be nested into another expression.
bool needsStatement(const Op &op);
bool isComplement(const Op *a, const Op *b);
bool isRom(const Memory &memory);
/// `TaskInfo::callee` if the block is the body of a call, else empty.
std::string_view calleeOf(const Block &block);

std::vector<int> voteOnSigns(const Body &body);
/// For each operation of `region` that goes into a lane function, the function's result.
llvm::DenseMap<const Op *, const Op *> findLaneFunctions(const Plan &plan, const Region &region,
                                                         const Loop *loop);
Sequences formStatements(Plan &plan);
void orderStatements(Plan &plan, Sequences &sequences);
void groupStatements(Plan &plan, Sequences &sequences);

} // namespace weir::hls
