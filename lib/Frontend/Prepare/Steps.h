// The steps that take the IR from Clang's output to one function that is ready to import.
// `flatten` runs them in order.
#pragma once

#include "Calls.h"
#include "Markers.h"
#include "weir/Support/Budget.h"

namespace weir::frontend {

/// The work on one top function, in a module of its own.
struct Lifting {
  Program &program;
  const Signature &signature;
  llvm::Function &top;
  const Budget &budget;
  /// For each argument, the global that stands for what it points to, or null.
  std::vector<llvm::GlobalVariable *> portStorage;
  /// Pragmas that had their effect before inlining, and have no marker left.
  std::vector<unsigned> spentPragmas;
  unsigned unfoldedLevels = 0;
  KeptCalls keptCalls = KeptCalls::None;
  /// Callers come before their callees.
  std::vector<Callee> callees;

  llvm::Module &module() const { return *top.getParent(); }
};

/// Leaves `top` with no calls, its scalars in SSA form and its loops in simplified form.
void flatten(Lifting &lifting);

/// Ties declarations to their storage, names their values, gives uninitialised scalars a value,
/// and connects the top function to its ports.
void lowerDeclarations(Lifting &lifting, llvm::Function &function);

/// Turns the library's intrinsics, `assert` and printing into markers.
void lowerLibraryCalls(Lifting &lifting, llvm::Function &function);

/// Marks loops, and binds each pragma to its loop or function while that is still visible.
void markScopes(Lifting &lifting, llvm::Function &function);

/// Marks dataflow regions and the calls in them, throughout the module.
void markTasks(Lifting &lifting);

/// Adds markers for the directives that name this function.
void placeDirectives(Lifting &lifting, llvm::Function &function);

/// Set on the `unroll` pragma of a loop whose calls are tasks.
inline constexpr llvm::StringLiteral unrollsTasksTag = "weir.tasks";
/// Expands those loops.
bool unrollTasks(Lifting &lifting);

/// The start-up functions that matter to `top`, in order. Removes the module's list of them.
std::vector<llvm::Function *> takeGlobalInitializers(Lifting &lifting);
/// Runs the constructors of the globals that `top` reaches, and makes the results their contents.
void evaluateGlobalInitializers(Lifting &lifting, llvm::ArrayRef<llvm::Function *> initializers);
/// The same for static locals, where their initialisers depend on constants alone.
void evaluateStaticInitializers(Lifting &lifting, llvm::Function &function);
/// Replaces loops and recursive calls that depend on constants alone by their results.
bool evaluateConstantCode(Lifting &lifting);

/// Inlines all calls but recursive ones. Returns whether there were any.
bool inlineCalls(Lifting &lifting);
/// Inlines one more level of the recursive calls whose depth constants may decide.
bool unfoldRecursion(Lifting &lifting);
inline constexpr unsigned maxUnfoldedLevels = 10;

/// Turns `memcpy`, `memmove` and `memset` into accesses of whole elements. Unless `all` is set,
/// those whose types are not known yet are left.
bool lowerCopies(Lifting &lifting, bool all);

/// Gives each phi the width of its values, without the padding that Clang stores them with.
void narrowPhis(llvm::Function &function);

/// Lets scalars that only a pragma refers to become SSA values.
bool releaseScalars(Lifting &lifting);
/// Marks globals that nothing writes as constant.
bool findConstantGlobals(Lifting &lifting);
/// Forwards pointers that are stored once, in an object that has to stay in memory.
bool forwardStoredPointers(llvm::Function &function);
/// Turns an access through `c ? &a : &b` into a branch, so that a scalar `a` can leave memory.
bool separateChosenLocals(Lifting &lifting);
/// Turns a load from one of two addresses that were both just read, as `std::max` leaves it,
/// into a choice of values.
bool splitChosenLoads(llvm::Function &function);

/// Where a pointer points, as far as can be told without running.
struct StaticPlace {
  /// An alloca, a global, or whatever else ended the search.
  llvm::Value *root = nullptr;
  int64_t offset = 0;
  /// Divides all the rest of the offset; 0 if there is no rest.
  uint64_t stride = 0;
};
StaticPlace placeOf(llvm::Value *pointer, const llvm::DataLayout &layout);

/// The instructions that use `root` or a pointer derived from it.
std::vector<llvm::Instruction *> accessesOf(llvm::Value &root);

/// Accesses of the leaf at `base`, as values of their true width.
llvm::Value *loadLeaf(llvm::IRBuilderBase &builder, llvm::Value *base, const Leaf &leaf);
void storeLeaf(llvm::IRBuilderBase &builder, llvm::Value *base, const Leaf &leaf,
               llvm::Value *value);

/// The type name that marks a variable whose stored values have padding.
inline constexpr llvm::StringLiteral paddedTypeName = "padded";

} // namespace weir::frontend
