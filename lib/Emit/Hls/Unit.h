#pragma once

#include "Expr.h"
#include "Plan.h"
#include "Text.h"
#include "ValueNames.h"
#include "weir/Audit/Audit.h"

#include <llvm/ADT/MapVector.h>

#include <map>
#include <set>

namespace weir::hls {

/// A named C++ object: a value, an array of one value per lane, a memory, a stream or a port.
struct Symbol {
  std::string name;
  CppType type;
  /// Outermost first.
  Lanes dimensions;
  /// How a function declares it as a parameter, with `$` for the name.
  std::string parameter;
  /// How many functions were open around its declaration.
  size_t depth = 0;
  /// What the top function passes for it, if that is not `name`.
  std::string argument;
};

struct Function {
  Writer out{1};
  /// What it uses of its callers' objects, in order of first use.
  llvm::MapVector<const void *, Symbol> parameters;
  /// Pragmas for the tables that it reads.
  llvm::MapVector<const Memory *, std::vector<std::string>> tablePragmas;
  /// The `allocation` pragmas for the functions that it calls.
  std::set<std::string> limits;
  Names labels;
  /// The source lines that have had their comment.
  std::set<std::pair<std::string_view, unsigned>> quoted;
  /// The streams and ports under an `hls::fence` that it has used so far.
  std::set<std::string> fenced;
  /// Whether it is a function that is not inlined, or a part of one; and the arrays which that only
  /// reads, by the keys of `parameters`.
  bool isInCall = false;
  std::set<const void *> constants;
  /// A lane function gets one element of each array along this lane.
  const Lane *lane = nullptr;
};

/// The translation unit that is being written.
struct Unit {
  Unit(const Kernel &source, const Audit &verdicts)
      : kernel(source), audit(verdicts), plan(*source.body), valueNames(*source.body) {}

  Function &function() { return functions.back(); }
  Writer &out() { return function().out; }
  const Symbol &declare(const void *object, Symbol symbol);
  /// Passes `object` down to the present function, if another one declares it.
  const Symbol &use(const void *object);
  bool isDeclared(const void *object) const { return symbols.contains(object); }
  /// The qualified name of a helper function, after `define` has written it once.
  std::string helper(const std::string &key, std::string_view wantedName,
                     llvm::function_ref<void(Writer &, const std::string &name)> define);

  const Kernel &kernel;
  const Audit &audit;
  Plan plan;
  ValueNames valueNames;
  /// Of objects inside functions, and of what is in the two namespaces.
  Names locals;
  Names globals;
  std::string tableNamespace;
  std::string functionNamespace;

  std::deque<Function> functions;
  std::map<const void *, Symbol> symbols;
  /// The index along each lane that is bound.
  llvm::DenseMap<const Lane *, Expr> laneIndices;
  /// Where the arm of a choice is being written: the indices along a lane that take that arm.
  llvm::DenseMap<const Lane *, std::vector<unsigned>> liveIndices;
  /// The condition of the `if` that is being written.
  const Op *guard = nullptr;

