#pragma once

#include "Frontend/Import/Importer.h"
#include "weir/Frontend/Frontend.h"

namespace weir::frontend {

/// Makes the kernel's record of each pragma, and reports those that are malformed or misplaced.
class PragmaLog {
public:
  PragmaLog(Kernel &target, Diagnostics &sink) : kernel(target), diagnostics(sink) {}

  /// Reports what is wrong with a pragma, if anything, and then returns null.
  Pragma *admit(const PragmaUse &use);
  /// Copies of a pragma share one record, unless their values differ.
  Pragma &record(const SourcePragma &source, const PragmaUse *use = nullptr);
  Pragma &recordOf(const Pragma &pragma);

  /// With a warning.
  void ignore(Pragma &pragma, const std::string &reason);
  /// With an error that the user can lower.
  void reject(Pragma &pragma, std::string name, const std::string &message, std::string remedy);
  /// The value of a number that must be at least `least`; nothing if it is absent or rejected.
  std::optional<uint64_t> count(const PragmaUse &use, llvm::StringRef key, int64_t least = 1);
  /// `latency=` of a memory, or 0 where weir may choose.
  unsigned readLatency(const PragmaUse &use);

  Kernel &kernel;
  Diagnostics &diagnostics;

private:
  std::map<std::pair<const SourcePragma *, std::string>, Pragma *> records;
};

/// Creates the ports from the signature and the `interface` pragmas. Returns their packed words.
std::vector<const Shape *> createPorts(Lifting &lifting, Objects &objects, PragmaLog &log,
                                       const PortDefaults &defaults);
/// Applies `#pragma weir extent` to the port that it names, which may be null.
void setExtent(const PragmaUse &use, Port *port, PragmaLog &log);
/// Sets what depends on how the body uses each port.
void finishPorts(Kernel &kernel, const Importer &importer);

/// Makes the accesses of aliased ports volatile. Returns the arguments that were not so before.
std::set<std::string> orderAliasedAccesses(Lifting &lifting);
/// Frees those of them that prove to stay apart.
void finishAliases(Kernel &kernel, const std::set<std::string> &ordered);

/// Records all other pragmas on the loops, memories and channels that they concern.
void applyPragmas(Lifting &lifting, Importer &importer, Objects &objects, PragmaLog &log);
/// After that, gives each `allocation` and `bind_op` to the operations that it governs.
void constrainOperations(Lifting &lifting, const Importer &importer, PragmaLog &log);

/// What a pragma's `variable=` names.
struct Subject {
  std::vector<Memory *> memories;
  std::vector<Channel *> channels;
  /// How many of their dimensions lie outside of it.
  size_t outerDimensions = 0;
  bool isInPortWord = false;
};

/// Notes on its subject what a pragma about arrays or streams asks.
void applyStoragePragma(const PragmaUse &use, const Subject &subject, Pragma &pragma,
                        PragmaLog &log);

/// The local variable whose address was this argument of a pragma's marker, or null.
const llvm::DILocalVariable *localVariableOf(const llvm::CallInst &marker, unsigned argument);

} // namespace weir::frontend
