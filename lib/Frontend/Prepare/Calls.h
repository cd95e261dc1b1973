// Calls that stay calls. They are inlined like any other, but between markers, and each scalar
// that goes in or out passes a marker that LLVM cannot see through. So every call leaves the same
// code, whatever its arguments. `weir/Hardware/Calls.h` has the rest of the story.
#pragma once

#include "weir/Frontend/Frontend.h"

namespace llvm {
class AllocaInst;
class Function;
} // namespace llvm

namespace weir::frontend {

struct Lifting;

/// A function of the user's that a pragma asks to keep, or that might be worth keeping.
struct Callee {
  std::string name;
  std::string symbol;
  /// Its `inline off`, by index.
  std::optional<unsigned> pragma;
  /// Whether it is to be shared even by the copies of an unrolled loop.
  bool isLimited = false;
  /// Whether it stays a function even where it has one call.
  bool staysAlone = false;
  /// A call that only `KeptCalls::Large` would keep, if there is one.
  Location candidate;
  /// How many copies its unmarked calls leave, or some number above any limit.
  unsigned copies = 0;
};

/// Notes what the `inline` pragmas say, before `markTasks` removes them.
void noteInlinePragmas(Lifting &lifting);
/// Marks the calls that are to stay, and fills in `Lifting::callees`.
void markCalls(Lifting &lifting);
/// Makes the locals that `function` has by now its own, if its calls may stay.
void claimLocals(llvm::Function &function);
/// The symbol of the function that claimed a local, or empty.
std::string ownerOf(const llvm::AllocaInst &local);
/// In the top function: passes scalars by value that the source passes by reference, and frees the
/// arguments that are the same constant in every call. Returns whether anything changed.
bool settleArguments(Lifting &lifting);

} // namespace weir::frontend