  /// The dataflow regions that are the body of a loop, and so need no function.
  llvm::DenseSet<const Op *> regionsInLoops;
  /// The pragmas whose ignored parts have been written.
  std::set<const Pragma *> repeated;
  std::set<std::string> includes;
  /// Of any `ap_int`, intermediate results included.
  unsigned widest = 0;
  Writer smallTables;
  Writer largeTables;
  Writer conversions;
  Writer finishedFunctions;
  /// The names of the finished functions that may have further callers, by `withoutNames`.
  llvm::StringMap<std::string> functionsByText;
  std::map<std::string, std::string> helpers;
  /// The qualified name and element type of each table.
  std::map<const void *, Symbol> tables;
  /// The arrays that a function takes in place of a port, with the type of that port's elements.
  std::map<const Memory *, const DataType *> portTypes;
};

// Values.cpp
/// `op` by its variable, or else nested. A constant is read as signed if `prefersSigned`.
Expr valueOf(Unit &unit, const Op &op, bool prefersSigned = false);
/// The same, with the bits' own signed or unsigned value.
Expr exactValueOf(Unit &unit, const Op &op, bool isSigned);
Expr conditionOf(Unit &unit, const Op &op);
Expr negationOf(Unit &unit, const Op &value);
/// The operation itself, whether or not it has a variable.
Expr compute(Unit &unit, const Op &op);
/// The text with which `value` is assigned to an object of `type`.
std::string assignable(const Expr &value, CppType type);
/// An element of `symbol` for the bound lanes.
Expr elementOf(Unit &unit, const Symbol &symbol);
/// `word.range(high, low)`
Expr sliceOf(const Expr &word, const Expr &offset, unsigned width);
Expr constantOf(Unit &unit, const llvm::APInt &bits, Type type, bool isSigned);
CppType typeOf(const Unit &unit, const Op &op);

// Storage.cpp
/// Lets one function take each of the arrays that different calls pass for a parameter.
void preparePassedArrays(Unit &unit);
void declareStorage(Unit &unit, const Block &function);
/// The memory word or the element of a streamed array that `op` reads or writes.
std::string placeOf(Unit &unit, const Op &op);
/// What `op`, a load or a read, gives.
Expr fetch(Unit &unit, const Op &op);
/// The statement for a store or a write.
std::string send(Unit &unit, const Op &op);
/// Before an effect that an `hls::fence` holds in its place.
void writeFence(Unit &unit, const Op &op);
/// `stream.method`
std::string streamMember(Unit &unit, const Channel &channel, std::string_view method);

// Pragmas.cpp
/// Those options of `pragma` that weir ignored, each after a space. `pragma` may be null.
std::string ignoredOptionsOf(Unit &unit, const Pragma *pragma);
/// The user's II if there is one, and else the `achieved`.
std::string pipelineOf(Unit &unit, const Pragma *asked, std::optional<unsigned> requested,
                       unsigned achieved);
/// The pragmas of an object that must be written out as they were given.
std::vector<std::string> repeatsOf(Unit &unit, const Pragmas &pragmas,
                                   std::string_view variable = {});
/// The same with its `bind_storage`, for a memory inside the design.
std::vector<std::string> repeatsOf(Unit &unit, const Memory &memory, std::string_view name);
void repeatPragmas(Unit &unit, const Pragmas &pragmas, std::string_view variable = {});
/// A comment that lists what weir ignored and has not repeated; or empty.
std::string listHomeless(const Unit &unit);

// Tables.cpp
const Symbol &useTable(Unit &unit, const Memory &memory);
/// From now on, functions get the table as a parameter.
void passTable(Unit &unit, const Memory &memory);
/// A static value as a look-up in a table over its lanes.
Expr tabulate(Unit &unit, const Op &op);
/// The braces that initialise a memory.
void writeContents(Unit &unit, Writer &out, std::string_view head, const Memory &memory,
                   CppType type);
std::string dimensionsOf(const Memory &memory);

// Conversions.cpp
/// The bits of an object of a port's type, and the reverse.
Expr fromPortType(Unit &unit, const DataType &type, const std::string &object);
std::string toPortType(Unit &unit, const DataType &type, const Expr &value);
/// Between a float and the integer with the same bits.
Expr bitcast(Unit &unit, const Expr &value, unsigned width, bool toFloat);
Expr integerToFloat(Unit &unit, const Expr &value, CppType type);

// Ports.cpp
void declarePorts(Unit &unit);
std::string signatureOf(const Kernel &kernel);
std::string withName(std::string_view declaration, std::string_view name);
void writeInterface(Unit &unit);

// Control.cpp
void writeBlock(Unit &unit, const Block &block);
/// What is known of the iterations of a loop, or the calls of a function, with this body.
void writeDependences(Unit &unit, const LoopInfo &info, const Region &body);
void writeStatement(Unit &unit, const Statement &statement);
/// Opens `for` over `lane` and binds its index.
void openLaneLoop(Unit &unit, const Lane &lane, bool isLabelled);
void closeLaneLoop(Unit &unit, const Lane &lane);
void quoteSource(Unit &unit, Location location);

// Assignments.cpp
/// Declares a variable ahead of the block that sets it.
void declareAhead(Unit &unit, const Statement &statement);
/// Declares and presets the variables that `block` sets for those outside it.
void prepareFor(Unit &unit, const Block &block);
void startReduction(Unit &unit, const Statement &statement);
/// Gives the statement's variable its value.
void define(Unit &unit, const Statement &statement, const Expr &value);
void writeValue(Unit &unit, const Statement &statement);
void writeUpdate(Unit &unit, const Statement &statement);

// Renaming.cpp
/// The tokens of a function, with numbers for its own names. Nothing if it has static storage, and
/// so cannot stand for another.
std::optional<std::string> withoutNames(llvm::StringRef code,
                                        llvm::function_ref<bool(llvm::StringRef)> isOwnName);

// Functions.cpp
void writeCall(Unit &unit, const Statement &call);
/// Has `write` fill a function of its own, and calls that.
void writeApart(Unit &unit, std::string_view name, llvm::function_ref<void()> write);
void writeDataflowPragma(Unit &unit, const Op &region);
void writeDataflow(Unit &unit, const Statement &statement);
std::string writeTopFunction(Unit &unit);

} // namespace weir::hls
