#pragma once

#include "weir/Analysis/IndexSets.h"
#include "weir/Analysis/Polynomial.h"

namespace weir {

/// A load or store that does not vary along lanes.
struct Access {
  Op *op = nullptr;
  /// The loops are those inside the user.
  Site site;
  /// One for each dimension of the frame.
  std::vector<Linear> subscripts;
  /// The innermost task around it, or null.
  const Task *task = nullptr;

  bool isStore() const { return op->is(Opcode::Store); }
};

/// A task that uses an array, or the whole kernel.
struct ArrayUser {
  const Region *region = nullptr;
  const TaskInfo *task = nullptr;
  std::vector<Access> accesses;

  bool writes() const;
};

/// The part of an array that is in use in one call.
struct Frame {
  std::vector<Size> sizes;
  /// A flat array indexed as `y * width + x`, with `width` an input, seen with two or more
  /// dimensions.
  bool isFolded = false;
  /// The distance between the rows of such an array, where it is not their length.
  std::optional<Size> pitch;

  bool isConstant() const;
  uint64_t largest() const;
};

/// A frame's dimensions, merged as far as their strides are constant.
struct CollapsedDimensions {
  /// With `keepsRows`, the last dimension stays apart too.
  explicit CollapsedDimensions(const Frame &frame, bool keepsRows = false);

  std::vector<Linear> addressOf(llvm::ArrayRef<Linear> subscripts) const;
  /// The elements between neighbours in a collapsed dimension, at most.
  uint64_t largestPitch(size_t dimension) const;

  std::vector<Size> sizes;
  /// For each dimension, its collapsed dimension and its stride there.
  std::vector<std::pair<size_t, int64_t>> places;
};

/// How much of a frame may be fetched ahead, where not all of it is sure to exist.
struct FetchLimit {
  /// 1 in the calls that read the array, and 0 in the others.
  std::optional<Extent> isUsed;
  /// For each leading dimension, one more than the subscript of the last element that is read.
  std::vector<Extent> end;

  explicit operator bool() const { return isUsed || !end.empty(); }
};

/// Who uses an array, where, and how much of it.
class ArrayUse {
public:
  ArrayUse(const Kernel &kernel, Memory &array);

  /// What `Port::extents` should be for the frame.
  std::vector<Extent> sourceExtents() const;
  /// What keeps a fetch of the frame inside the array or, behind a pointer, inside what the
  /// source's own accesses prove to exist. Nothing if data decide that.
  std::optional<FetchLimit> fetchLimit();
  /// Whether every call that uses the array uses the last element of its frame.
  bool reachesEnd();

  Memory &memory;
  /// The tasks of one dataflow region, in order, if it holds every access.
  std::vector<ArrayUser> users;
  /// Whether a loop or condition encloses that region.
  bool isRepeated = false;
  Frame frame;
  /// The subscript at which the frame starts: negative where the source reads before a pointer.
  int64_t start = 0;
  /// For a streamed port, the last dimension whose size may exceed both the bound of its loop and
  /// what a call reaches.
  std::optional<size_t> oversized;
  std::unique_ptr<IndexSets> sets;

private:
  void findUsers(const Kernel &kernel);
  std::vector<Access *> allAccesses();
  /// The accesses, by some of their dimensions.
  std::vector<Sweep> sweepsOver(size_t first, size_t count);
  /// Of the first dimension, or nothing if it has no bound.
  std::optional<Wide> lowestSubscript();
  bool rowsStayInside(llvm::ArrayRef<Sweep> sweeps, llvm::ArrayRef<Size> end);
  std::optional<Extent> extentOfLength(const Polynomial &length);
  /// Where the columns of a flat array may lie. With `OwnPitch`, a row is as long as what is read
  /// of it, however far apart rows are.
  enum class Columns { InRow, OwnPitch, AlsoBefore };
  std::vector<Extent> takeColumns(Columns allowed);
  bool foldIntoRows(Columns allowed);
  bool staysInRow(const Access &access, const Linear &column, const Extent &length,
                  Columns allowed);
  Size inferSize(size_t dimension, uint64_t declared);
  Size sizeByLoopBounds(size_t dimension, const Extent &travel, uint64_t declared);
  Size streamedSize(size_t dimension, const Extent &travel, const Size &enough, uint64_t declared);
  std::optional<Size> exactSize(size_t dimension, const std::optional<Size> &least,
                                uint64_t declared);
  Size reachOf(size_t dimension, uint64_t declared);
  Size boundedSize(Extent extent, uint64_t declared);
};

/// Whether it is an `axis` or `ap_fifo` port.
bool isStreamed(const Memory &memory);

/// The size of a dimension, or a very large one where a pointer leaves it open.
uint64_t usableSize(const Memory &memory, size_t dimension);

/// Whether the loop runs a number of times that only the kernel's inputs decide.
bool isRectangular(const Loop &loop);

/// The loops that enclose every one of `accesses`.
llvm::ArrayRef<Loop *> sharedLoops(llvm::ArrayRef<Access> accesses);

/// The conditions of a site that do not depend on data.
Site withoutDataConditions(Site site);

/// `a + scale * b`, for forms that index an array and so cannot overflow.
Linear plus(const Linear &a, const Linear &b, int64_t scale = 1);

/// The form that is `op` alone, read as unsigned.
Linear formOf(Op *op);

} // namespace weir
