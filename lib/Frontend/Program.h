#pragma once

#include "Pragmas/PragmaSyntax.h"
#include "Shape.h"

#include <llvm/ADT/StringSet.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Module.h>

#include <map>
#include <memory>

namespace weir::frontend {

/// A declared variable, a temporary, or the storage behind a port.
struct Variable {
  /// Empty for a temporary.
  std::string name;
  Location location;
  const Shape *shape = nullptr;
  /// Its declaration may leave some of it unwritten.
  bool mayBeUninitialised = false;
  /// Which argument of the top function it stands for.
  std::optional<unsigned> port;
  /// What a reference refers to; for a pointer, an array of what it points to.
  const Shape *referent = nullptr;
  /// The initial bytes, where the table scanner has read them in place of Clang.
  std::vector<uint8_t> contents;
  bool isConst = false;
};

/// A pragma from a file of directives, and where it belongs.
struct Directive {
  unsigned pragma = 0;
  std::string function;
  /// Of a loop in the function, or empty.
  std::string label;
  bool isPlaced = false;
};

struct SourceLoop {
  std::string label;
  std::string indexName;
  Location location;
  /// Set for a loop that stands for `memcpy` or `memset`.
  std::string purpose;
  /// A copy to or from a port, which in a dataflow region is a task like any written loop.
  bool movesPort = false;
  bool isUnrolled = false;
};

struct Parameter {
  std::string name;
  Location location;
  std::string declaration;
  Port::Passing passing = Port::Passing::Value;
  /// Without the dimensions; the stream itself for a stream.
  const Shape *element = nullptr;
  /// The first is 0 for a pointer.
  std::vector<uint64_t> dimensions;
  /// The argument's own variable: the pointer, unless it is passed by value.
  unsigned variable = 0;
};

struct Signature {
  std::string name;
  std::vector<std::string> namespaces;
  std::string symbol;
  Location location;
  std::string typeDefinitions;
  std::vector<Parameter> parameters;
  std::optional<Parameter> result;
};

/// What is left when Clang has finished: LLVM IR, and the facts that the IR does not hold.
/// The IR refers to facts by their index.
struct Program {
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module;

  ShapeTable shapes;
  std::deque<Variable> variables;
  std::deque<SourceLoop> loops;
  std::deque<SourcePragma> pragmas;
  std::vector<Directive> directives;
  /// One for each requested top function, once it has been found.
  std::vector<std::optional<Signature>> signatures;
  std::vector<std::string> sourceFiles;
  /// System headers and `hlslib`, as debug information names them.
  llvm::StringSet<> libraryFiles;

  unsigned addVariable(Variable variable);
  /// Ties a variable to an alloca or a global, or the type of its operands to an intrinsic.
  void attach(llvm::Value &storage, unsigned variable);
  const Variable *variableOf(const llvm::Value &storage) const;
  /// The shape of any alloca or global.
  const Shape *shapeOf(const llvm::Value &storage);

  /// The loop that starts at `location`, which is added if it is new.
  unsigned loopAt(Location location);

  bool isLibrary(const llvm::Function &function) const;
  /// The innermost place that is in the user's own files.
  Location locate(const llvm::DILocation *where) const;
  Location locate(const llvm::Instruction &instruction) const;
  /// An error with a note for each call that leads to `instruction`.
  Diagnostic explain(const llvm::Instruction &instruction, std::string name,
                     std::string message) const;
  /// Ends the command with such an error.
  [[noreturn]] void refuse(const llvm::Instruction &instruction, std::string name,
                           std::string message, std::string remedy) const;

private:
  std::map<std::tuple<std::string, unsigned, unsigned>, unsigned> loopsByStart;
};

/// Begins the text of the annotation that ties a variable's index to its storage.
inline constexpr llvm::StringLiteral variableAnnotation = "weir:";

/// The variable that the text of an annotation names.
std::optional<unsigned> annotatedVariable(const llvm::Value &text);

/// The size that follows a variable's address in a pragma's marker.
int64_t pragmaSizeOf(const Shape &shape);

/// The name of a function as users know it: without scope, template arguments or parameters.
std::string plainName(const llvm::Function &function);

} // namespace weir::frontend
