#include "DelayLines.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

namespace weir::reuse {
namespace {

/// Shorter or smaller segments are registers: a RAM would cost more in addressing than it saves.
constexpr uint64_t shortestRam = 4;
constexpr uint64_t smallestRamBits = 32;
/// Well below the widest word that Vitis accepts.
constexpr unsigned widestRamWord = 1024;

} // namespace

DelayLines::DelayLines(const CollapsedDimensions &dimensions, unsigned beatLength,
                       unsigned beatWidth)
    : collapsed(dimensions), beat(beatLength), width(beatWidth) {
  values[Distance(collapsed.sizes.size())] = nullptr;
}

void DelayLines::addTap(const Distance &distance) {
  Distance corner(distance.size());
  for (size_t dimension = 0; dimension < distance.size(); ++dimension) {
    corner[dimension] = distance[dimension];
    values[corner] = nullptr;
  }
}

void DelayLines::connect() {
  for (auto tap = std::next(values.begin()); tap != values.end(); ++tap) {
    const Distance &to = tap->first;
    size_t dimension = to.size() - 1;
    while (to[dimension] == 0)
      --dimension;
    // It is fed by the nearest earlier tap along this dimension.
    Distance from = to;
    from[dimension] = std::prev(tap)->first[dimension];
    Distance length(to.size());
    length[dimension] = to[dimension] - from[dimension];
    auto line = llvm::find_if(lines, [&](const Line &each) {
      return each.length == length && (each.segments.size() + 1) * width <= widestRamWord;
    });
    (line == lines.end() ? lines.emplace_back(Line{length}) : *line).segments.push_back({from, to});
  }
}

uint64_t DelayLines::largestBeats(const Distance &distance) const {
  auto beats = static_cast<uint64_t>(distance.back());
  for (size_t dimension = 0; dimension + 1 < distance.size(); ++dimension)
    beats = llvm::SaturatingMultiplyAdd<uint64_t>(distance[dimension],
                                                  collapsed.largestPitch(dimension) / beat, beats);
  return beats;
}

uint64_t DelayLines::storedBeats() const {
  uint64_t beats = 0;
  for (const Line &line : lines)
    beats = llvm::SaturatingMultiplyAdd<uint64_t>(largestBeats(line.length), line.segments.size(),
                                                  beats);
  return beats;
}

Distance DelayLines::farthestWithin(uint64_t beats) const {
  // With sizes set at run time, a tap must be no farther whatever they are.
  const auto isWithin = [&](const Distance &distance) {
    if (llvm::all_of(collapsed.sizes, std::mem_fn(&Size::isConstant)))
      return largestBeats(distance) <= beats;
    uint64_t rest = beats;
    for (const auto [dimension, amount] : llvm::enumerate(distance)) {
      const uint64_t pitch = std::max<uint64_t>(collapsed.largestPitch(dimension) / beat, 1);
      if (std::cmp_greater(amount, rest / pitch))
        return false;
      rest %= pitch;
    }
    return true;
  };
  Distance farthest = values.begin()->first;
  for (const Distance &distance : llvm::make_first_range(values))
    if (isWithin(distance) && largestBeats(distance) > largestBeats(farthest))
      farthest = distance;
  return farthest;
}

Op *DelayLines::beatsOf(Editor &editor, const Distance &distance) const {
  Builder &build = editor.build;
  Op *beats = build.constant(64, 0);
  for (size_t dimension = 0; dimension < distance.size(); ++dimension) {
    Size size = collapsed.sizes[dimension];
    size.factor /= dimension + 1 == distance.size() ? beat : 1;
    beats = build.withConstant(Opcode::Add, build.mul(beats, editor.valueOf(size)),
                               distance[dimension]);
  }
  return beats;
}

bool DelayLines::isConstant(const Distance &distance) const {
  const auto first = llvm::find_if(distance, [](int64_t amount) { return amount != 0; });
  return llvm::all_of(llvm::drop_begin(collapsed.sizes, first - distance.begin() + 1),
                      std::mem_fn(&Size::isConstant));
}

/// Whether the delay is exactly one row, so that the column counter can address its RAM.
bool DelayLines::isRow(const Distance &distance, const Stream &stream) const {
  Distance row(distance.size());
  if (row.size() < 2)
    return false;
  row[row.size() - 2] = 1;
  const bool countsDimension =
      beat == 1 ? collapsed.sizes.back().factor == stream.frame.sizes.back().factor &&
                      collapsed.sizes.back().isConstant() == stream.frame.sizes.back().isConstant()
                : CollapsedDimensions(stream.frame).sizes.size() == collapsed.sizes.size();
  return distance == row && countsDimension;
}

void DelayLines::prepare(Editor &editor, const Stream &stream, IndexSets &sets) {
  name = stream.name;
  uint64_t registers = 0;
  for (Line &line : lines) {
    const uint64_t length = largestBeats(line.length);
    if (isConstant(line.length) && (length < shortestRam || length * width <= smallestRamBits))
      registers += length * line.segments.size();
    else
      prepareMemory(editor, stream, sets, line);
  }
  if (registers == 0)
    return;
  Memory &record =
      editor.addBuffer(name + "_window", stream.wordType(), registers, stream.location);
  record.dimensions.front().isBanked = true;
  record.isPromoted = true;
}

void DelayLines::prepareMemory(Editor &editor, const Stream &stream, IndexSets &sets, Line &line) {
  const uint64_t length = largestBeats(line.length);
  const auto earlier = llvm::count_if(lines, [](const Line &each) { return each.memory; });
  const std::string memoryName =
      name + "_lines" + (earlier == 0 ? "" : std::to_string(earlier + 1));
  const Type word = line.segments.size() == 1
                        ? stream.wordType()
                        : Type{static_cast<unsigned>(line.segments.size()) * width};
  line.memory = &editor.addBuffer(memoryName, word, length, stream.location);
  Op *beats = beatsOf(editor, line.length);
  if (!isRow(line.length, stream))
    line.address.emplace(editor.build, Odometer::Digit{beats, length, memoryName + "_at"});
  if (isConstant(line.length))
    return;
  const Range shortest = sets.bounds({}, {}, collapsed.sizes.back(), 1);
  if (!shortest || shortest->low <= beat)
    line.isSingle = editor.build.equals(beats, 1);
}

std::function<void()> DelayLines::openRegisters(Builder &build, Loop &loop, const Line &line,
                                                Type type) {
  std::vector<Op *> firsts;
  for (const Segment &segment : line.segments) {
    Op *last = nullptr;
    for (uint64_t age = largestBeats(segment.from) + 1; age <= largestBeats(segment.to); ++age) {
      Op *held = build.addVariable(loop, build.zero(type));
      Builder::named(held, fmt::format("{}_back{}", name, age));
      if (last)
        Builder::setNext(held, last);
      else
        firsts.push_back(held);
      last = held;
    }
    values[segment.to] = last;
  }
  return [this, &line, firsts] {
    for (const auto [first, segment] : llvm::zip(firsts, line.segments))
      Builder::setNext(first, at(segment.from));
  };
}

std::function<void()> DelayLines::openMemory(Builder &build, Loop &loop, Line &line,
                                             const Cursor &cursor, Type type) {
  Memory &memory = *line.memory;
  if (line.address) {
    line.address->open(loop);
    line.address->advance(build.boolean(true));
  }
  const Odometer &counter = line.address ? *line.address : cursor.position;
  Op *address = counter.values.back();
  // Nothing is read until the first pass has written every word.
  Op *isFilled =
      Builder::named(build.addVariable(loop, build.boolean(false)), memory.name + "_filled");
  Builder::setNext(isFilled, build.bitOr(isFilled, counter.isLast.back()));
  Op *usesRam = line.isSingle ? build.bitNot(line.isSingle) : build.boolean(true);
  Op *word = build.load(memory, address, build.bitAnd(isFilled, usesRam));
  Op *previous = nullptr;
  if (line.isSingle) {
    // A RAM cannot return a word one cycle after it was read.
    previous =
        Builder::named(build.addVariable(loop, build.zero(word->type)), memory.name + "_last");
    word = build.select(line.isSingle, previous, word);
  }
  for (const auto [index, segment] : llvm::enumerate(line.segments))
    values[segment.to] =
        word->type == type ? word
                           : build.bitcast(build.extract(word, index * width, width), type.isFloat);
  using Kind = DependenceFact::Kind;
  const uint64_t lap = isConstant(line.length) ? largestBeats(line.length) : 2;
  for (const Kind kind : {Kind::ReadAfterWrite, Kind::WriteAfterRead, Kind::WriteAfterWrite})
    loop.info->dependences.push_back({&memory, kind, lap});

  return [=, this, &build, &line] {
    std::vector<Op *> parts;
    for (const Segment &segment : line.segments)
      parts.push_back(at(segment.from));
    Op *stored = parts.size() == 1 ? parts.front() : build.concat(parts);
    build.store(*line.memory, stored, address, usesRam);
    if (previous)
      Builder::setNext(previous, stored);
  };
}

void DelayLines::shift(Editor &editor, Loop &loop, const Cursor &cursor, Op *newest) {
  values.begin()->second = newest;
  std::vector<std::function<void()>> feeds;
  for (Line &line : lines)
    feeds.push_back(line.memory ? openMemory(editor.build, loop, line, cursor, newest->type)
                                : openRegisters(editor.build, loop, line, newest->type));
  for (const auto &feed : feeds)
    feed();
}

} // namespace weir::reuse
