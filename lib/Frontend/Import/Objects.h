#pragma once

#include "Frontend/Prepare/Steps.h"
#include "weir/Graph/Kernel.h"

namespace weir::frontend {

/// Something that a pointer can point into. Each of its leaves becomes a memory or a channel,
/// with one dimension for each array on the way there; a port's elements stay whole words.
///
/// A leaf is known by its key: its byte offset when all subscripts are zero.
struct Object {
  llvm::Value *storage = nullptr;
  const Shape *shape = nullptr;
  std::string name;
  Location location;
  /// Rising in order of first use.
  unsigned number = 0;
  Port *port = nullptr;
  /// The part of a port's `shape` that is one word.
  const Shape *word = nullptr;
  std::map<uint64_t, Memory *> memories;
  std::map<uint64_t, Channel *> channels;

  /// Where a pointer has to be a number, these many bits hold its offset.
  static constexpr unsigned offsetBits = 40;
  /// An object without a size starts in the middle of its addresses, as offsets may be negative.
  int64_t address() const {
    return (static_cast<int64_t>(number + 1) << offsetBits) +
           (shape->bytes == 0 ? int64_t{1} << (offsetBits - 1) : 0);
  }
};

/// Hands out names that differ, by numbering repeats.
class UniqueNames {
public:
  std::string claim(const std::string &wanted);

private:
  llvm::StringMap<unsigned> repeats;
};

class Objects {
public:
  Objects(Lifting &owner, Kernel &target) : lifting(owner), kernel(target) {}

  /// `user` is blamed if the storage cannot become hardware.
  Object &objectOf(llvm::Value &storage, const llvm::Instruction &user);
  /// Null if nothing has accessed it.
  Object *find(const llvm::Value &storage) const { return known.lookup(&storage); }
  /// The object behind the argument that `port` starts.
  Object &addPort(llvm::Value &storage, Port &port, llvm::ArrayRef<uint64_t> dimensions,
                  const Shape &element);

  Memory &memoryAt(Object &object, uint64_t key);
  Channel &channelAt(Object &object, uint64_t key);
  /// How many elements apart neighbours are, in each dimension of a leaf.
  static std::vector<uint64_t> stridesOf(const Object &object, uint64_t key);
  /// The packed element.
  const Shape &wordOf(const Channel &channel) const { return *words.lookup(&channel); }

private:
  struct Path {
    const Shape *leaf = nullptr;
    std::string name;
    std::vector<const Shape *> arrays;
  };

  static Path pathTo(const Object &object, uint64_t key);
  Object &add(llvm::Value &storage, Object object);
  Table readContents(const llvm::GlobalVariable &global, const Path &path, uint64_t key);

  Lifting &lifting;
  Kernel &kernel;
  std::deque<Object> objects;
  llvm::DenseMap<const llvm::Value *, Object *> known;
  llvm::DenseMap<const Channel *, const Shape *> words;
  UniqueNames names;
};

} // namespace weir::frontend
