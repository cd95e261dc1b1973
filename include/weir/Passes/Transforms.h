// Loop transformations that a table of choices drives. Each keeps every result bit for bit, and
// skips a choice that it cannot prove legal.
#pragma once

#include "weir/Passes/Context.h"

#include <map>

namespace weir {

/// What becomes of one loop.
struct LoopChoice {
  bool cascades = false;
  bool splits = false;
  bool distributes = false;
  /// With the loop before it.
  bool fuses = false;
  /// The iterations in a block, if the nests run block by block along this loop.
  uint64_t block = 0;
  /// The nests inside it become tasks.
  bool overlaps = false;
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
  /// The local arrays that stay memories between tasks.
  std::set<std::string> kept;

  const LoopChoice &of(const Loop &loop) const;
  auto operator<=>(const Choices &) const = default;
};

/// Runs the passes below in their order. Returns the choices that took effect.
Choices transformLoops(Kernel &kernel, const Choices &choices, PassContext &context);

/// The part of those, from `copyPorts` to `overlapLoops`, that decides which nests there are.
Choices restructureLoops(Kernel &kernel, const Choices &choices, PassContext &context);
/// `interchangeLoops`, and the clean-up after it.
void reorderLoops(Kernel &kernel, const Choices &choices, Choices &applied, PassContext &context);

/// Takes scalars out of memory, and gives each loop and array a name of its own.
void normalizeLoops(Kernel &kernel, PassContext &context);

/// Copies a port into a local array before the kernel's work, or out of one after it. It must be
/// either only read or wholly overwritten. Behind a pointer, the kernel must touch all that is
/// copied.
void copyPorts(Kernel &kernel, const Choices &choices, Choices &applied);

/// Gives flat local arrays the dimensions that their subscripts show.
///
///   before                           after
///     load @t[12 * %i + %j]            load @t[%i, %j]
void reshapeArrays(Kernel &kernel);

/// Lays out the iterations of a loop one after another, so that each can become a task.
///
///   before                           after
///     loop %t < 2                      loop A; loop B
///       loop A; loop B                 loop A_step1; loop B_step1
void cascadeLoops(Kernel &kernel, const Choices &choices, Choices &applied);

/// Gives each group of results that needs nothing of the others a nest of its own.
///
///   before                           after
///     loop %i, %j                      loop %i, %j: @s[%j] += ...
///       @s[%j] += ...; @q[%i] += ...   loop %i, %j: @q[%i] += ...
void splitLoops(Kernel &kernel, const Choices &choices, Choices &applied);

/// Splits a loop between the loops that it holds, wherever no dependence leads back. Streams and
/// costly arithmetic beside those loops get parts of their own.
///
///   before                           after
///     loop %i                          loop %i
///       %s = loop A                      store @s[%i], loop A
///       loop B(%s)                     loop %i: loop B(load @s[%i])
void distributeLoops(Kernel &kernel, const Choices &choices, Choices &applied);

/// Fuses two nests, level by level, once both sweep the array that they share in row-major order.
/// An array whose elements then pass straight from a store to a load disappears.
///
///   before                           after
///     loop %i: store @t[%i], %x        loop %i: store @b[%i], f(%x)
///     loop %i: store @b[%i], f(@t[%i])
void fuseLoops(Kernel &kernel, const Choices &choices, Choices &applied, PassContext &context);

/// Tiles: strip-mines a loop and the matching loops of the nests that share arrays with it, fuses
/// the loops over the strips, and contracts those arrays to one strip. Each further loop, from the
/// last to the first, tiles the nests within a block again. In the innermost they become tasks.
///
///   before                           after
///     loop %i < 40: store @t[%i]       loop %b < 10: dataflow
///     loop %i < 40: load @t[%i]          loop %i < 4: store @t[%i]
///                                        loop %i < 4: load @t[%i]
void blockLoops(Kernel &kernel, const Choices &choices, Choices &applied);

/// As `formTasks`, for the nests inside an outermost loop. They overlap across its iterations.
void overlapLoops(Kernel &kernel, const Choices &choices, Choices &applied);

/// Reorders a chain of loops by swapping neighbours. A sum keeps its order, and goes to memory.
///
///   before                           after
///     loop %j                          loop %k
///       loop %k: %s = %s + %x            loop %j
///       store @c[%j], %s                   %s = (%k == 0 ? 0 : load @s[%j]) + %x
///                                          store @s[%j], %s
///                                          store @c[%j], %s if %k is last
void interchangeLoops(Kernel &kernel, const Choices &choices, Choices &applied);

/// Gives a local array a fresh copy for each outermost nest that rewrites all of it. A nest that
/// leaves out only a border is made to copy that too.
void renameArrays(Kernel &kernel);

/// Renames arrays, and brings the nests together that must share a task.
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
