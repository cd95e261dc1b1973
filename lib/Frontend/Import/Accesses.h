#pragma once

#include "Address.h"

namespace weir::frontend {

/// Turns loads and stores of bytes into accesses of memories' words. Accesses to the fields of one
/// word that follow each other become one.
class Accesses {
public:
  Accesses(Builder &builder, Objects &known) : build(builder), objects(known) {}

  Op *load(const Pointer &pointer, Type type, Op *predicate);
  void store(const Pointer &pointer, Op *value, Op *predicate);
  /// Calls `visit` with each channel that `pointer` may mean, its subscripts, and when it does.
  void forEachChannel(const Pointer &pointer,
                      llvm::function_ref<void(Channel &, llvm::ArrayRef<Op *>, Op *)> visit);

  /// Emits the stores that are waiting, and forgets loaded words. Needed wherever the predicate
  /// or the region changes, and before other effects.
  void flush();

  /// Whether the source reads it, as opposed to weir reading a word to change part of it.
  bool isReadBySource(const Memory &memory) const { return readBySource.contains(&memory); }

private:
  struct Word {
    Memory *memory = nullptr;
    llvm::SmallVector<Op *, 3> subscripts;
    Op *predicate = nullptr;

    bool operator==(const Word &) const = default;
  };

  struct PendingStore {
    Word word;
    Location location;
    /// The bits that hold data and have not been given yet.
    llvm::APInt missing;
    /// Each field's offset and value.
    std::vector<std::pair<Op *, Op *>> fields;
  };

  /// Calls `visit` for each run of bytes that lies in one leaf, with its first byte and length.
  void forEachRun(const Target &target, uint64_t size,
                  llvm::function_ref<void(llvm::ArrayRef<Place>, uint64_t, uint64_t)> visit);
  Op *loadWord(const Word &word);
  Op *loadLeaf(const Word &word, const Place &place);
  void storeField(const Object &object, const Word &word, Op *offset, Op *value);
  void storePart(Object &object, const Place &place, Op *value, Op *predicate);
  void flush(const Memory &memory);

  Builder &build;
  Objects &objects;
  std::vector<PendingStore> pending;
  std::vector<std::pair<Word, Op *>> loaded;
  llvm::DenseSet<const Memory *> readBySource;
};

/// The bits of a value, as an integer.
Op *asInteger(Builder &build, Op *value);
/// `bits` as a value of `type`, cut or extended with zeros.
Op *asType(Builder &build, Op *bits, Type type);

} // namespace weir::frontend
