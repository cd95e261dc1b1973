#pragma once

#include "weir/Graph/Port.h"

#include <llvm/ADT/APInt.h>

#include <memory>

namespace weir {

struct LoopInfo;

/// Values are bit vectors without a sign; operations supply it.
struct Type {
  unsigned width = 0;
  /// IEEE binary32 or binary64.
  bool isFloat = false;

  bool operator==(const Type &) const = default;
};

/// Constant words, packed into whole bytes each. Copies share them until one is changed.
class Table {
public:
  Table() = default;
  /// All zero.
  Table(unsigned wordWidth, uint64_t words);

  bool empty() const { return !bytes || bytes->empty(); }
  uint64_t size() const { return empty() ? 0 : bytes->size() / stride(); }
  llvm::APInt get(uint64_t index) const;
  void set(uint64_t index, const llvm::APInt &word);

private:
  unsigned stride() const { return (width + 7) / 8; }

  unsigned width = 0;
  std::shared_ptr<std::vector<uint8_t>> bytes;
};

struct Dimension {
  /// 0 behind an `m_axi` pointer, which has no bounds: a subscript of 32 bits or more is signed.
  uint64_t size = 1;
  /// Each index of a banked dimension is a separate RAM or register.
  bool isBanked = false;
};

/// `type=` of `bind_storage`, or `storage_type=` of a port.
enum class StorageType { Automatic, Ram1P, Ram1WnR, Ram2P, RamS2P, RamT2P, Rom1P, Rom2P, RomNP };

/// An array, or a scalar that lives outside SSA form (no dimensions).
///
/// Banking rewrites `dimensions` and every subscript, so that back ends see only banked and
/// unbanked dimensions. A cyclic split of N by F becomes [ceil(N/F)][F banked], and a block
/// split [F banked][ceil(N/F)]. A memory with no unbanked dimension is registers.
struct Memory {
  enum class Role { Array, Rom, Reuse };
  enum class Reuse { Automatic, Required, Off };
  enum class Replacement { None, Stream, Buffer, Search };

  std::string name;
  Location location;
  Type element;
  /// Only a hint, for declaring the array readably.
  bool isSigned = false;
  std::vector<Dimension> dimensions;
  Role role = Role::Array;
  /// Set when the storage is outside the design.
  Port *port = nullptr;
  /// Keeps its contents between calls. Otherwise each call starts with every word unwritten.
  bool isStatic = false;
  /// Row-major power-up contents of a ROM or static; empty means zeros for those.
  Table contents;

  /// What pragmas asked for each source dimension, or empty.
  std::vector<Split> requestedSplits;
  bool allowsAutomaticBanking = true;
  /// An explicitly unrolled loop reaches a subscript, which asks for banks rather than reuse.
  bool isIndexedByUnroll = false;
  /// Its words have become loop variables. No operation uses it, but the report still lists it.
  bool isPromoted = false;
  Reuse reuse = Reuse::Automatic;
  /// `impl=` of `bind_storage`, such as "bram"; or empty.
  std::string storageImpl;
  /// `stream depth=` on an array between tasks.
  std::optional<uint64_t> requestedDepth;
  StorageType storage = StorageType::Automatic;
  /// The cycles from an address to its word, where a pragma gives them; else 0.
  unsigned readLatency = 0;
  /// Reset restores the power-up contents of this static.
  bool isReset = false;
  /// What a pass has put in its place, or in front of it.
  Replacement replacement = Replacement::None;
  Pragmas pragmas;
  /// For a local of a function that is not inlined: its `TaskInfo::callee`.
  std::string declaredIn;

  uint64_t elements() const;
  uint64_t banks() const;
  bool isRegisters() const;
  bool isVolatile() const { return port != nullptr && port->isVolatile; }
};

/// A FIFO between tasks, or a stream port.
struct Channel {
  enum class Sizing { Default, Requested, Proved, Observed };

  std::string name;
  Location location;
  Type element;
  Port *port = nullptr;
  uint64_t depth = 2;
  std::optional<uint64_t> requestedDepth;
  Sizing sizing = Sizing::Default;
  /// A semaphore: its tokens pass a memory from one task to another, so its depth must not change.
  bool handsOver = false;
  /// For an array of streams: its members, row-major. Operations on it take one flat
  /// subscript, until unrolling resolves them to the members.
  std::vector<Channel *> members;
  Pragmas pragmas;
  /// The source declares it as a stream. weir made any other, and must prove its depth safe.
  bool isDeclared = false;
  /// Keeps its words between calls.
  bool isStatic = false;
  /// The loop that declares it, and so makes it afresh in each iteration.
  const LoopInfo *scope = nullptr;
  /// Its reader may stop short of what is written. C++ drops those words with the stream, and so
  /// does the FIFO, once its reader or the call has ended.
  bool dropsLeftovers = false;
  /// It belongs to tasks that the source runs side by side and weir runs in sequence.
  bool isSerialized = false;
  /// A depth at which it cannot be the cause of a deadlock: all the words of one run of its region.
  std::optional<uint64_t> safeDepth;
  /// Words that the emitted C++ adds to `depth`, since Vitis makes its own schedule.
  uint64_t vitisMargin = 0;
  /// As `Memory::declaredIn`.
  std::string declaredIn;
};

} // namespace weir
