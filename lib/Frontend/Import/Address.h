#pragma once

#include "Objects.h"
#include "weir/Graph/Builder.h"

namespace weir::frontend {

/// `index` times `stride` bytes.
struct Term {
  Op *index = nullptr;
  bool isSigned = false;
  int64_t stride = 0;
  /// What the index must be within, since it is the subscript of an array of known size.
  Range promised;
  /// Known from the source, where the range of `index` does not show it.
  bool isNeverNegative = false;

  bool operator==(const Term &) const = default;
};

/// A byte offset that keeps the source's subscripts apart.
struct Offset {
  int64_t constant = 0;
  llvm::SmallVector<Term, 3> terms;
  /// The terms may lead out of the member of a struct that `constant` lies in.
  bool mayLeaveMember = false;

  bool operator==(const Offset &) const = default;
  void add(Op *index, bool isSigned, int64_t stride, Range promised = {});
  /// Pointer arithmetic, which unlike a subscript may lead anywhere in the object.
  void walk(Op *index, bool isSigned, int64_t stride, bool isNeverNegative = false);
  /// The largest number that divides every value it can have; 0 if it is zero.
  uint64_t granule() const;
};

/// `offset` in multiples of `unit`, which must divide it.
Op *flatten(Builder &build, const Offset &offset, int64_t unit, unsigned width);

struct Target {
  Op *guard = nullptr;
  /// Null for a null pointer.
  Object *object = nullptr;
  Offset offset;
};

/// What a pointer may point to. Exactly one guard holds.
using Pointer = llvm::SmallVector<Target, 1>;

Pointer choose(Builder &build, Op *condition, const Pointer &ifTrue, const Pointer &ifFalse);

/// The leaf that holds the byte at some offset.
struct Place {
  /// Where several leaves could, when it is this one.
  Op *guard = nullptr;
  /// Null in padding.
  const Shape *leaf = nullptr;
  uint64_t key = 0;
  llvm::SmallVector<Op *, 3> subscripts;
  /// Where the leaf lies in the memory's word, and the byte in the leaf; both in bits.
  Op *leafOffset = nullptr;
  Op *innerOffset = nullptr;
  /// How many bytes from there on are certainly in the same leaf.
  uint64_t bytes = 0;
};

llvm::SmallVector<Place, 1> findPlaces(Builder &build, const Object &object, Offset offset);

} // namespace weir::frontend
