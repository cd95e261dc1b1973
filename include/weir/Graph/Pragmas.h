// What pragmas say, for the stages that read them.
#pragma once

#include "weir/Graph/Kernel.h"

namespace weir {

/// Adds what `list` lacks.
void attach(Pragmas &list, llvm::ArrayRef<const Pragma *> more);
/// The last of that name, or null.
const Pragma *findPragma(const Pragmas &list, std::string_view name);

/// The value of an option in lower case, or empty.
std::string wordOf(const Pragma &pragma, std::string_view key);
/// Nothing if the option is absent, or no number of 0 or more.
std::optional<uint64_t> numberOf(const Pragma &pragma, std::string_view key);

/// What `bind_storage` asks for, or `resource` through its core.
struct Binding {
  /// "ram_2p" and "bram"; either may be empty.
  std::string type;
  std::string implementation;
};
Binding bindingOf(const Pragma &pragma);

/// As pragmas spell it; empty for `Automatic`.
std::string_view nameOf(StorageType type);
/// `Automatic` if there is no such type.
StorageType storageTypeNamed(std::string_view name);

/// The ports of one bank of a RAM, and how many of them can read and write.
struct RamPorts {
  unsigned count = 2;
  unsigned reads = 2;
  unsigned writes = 2;
};
/// Nothing for registers and for ROMs inside the design, which serve any number of accesses.
std::optional<RamPorts> ramPortsOf(const Memory &memory);

} // namespace weir
