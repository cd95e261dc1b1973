#pragma once

#include "Frontend/Program.h"

#include <llvm/IR/IRBuilder.h>

namespace weir::frontend {

/// Calls that carry meaning through LLVM's passes, which leave them alone.
enum class Marker {
  Pragma,      ///< see `PragmaArgument`
  Loop,        ///< (source loop), first in the loop's header
  Body,        ///< keeps a loop's test apart from the tests in its body
  Forever,     ///< true, so that what follows an endless loop stays reachable
  BeginRegion, ///< of dataflow; ends at `End`, or with the enclosing loop's body
  BeginTask,   ///< (name), and for an `hls::task` what it calls
  End,
  Input,    ///< (port): a struct of its leaves
  Return,   ///< (leaves...)
  Read,     ///< (stream): a struct of the element's leaves
  Write,    ///< (stream, leaves...)
  CanRead,  ///< (stream)
  CanWrite, ///< (stream)
  GetRange, ///< (word, high, low)
  SetRange, ///< (word, high, low, value)
  Assert,   ///< (condition, text)
  Print,    ///< (format, arguments...)

  // See `Calls.h`.
  BeginCall, ///< (callee, pointer arguments...)
  EndCall,   ///< (its `BeginCall`)
  Argument,  ///< (value, callee, parameter): the value
  Result,    ///< (value): the same
  Keep,      ///< (array), which then stays in memory
};

/// Values of `PragmaScope`, besides the index of a source loop.
enum : int {
  FunctionScope = -1,
  TopScope = -2,
  /// A function's pragma, copied into one of its loops.
  InheritedScope = -3,
  /// Written in a loop that never repeats.
  LostScope = -4,
};

/// Metadata on the parts of a copy whose length or type is unknown. It may run from member to
/// member, and move pointers as integers.
inline constexpr llvm::StringLiteral rawCopyTag = "weir.copy";

/// A null `result` means void.
llvm::CallInst *createMarker(llvm::IRBuilderBase &builder, Marker marker, llvm::Type *result,
                             llvm::ArrayRef<llvm::Value *> arguments = {});
std::optional<Marker> markerOf(const llvm::Value &value);
/// Whether it only labels the code around it.
bool isLabel(const llvm::Value &value);
std::vector<llvm::CallInst *> findMarkers(llvm::Function &function, Marker marker);
int64_t constantArgument(const llvm::CallInst &call, unsigned index);
/// The `Loop` marker of the loop with this header, or null.
llvm::CallInst *loopMarkerOf(llvm::BasicBlock &header);

/// One place where a pragma takes effect.
struct PragmaUse {
  PragmaUse(const Program &program, llvm::CallInst &marker)
      : call(marker), source(program.pragmas[constantArgument(marker, PragmaId)]) {}

  llvm::CallInst &call;
  const SourcePragma &source;

  int scope() const { return constantArgument(call, PragmaScope); }
  /// Whether it has this name, and no false `if`.
  bool is(llvm::StringRef name) const;
  /// Nothing if the option is absent or not constant.
  std::optional<int64_t> number(llvm::StringRef key) const;
};

} // namespace weir::frontend
