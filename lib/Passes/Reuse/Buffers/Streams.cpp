#include "Streams.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include <numeric>

namespace weir::reuse {
namespace {

std::string_view axisName(size_t fromInnermost) {
  constexpr std::array names{"column", "row", "plane"};
  return fromInnermost < names.size() ? names[fromInnermost] : "block";
}

std::vector<Odometer::Digit> digitsOf(Editor &editor, const Stream &stream) {
  std::vector<Size> sizes =
      stream.beat == 1 ? stream.frame.sizes : CollapsedDimensions(stream.frame).sizes;
  sizes.back().factor /= stream.beat;
  std::vector<Odometer::Digit> digits;
  for (const auto [position, size] : llvm::enumerate(sizes))
    digits.push_back(
        {editor.valueOf(size), size.largest(),
         fmt::format("{}_{}", stream.name,
                     sizes.size() == 1 ? "at" : axisName(sizes.size() - 1 - position))});
  return digits;
}

/// Only an array port has subscripts.
llvm::ArrayRef<Op *> printedOf(const Channel &channel, llvm::ArrayRef<Op *> subscripts) {
  return subscripts.take_front(channel.port ? channel.port->shape.size() : 0);
}

Op *isUsed(Editor &editor, const FetchLimit &limit) {
  return limit.isUsed ? editor.build.resize(editor.valueOf(*limit.isUsed, 1), 1)
                      : editor.build.boolean(true);
}

std::vector<Op *> endsOf(Editor &editor, const Stream &stream) {
  std::vector<Op *> ends;
  for (const auto [end, size] : llvm::zip(stream.limit.end, stream.frame.sizes))
    ends.push_back(editor.valueOf(end, size.largest()));
  return ends;
}

/// The elements of a folded frame, with no pitch, that lie within the limit.
Op *countWithinLimit(Editor &editor, const Stream &stream) {
  Builder &build = editor.build;
  const std::vector<Op *> ends = endsOf(editor, stream);
  std::vector<Op *> last;
  for (Op *end : ends)
    last.push_back(build.withConstant(Opcode::Sub, end, 1));
  Op *count = build.withConstant(Opcode::Add, unfold(editor, stream.frame, last).front(), 1);
  count = build.select(build.equals(ends.front(), 0), build.constant(64, 0), count);
  const uint64_t most = std::min(stream.frame.largest(), usableSize(*stream.memory, 0));
  return build.withConstant(Opcode::UMin, count, static_cast<int64_t>(most));
}

Op *isWithinLimit(Editor &editor, const Stream &stream, llvm::ArrayRef<Op *> subscripts) {
  Builder &build = editor.build;
  if (stream.limit.end.empty())
    return isUsed(editor, stream.limit);
  if (stream.memory && stream.frame.isFolded)
    return build.compare(Opcode::ULt, build.resize(subscripts.front(), 64),
                         countWithinLimit(editor, stream));
  const std::vector<Op *> ends = endsOf(editor, stream);
  Op *isWithin = build.boolean(true);
  for (size_t dimension = ends.size(); dimension-- > 0;) {
    Op *subscript = build.resize(subscripts[dimension], 64);
    Op *isLast =
        build.compare(Opcode::Eq, subscript, build.withConstant(Opcode::Sub, ends[dimension], 1));
    isWithin = build.bitAnd(build.compare(Opcode::ULt, subscript, ends[dimension]),
                            build.bitOr(build.bitNot(isLast), isWithin));
  }
  return isWithin;
}

void countTrips(LoopInfo &info, const Stream &stream) {
  if (stream.frame.isConstant())
    info.knownTrips = stream.frame.largest() / stream.beat;
}

} // namespace

Odometer::Odometer(Builder &builder, llvm::ArrayRef<Digit> all)
    : hasSteps(builder.boolean(true)), build(builder), digits(all) {
  for (const Digit &digit : digits) {
    hasSteps = build.bitAnd(hasSteps, build.bitNot(build.equals(digit.count, 0)));
    Op *count = build.resize(digit.count, bitsFor(digit.largestCount - 1));
    lasts.push_back(build.withConstant(Opcode::Sub, count, 1));
  }
}

void Odometer::open(Loop &loop) {
  for (const auto [digit, last] : llvm::zip(digits, lasts)) {
    Op *value = build.zero(last->type);
    // An empty nest is never stepped through, but a loop that serves others too may count on.
    const uint64_t highest =
        last->is(Opcode::Constant) ? digit.largestCount - 1 : llvm::maxUIntN(last->width());
    if (digit.largestCount > 1)
      value = Builder::named(build.addVariable(loop, value, {}, Interval{0, highest}), digit.name);
    values.push_back(value);
    isLast.push_back(digit.largestCount > 1 ? build.compare(Opcode::Eq, value, last)
                                            : build.boolean(true));
  }
}

Op *Odometer::advance(Op *step) {
  for (const auto [value, wraps] : llvm::reverse(llvm::zip(values, isLast))) {
    if (value->is(Opcode::Variable)) {
      Op *next =
          build.select(wraps, build.zero(value->type), build.withConstant(Opcode::Add, value, 1));
      Builder::setNext(value, build.select(step, next, value));
    }
    step = build.bitAnd(step, wraps);
  }
  return step;
}

Op *Odometer::chooseByDigit(llvm::ArrayRef<Op *> choices) {
  Op *chosen = choices.front();
  for (size_t digit = 1; digit < choices.size(); ++digit)
    chosen = build.select(isLast[digit], chosen, choices[digit]);
  return chosen;
}

Progress::Progress(Builder &builder, Loop &loop, Op *initial, bool spansLoop, std::string_view name)
    : isActive(spansLoop ? builder.boolean(true)
                         : Builder::named(builder.addVariable(loop, initial), name)),
      build(builder) {}

Op *Progress::endIf(Op *ends) {
  Op *remains = build.bitAnd(isActive, build.bitNot(ends));
  if (isActive->is(Opcode::Variable))
    Builder::setNext(isActive, remains);
  return remains;
}

Op *Stream::read(Editor &editor, Op *predicate, llvm::ArrayRef<Op *> subscripts) const {
  Builder &build = editor.build;
  Op *moves = build.bitAnd(predicate, isWithinLimit(editor, *this, subscripts));
  Op *word = nullptr;
  if (memory) {
    std::vector<Op *> shifted = subscripts;
    for (auto [dimension, subscript, start] : llvm::enumerate(shifted, origin))
      subscript = build.withConstant(
          Opcode::Add, build.resize(subscript, bitsFor(usableSize(*memory, dimension))), start);
    word = build.load(*memory, shifted, moves);
  } else {
    word = build.read(*channel, moves, printedOf(*channel, subscripts));
  }
  if (pass.channel)
    build.write(*pass.channel, word, predicate);
  return word;
}

void Stream::write(Builder &build, Op *word, Op *predicate, llvm::ArrayRef<Op *> subscripts) const {
  build.write(*channel, build.bitcast(word, channel->element.isFloat), predicate,
              printedOf(*channel, subscripts));
}

Op *Stream::part(Builder &build, Op *word, unsigned index) const {
  if (word->type == element)
    return word;
  return build.bitcast(build.extract(word, index * element.width, element.width), element.isFloat);
}

Stream Stream::continued(Editor &editor, std::string_view suffix, unsigned newBeat) const {
  Stream next{name, location, element, frame, nullptr, newBeat};
  next.channel = &editor.addChannel(name + std::string(suffix), next.wordType(), location);
  next.mostInFlight = mostInFlight;
  next.channel->safeDepth = llvm::divideCeil(std::min(frame.largest(), mostInFlight), newBeat);
  return next;
}

Cursor::Cursor(Editor &editor, const Stream &source)
    : position(editor.build, digitsOf(editor, source)), build(editor.build), stream(source) {}

void Cursor::open(Loop &loop) {
  position.open(loop);
  if (stream.frame.isFolded && stream.isAddressed())
    flatPosition =
        Builder::named(build.addVariable(loop, build.constant(bitsFor(stream.frame.largest()), 0)),
                       stream.name + "_at");
}

std::vector<Op *> Cursor::subscripts() const {
  return flatPosition ? std::vector{flatPosition} : position.values;
}

Op *Cursor::advance(Op *step) {
  if (flatPosition)
    Builder::setNext(
        flatPosition,
        build.select(step, build.withConstant(Opcode::Add, flatPosition, 1), flatPosition));
  return position.advance(step);
}

Op *isBetween(Builder &build, Op *value, uint64_t low, uint64_t high) {
  if (low == high)
    return build.equals(value, low);
  const auto isBelow = [&](uint64_t bound) {
    return bound > llvm::maxUIntN(value->width())
               ? build.boolean(true)
               : build.withConstant(Opcode::ULt, value, static_cast<int64_t>(bound));
  };
  return build.bitAnd(build.bitNot(isBelow(low)), isBelow(high + 1));
}

std::vector<Op *> countsOf(Editor &editor, llvm::ArrayRef<Size> sizes) {
  std::vector<Op *> counts;
  for (const Size &size : sizes)
    counts.push_back(
        editor.build.resize(editor.valueOf(size), std::max(32U, bitsFor(size.largest()))));
  return counts;
}

void buildNest(Editor &editor, llvm::ArrayRef<Op *> counts, const LoopInfo &model,
               llvm::function_ref<void(llvm::ArrayRef<Op *>)> body, llvm::ArrayRef<Op *> ends) {
  Builder &build = editor.build;
  std::vector<Op *> indices;
  Op *isLast = build.boolean(true);
  for (const auto [position, count] : llvm::enumerate(counts)) {
    const size_t fromInnermost = counts.size() - 1 - position;
    LoopInfo &info = editor.addLoop(model.name, model.location, model.isHelper);
    info.indexName = axisName(fromInnermost);
    if (fromInnermost > 0)
      info.name += "_" + info.indexName + "s";
    Op *trips = position < ends.size()
                    ? build.select(isLast, build.resize(ends[position], count->width()), count)
                    : count;
    indices.push_back(build.beginLoop(info, build.boolean(true), trips).index);
    if (position + 1 < ends.size())
      isLast = build.bitAnd(isLast, build.compare(Opcode::Eq, indices.back(),
                                                  build.withConstant(Opcode::Sub, trips, 1)));
  }
  body(indices);
  for (size_t open = indices.size(); open > 0; --open)
    build.endLoop();
}

std::vector<Op *> unfold(Editor &editor, const Frame &frame, llvm::ArrayRef<Op *> position) {
  if (!frame.isFolded)
    return position;
  Builder &build = editor.build;
  Op *address = build.constant(64, 0);
  for (const auto [dimension, index, size] : llvm::enumerate(position, frame.sizes)) {
    const bool hasPitch = frame.pitch && dimension + 1 == position.size();
    // Rows may also run backwards.
    Op *length = hasPitch && frame.pitch->extent ? editor.signedValueOf(*frame.pitch->extent, 64)
                                                 : editor.valueOf(hasPitch ? *frame.pitch : size);
    address = build.add(build.mul(address, length), build.resize(index, 64));
  }
  return {address};
}

void buildNarrowing(Editor &editor, const Stream &from, const Stream &to) {
  Builder &build = editor.build;
  const unsigned pieces = from.beat / to.beat;
  const unsigned width = to.wordType().width;
  Cursor cursor(editor, to);
  Odometer piece(build, {{build.constant(64, pieces), pieces, from.name + "_piece"}});
  LoopInfo &info = editor.addLoop(from.name + "_split", from.location, true);
  countTrips(info, to);
  Loop &loop = build.beginLoop(info, cursor.position.hasSteps, nullptr);
  cursor.open(loop);
  piece.open(loop);
  Op *rest = Builder::named(build.addVariable(loop, build.constant(width * (pieces - 1), 0)),
                            from.name + "_rest");
  Op *always = build.boolean(true);
  Op *isFirst = build.equals(piece.values.front(), 0);
  Op *fresh = from.read(editor, isFirst, {});
  Op *word = build.select(isFirst, fresh, build.resize(rest, fresh->width()));
  to.write(build, build.extract(word, 0U, width), always, cursor.subscripts());
  Builder::setNext(rest, build.extract(word, width, rest->width()));
  piece.advance(always);
  build.endLoop(build.bitNot(cursor.advance(always)));
}

void buildReframing(Editor &editor, const Stream &from, const Stream &to,
                    llvm::ArrayRef<int64_t> origin) {
  Builder &build = editor.build;
  // The loop goes over the least frame that holds both.
  Stream both = from;
  for (auto [size, other, start] : llvm::zip(both.frame.sizes, to.frame.sizes, origin))
    if (size.isConstant())
      size.factor =
          std::max<int64_t>(size.factor, start + other.factor) - std::min<int64_t>(start, 0);
  Cursor cursor(editor, both);
  LoopInfo &info = editor.addLoop(from.name + "_reframe", from.location, true);
  countTrips(info, both);
  Loop &loop = build.beginLoop(info, cursor.position.hasSteps, nullptr);
  cursor.open(loop);

  const auto locate = [&](const Stream &stream, int64_t sign) {
    Op *isInside = build.boolean(true);
    std::vector<Op *> subscripts;
    for (auto [value, size, start] :
         llvm::zip(cursor.position.values, stream.frame.sizes, origin)) {
      const int64_t low = std::max<int64_t>(sign * start, 0);
      if (size.isConstant())
        isInside = build.bitAnd(isInside, isBetween(build, value, low, low + size.factor - 1));
      subscripts.push_back(build.withConstant(Opcode::Sub, value, low));
    }
    return std::pair(isInside, subscripts);
  };
  const auto [reads, source] = locate(from, -1);
  const auto [writes, target] = locate(to, 1);
  Op *word = from.read(editor, reads, source);
  // Padding for a reader is never used.
  if (to.channel->port)
    word = build.select(reads, word, build.zero(word->type));
  to.write(build, word, writes, target);
  build.endLoop(build.bitNot(cursor.advance(build.boolean(true))));
}

void buildFetch(Editor &editor, const Stream &from, const Stream &to) {
  Builder &build = editor.build;
  const LoopInfo model{.name = from.name + "_fetch", .location = from.location, .isHelper = true};
  std::vector<Op *> counts = countsOf(editor, from.frame.sizes);
  std::vector<Op *> ends = endsOf(editor, from);
  // One loop, which is what Vitis can burst.
  const bool isOneRun = from.frame.isFolded && !from.frame.pitch;
  if (isOneRun) {
    counts = {std::accumulate(counts.begin() + 1, counts.end(), counts.front(),
                              [&](Op *a, Op *b) { return build.mul(a, b); })};
    if (!ends.empty())
      ends = {countWithinLimit(editor, from)};
  }
  // The trip counts keep to the limit, since a read under a condition would not burst either.
  counts.front() =
      build.select(isUsed(editor, from.limit), counts.front(), build.zero(counts.front()->type));
  Stream source = from;
  source.limit = {};
  const auto fetch = [&](llvm::ArrayRef<Op *> position) {
    Op *always = build.boolean(true);
    const auto subscripts = isOneRun ? position.vec() : unfold(editor, from.frame, position);
    to.write(build, source.read(editor, always, subscripts), always, {});
  };
  buildNest(editor, counts, model, fetch, ends);
}

} // namespace weir::reuse
