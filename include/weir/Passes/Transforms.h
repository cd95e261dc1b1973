// Loop transformations that a table of choices drives. Each keeps every result bit for bit, and
// skips a choice that it cannot prove legal.
#pragma once

#include "weir/Passes/Context.h"

#include <map>

namespace weir {

/// What becomes of one loop.
struct LoopChoice {
  bool cascades = false;
  bool distributes = false;
  /// For a loop of the last nest: the iterations in a block, if the nests overlap block by block.
  uint64_t block = 0;
  /// For the outermost of a chain of loops: their names, in the order wanted.
  std::vector<std::string> order;
  /// Iterations side by side. 1 keeps the loop rolled, and 0 leaves it to the unroller's rules.
  uint64_t lanes = 0;

  auto operator<=>(const LoopChoice &) const = default;
};

struct Choices {
  /// By the loop's name at the time that the pass in question runs.
  std::map<std::string, LoopChoice> loops;
  /// The ports that get a local copy.
  std::set<std::string> copies;
  bool formsTasks = false;

  auto operator<=>(const Choices &) const = default;
};

/// Runs the passes below in their order. Returns the choices that took effect.
Choices transformLoops(Kernel &kernel, const Choices &choices, PassContext &context);

/// Takes scalars out of memory, and gives each loop a name of its own.
void normalizeLoops(Kernel &kernel, PassContext &context);

/// Copies a port into a local array before the kernel's work, or out of one after it. The port
/// must have a declared size, and be either only read or wholly overwritten.
void copyPorts(Kernel &kernel, const Choices &choices, Choices &applied);

/// Lays out the iterations of a loop one after another, so that each can become a task.
///
///   before                           after
///     loop %t < 2                      loop A; loop B
///       loop A; loop B                 loop A_step1; loop B_step1
void cascadeLoops(Kernel &kernel, const Choices &choices, Choices &applied);

/// Splits a loop between the loops that it holds, wherever no dependence leads back.
///
///   before                           after
///     loop %i                          loop %i
///       %s = loop A                      store @s[%i], loop A
///       loop B(%s)                     loop %i: loop B(load @s[%i])
void distributeLoops(Kernel &kernel, const Choices &choices, Choices &applied);

/// Strip-mines one loop of each nest, fuses the loops over the strips, and contracts the arrays
/// between the nests to one strip. The nests become tasks, which overlap from block to block.
///
///   before                           after
///     loop %i < 40: store @t[%i]       loop %b < 10: dataflow
///     loop %i < 40: load @t[%i]          loop %i < 4: store @t[%i]
///                                        loop %i < 4: load @t[%i]
void fuseBlocks(Kernel &kernel, const Choices &choices, Choices &applied);

/// Reorders a chain of loops by swapping neighbours. A sum keeps its order, and goes to memory.
///
///   before                           after
///     loop %j                          loop %k
///       loop %k: %s = %s + %x            loop %j
///       store @c[%j], %s                   %s = (%k == 0 ? 0 : load @s[%j]) + %x
///                                          store @s[%j], %s
///                                          store @c[%j], %s if %k is last
void interchangeLoops(Kernel &kernel, const Choices &choices, Choices &applied);

/// Gives a local array a fresh copy for each outermost nest that overwrites all of it, and
/// brings the nests together that must share a task.
void separateNests(Kernel &kernel);

/// Strip-mines a loop and jams each strip into the loops inside it, as a lane. Its iterations must
/// be independent but for integer reductions; any other loop is left for the unroller to copy.
///
///   before                           after
///     loop %j < 10                     loop %g < 3
///       loop %k: %s += @b[%k, %j]        loop %k: %s[lane] += @b[%k, 4 * %g + lane]
///       store @c[%j], %s                 store @c[4 * %g + lane], %s if 4 * %g + lane < 10
void jamLoops(Kernel &kernel, const Choices &choices, Choices &applied);

/// Makes a task of each outermost nest. Nests stay together unless all that they share flows from
/// one writer to later readers. False if that leaves fewer than two tasks.
bool formTasks(Kernel &kernel);

} // namespace weir
