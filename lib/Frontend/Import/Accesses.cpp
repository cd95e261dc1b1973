#include "Accesses.h"

namespace weir::frontend {
namespace {

bool holdsData(const Place &place) { return place.leaf && !place.leaf->is(Shape::Kind::Stream); }

llvm::APInt dataBitsOf(const Object &object, const Memory &memory) {
  if (!object.word)
    return llvm::APInt::getAllOnes(memory.element.width);
  llvm::APInt bits(memory.element.width, 0);
  for (const Leaf &leaf : leavesOf(*object.word))
    bits.setBits(leaf.bitOffset, leaf.bitOffset + leaf.shape->bits);
  return bits;
}

} // namespace

Op *asInteger(Builder &build, Op *value) { return build.bitcast(value, false); }

Op *asType(Builder &build, Op *bits, Type type) {
  if (bits->type == type)
    return bits;
  bits = build.resize(asInteger(build, bits), type.width);
  return type.isFloat ? build.bitcast(bits, true) : bits;
}

void Accesses::forEachRun(
    const Target &target, uint64_t size,
    llvm::function_ref<void(llvm::ArrayRef<Place>, uint64_t, uint64_t)> visit) {
  for (uint64_t done = 0; done < size;) {
    Offset offset = target.offset;
    offset.constant += done;
    const auto places = findPlaces(build, *target.object, std::move(offset));
    uint64_t length = size - done;
    for (const Place &place : places)
      length = std::min(length, place.bytes);
    visit(places, done, length);
    done += length;
  }
}

Op *Accesses::loadWord(const Word &word) {
  flush(*word.memory);
  for (const auto &[earlier, value] : loaded)
    if (earlier == word)
      return value;
  constexpr size_t maxRemembered = 16;
  if (loaded.size() == maxRemembered)
    loaded.erase(loaded.begin());
  return loaded.emplace_back(word, build.load(*word.memory, word.subscripts, word.predicate))
      .second;
}

Op *Accesses::loadLeaf(const Word &word, const Place &place) {
  Op *value = loadWord(word);
  return value->width() == place.leaf->bits
             ? value
             : build.extract(value, place.leafOffset, place.leaf->bits);
}

Op *Accesses::load(const Pointer &pointer, Type type, Op *predicate) {
  Op *result = nullptr;
  for (const Target &target : llvm::reverse(pointer)) {
    if (!target.object)
      continue;
    llvm::SmallVector<Op *> parts;
    const uint64_t size = llvm::divideCeil(type.width, 8);
    forEachRun(target, size, [&](llvm::ArrayRef<Place> places, uint64_t, uint64_t length) {
      const Type partType = length == size ? type : Type{static_cast<unsigned>(length * 8)};
      Op *part = build.zero(partType);
      for (const Place &place : llvm::make_filter_range(places, holdsData)) {
        Memory &memory = objects.memoryAt(*target.object, place.key);
        readBySource.insert(&memory);
        Op *leaf = loadLeaf({&memory, place.subscripts,
                             build.bitAnd(predicate, build.bitAnd(target.guard, place.guard))},
                            place);
        if (!place.innerOffset->isZero())
          leaf = build.extract(asInteger(build, leaf), place.innerOffset, partType.width);
        part = build.select(place.guard, asType(build, leaf, partType), part);
      }
      parts.push_back(part);
    });
    Op *value = asType(build, parts.size() == 1 ? parts.front() : build.concat(parts), type);
    result = result ? build.select(target.guard, value, result) : value;
  }
  return result ? result : build.zero(type);
}

void Accesses::storeField(const Object &object, const Word &word, Op *offset, Op *value) {
  Memory &memory = *word.memory;
  auto open = llvm::find_if(pending, [&](const PendingStore &store) { return store.word == word; });
  if (open == pending.end()) {
    flush(memory);
    open = pending.insert(pending.end(), {word, build.location, dataBitsOf(object, memory)});
  }
  open->fields.emplace_back(offset, value);
  if (const auto first = offset->asConstant();
      first && *first + value->width() <= memory.element.width)
    open->missing.clearBits(*first, *first + value->width());
  if (open->missing.isZero())
    flush(memory);
}

void Accesses::storePart(Object &object, const Place &place, Op *value, Op *predicate) {
  const Word word{&objects.memoryAt(object, place.key), place.subscripts, predicate};
  const uint64_t bits = place.leaf->bits;
  const auto first = place.innerOffset->asConstant();
  if (!first)
    storeField(object, word, place.leafOffset,
               build.insert(asInteger(build, loadLeaf(word, place)), asInteger(build, value),
                            place.innerOffset));
  else if (*first < bits)
    storeField(object, word, build.add(place.leafOffset, place.innerOffset),
               value->width() <= bits - *first
                   ? value
                   : build.resize(asInteger(build, value), bits - *first));
}

void Accesses::store(const Pointer &pointer, Op *value, Op *predicate) {
  const uint64_t size = llvm::divideCeil(value->width(), 8);
  for (const Target &target : pointer)
    if (target.object)
      forEachRun(target, size, [&](llvm::ArrayRef<Place> places, uint64_t first, uint64_t length) {
        Op *part = length * 8 == value->width()
                       ? value
                       : build.extract(asInteger(build, value), first * 8, length * 8);
        for (const Place &place : llvm::make_filter_range(places, holdsData))
          storePart(*target.object, place, part,
                    build.bitAnd(predicate, build.bitAnd(target.guard, place.guard)));
      });
}

void Accesses::flush(const Memory &memory) {
  const auto open = llvm::find_if(
      pending, [&](const PendingStore &store) { return store.word.memory == &memory; });
  if (open == pending.end())
    return;
  const PendingStore store = std::move(*open);
  pending.erase(open);
  const Location resumeAt = std::exchange(build.location, store.location);
  Op *word = store.missing.isZero() ? build.zero(memory.element) : loadWord(store.word);
  for (const auto &[offset, field] : store.fields)
    word = field->width() == word->width()
               ? field
               : build.insert(asInteger(build, word), asInteger(build, field), offset);
  build.store(*store.word.memory, asType(build, word, memory.element), store.word.subscripts,
              store.word.predicate);
  llvm::erase_if(loaded, [&](const auto &entry) { return entry.first.memory == &memory; });
  build.location = resumeAt;
}

void Accesses::flush() {
  while (!pending.empty())
    flush(*pending.front().word.memory);
  loaded.clear();
}

void Accesses::forEachChannel(
    const Pointer &pointer, llvm::function_ref<void(Channel &, llvm::ArrayRef<Op *>, Op *)> visit) {
  flush();
  for (const Target &target : pointer) {
    if (!target.object)
      continue;
    for (const Place &place : findPlaces(build, *target.object, target.offset)) {
      if (!place.leaf || !place.leaf->is(Shape::Kind::Stream))
        continue;
      Channel &channel = objects.channelAt(*target.object, place.key);
      Op *guard = build.bitAnd(target.guard, place.guard);
      Offset member;
      uint64_t outer = channel.members.size();
      for (auto [subscript, stride] :
           llvm::zip(place.subscripts, objects.stridesOf(*target.object, place.key))) {
        // A subscript that seemed able to leave its row would seem to use the next row's streams.
        const uint64_t last = (std::exchange(outer, stride) / stride) - 1;
        const Range range = subscript->unsignedRange();
        const bool mayLeave = place.subscripts.size() > 1;
        member.add(mayLeave && !subscript->asConstant() && (!range || range->high > last)
                       ? build.withConstant(Opcode::UMin,
                                            build.resize(subscript, llvm::Log2_64(last | 1) + 1),
                                            static_cast<int64_t>(last))
                       : subscript,
                   false, stride);
      }
      if (channel.members.empty())
        visit(channel, {}, guard);
      else if (member.terms.empty() &&
               static_cast<size_t>(member.constant) < channel.members.size())
        visit(*channel.members[member.constant], {}, guard);
      else
        visit(channel, flatten(build, member, 1, 32), guard);
    }
  }
}

} // namespace weir::frontend
