#include "Plans.h"

#include "weir/Analysis/Polynomial.h"

#include <llvm/ADT/STLExtras.h>

#include <cmath>
#include <numeric>

namespace weir::reuse {
namespace {

/// Well below the widest word that Vitis accepts.
constexpr uint64_t widestWord = 1024;
/// Waits for input that add up to less than this share of all cycles are not worth any storage.
constexpr double toleratedStalls = 0.005;

/// Beyond this, a size that is set at run time has no useful bound.
constexpr uint64_t largestFrame = uint64_t{1} << 48;

/// One RAM word that each iteration reads.
struct WordRead {
  Linear address;
  std::vector<Site> sites;
};

Frame atLargest(Frame frame) {
  for (Size &size : frame.sizes)
    size = {size.largest()};
  return frame;
}

/// The helper mirrors the user's nest and reads the RAM for one of its iterations each cycle. It
/// also stores a beat whenever there is room, and so prefetches across rows and frames.
class Circular : public CircularBufferPlan {
public:
  explicit Circular(const Demand &wanted)
      : demand(wanted), sets(*wanted.sets), loops(wanted.accesses.front().site.loops),
        nest{wanted.accesses.front().site.loops}, collapsed(atLargest(wanted.frame)) {}

  bool analyse(Obstacle &obstacle) {
    if (!chooseWords(obstacle))
      return false;
    trips = largestTrips(sets, loops);
    findSlopes();
    levels = loops.size();
    while (levels > 0 && !releasesInOrder())
      --levels;
    const Range offsets = offsetsFrom(levels);
    if (!offsets)
      return false;
    oldest = levels == 0 ? 0 : static_cast<int64_t>(offsets->low);
    newest = static_cast<int64_t>(offsets->high);
    findNeed();
    chooseCapacity();
    copies = reads.size();
    span = static_cast<uint64_t>(newest - oldest + 1) * wordLength;
    storedBits = llvm::SaturatingMultiply<uint64_t>(capacity * copies, wordWidth());
    lead = static_cast<uint64_t>(std::max<int64_t>(firstNeed + 1, 1)) * beatsPerWord() - 1;
    return true;
  }

  void apply(Editor &editor, const Stream &stream) override {
    Channel &words =
        editor.addChannel(stream.name + "_taps",
                          {static_cast<unsigned>(reads.size()) * wordWidth()}, stream.location);
    editor.atStart(*demand.region,
                   [=, this, &editor, &words] { buildHelper(editor, stream, words); });
    editor.atStart(loops.back()->body, [this, &editor, &words] {
      editor.build.location = demand.accesses.front().op->location;
      received = editor.build.read(words, editor.build.boolean(true));
    });
    for (const auto [access, place] : llvm::zip(demand.accesses, places))
      editor.replace(access.op, [this, stream, place, &editor] {
        return stream.part(editor.build, received, place);
      });
  }

private:
  unsigned wordWidth() const { return wordLength * demand.memory->element.width; }
  unsigned beatsPerWord() const { return wordLength / demand.beat; }

  /// Packs neighbouring elements into one word, as far as that saves copies of the RAM.
  bool chooseWords(Obstacle &obstacle) {

    std::vector<Linear> addresses;
    auto alignment = static_cast<int64_t>(CollapsedDimensions(demand.frame).sizes.back().factor);
    for (const Access &access : demand.accesses) {
      addresses.push_back(collapsed.addressOf(access.subscripts).front());
      for (const Linear::Term &term : addresses.back().terms)
        alignment = std::gcd(alignment, term.coefficient);
      if (!staysInside(access)) {
        obstacle = {access.op->location, "only data keeps this read inside the array"};
        return false;
      }
    }
    const int64_t longest =
        std::max<int64_t>(widestWord / demand.memory->element.width, demand.beat);
    for (int64_t length = demand.beat; length <= std::min(alignment, longest);
         length += demand.beat)
      if (alignment % length == 0)
        tryWords(addresses, length);
    return !reads.empty();
  }

  bool staysInside(const Access &access) const {
    const Site site = withoutDataConditions(access.site);
    const CollapsedDimensions real(demand.frame);
    return llvm::all_of(llvm::zip(real.addressOf(access.subscripts), real.sizes), [&](auto pair) {
      const auto &[address, size] = pair;
      const Range low = sets.bounds(site, address);
      const Range high = sets.bounds(site, address, size, -1);
      return low && high && low->low >= 0 && high->high < 0;
    });
  }

  void tryWords(llvm::ArrayRef<Linear> addresses, int64_t length) {
    std::vector<WordRead> found;
    std::vector<unsigned> positions;
    for (const auto [access, address] : llvm::zip(demand.accesses, addresses)) {
      Linear word = address;
      word.constant = llvm::divideFloorSigned(word.constant, length);
      for (Linear::Term &term : word.terms)
        term.coefficient /= length;
      auto read = llvm::find_if(found, [&](const WordRead &each) { return each.address == word; });
      if (read == found.end())
        read = found.insert(read, {word});
      const Site site = withoutDataConditions(access.site);
      if (read->sites.empty() || read->sites.back().conditions != site.conditions)
        read->sites.push_back(site);
      positions.push_back((read - found.begin() - word.constant) * length + address.constant);
    }
    if (!reads.empty() && found.size() >= reads.size())
      return;
    reads = std::move(found);
    places = std::move(positions);
    wordLength = length;
  }

  /// The words by which each loop advances the read address. Slopes are rounded down in each
  /// dimension, so a loop that repeats a row, as in `in[y / 2]`, frees nothing.
  void findSlopes() {
    slopes.resize(loops.size());

    for (const auto [dimension, place] : llvm::enumerate(collapsed.places)) {
      std::vector<Linear> subscripts;
      for (const Access &access : demand.accesses)
        subscripts.push_back(access.subscripts[dimension]);
      for (auto [sum, slope] : llvm::zip(slopes, slopesOf(subscripts, loops)))
        sum += static_cast<int64_t>(slope * (1 + 1e-9)) * place.second;
    }
    for (int64_t &slope : slopes)
      slope /= wordLength;
  }

  Linear headOver(size_t count) const {
    Linear head;
    for (size_t level = 0; level < count; ++level)
      head = plus(head, formOf(loops[level]->index), slopes[level]);
    return head;
  }

  Range offsetsFrom(size_t count) const {
    Range all;
    for (const WordRead &read : reads)
      for (const Site &site : read.sites) {
        const Range own = sets.bounds(site, plus(read.address, headOver(count), -1));
        if (!own)
          return std::nullopt;
        all = all ? uniteRanges(all, own) : own;
      }
    return all;
  }

  Linear releaseAt(size_t level) const {
    return stepOf(llvm::ArrayRef(slopes).take_front(levels), loops, level);
  }

  /// Whether the first `levels` loops only advance the read address, so old words can be freed.
  bool releasesInOrder() {
    releases.clear();
    for (size_t level = 0; level < levels; ++level) {
      const Range release = sets.bounds(nest, releaseAt(level));
      if (!release || release->low < 0)
        return false;
      releases.push_back(*release);
    }
    return slopes[levels - 1] > 0;
  }

  /// Finds the newest word that an iteration must wait for: `firstNeed` past its read address, or
  /// the end of the span where that estimate would lie beyond it.
  void findNeed() {
    const Range offsets = offsetsFrom(loops.size());
    const Range inner = sets.bounds(nest, plus(headOver(loops.size()), headOver(levels), -1));
    if (offsets && inner && offsets->high + inner->high <= newest) {
      firstNeed = static_cast<int64_t>(offsets->high);
      return;
    }
    std::fill(slopes.begin() + static_cast<ptrdiff_t>(levels), slopes.end(), 0);
    firstNeed = newest;
  }

  /// Rows are stored at their largest pitch. This bounds the unused words after a shorter one.
  uint64_t longestSkip() const {
    const CollapsedDimensions real(demand.frame);
    for (size_t dimension = 1; dimension < real.sizes.size(); ++dimension)
      if (!real.sizes[dimension].isConstant())
        return real.largestPitch(dimension - 1) / wordLength;
    return 0;
  }

  /// For each of the cursor's counters, how far the next word is when that counter moves on.
  std::vector<Op *> buildSkips(Editor &editor, const Stream &stream, unsigned width) const {
    Builder &build = editor.build;
    const std::vector<Size> sizes =
        stream.beat == 1 ? stream.frame.sizes : CollapsedDimensions(stream.frame).sizes;
    std::vector<Op *> skips(sizes.size());
    Op *skip = build.constant(64, 1);
    uint64_t pitch = 1;
    for (auto [own, size] : llvm::reverse(llvm::zip(skips, sizes))) {
      own = build.resize(skip, width);
      if (!size.isConstant()) {
        Size words = size;
        words.factor = words.factor * pitch / wordLength;
        skip = build.add(skip, build.sub(build.constant(64, static_cast<int64_t>(words.largest())),
                                         editor.valueOf(words)));
      }
      pitch *= size.largest();
    }
    return skips;
  }

  /// The reuse distance, plus the prefetch that lets the next outer iteration start without a
  /// stall.
  void chooseCapacity() {
    double early = static_cast<double>(firstNeed - oldest) + 2;
    double cycles = 1;
    for (size_t level = loops.size(); level-- > levels;) {
      const double gain = static_cast<double>(slopes[level]) - cycles / beatsPerWord();
      early += std::max(gain, 0.0) * static_cast<double>(trips[level] - 1);
      cycles *= static_cast<double>(trips[level]);
    }
    auto words = static_cast<double>(newest - oldest + (levels == 0 ? 1 : 2));
    for (size_t level = levels; level-- > 0;) {
      const auto release = static_cast<double>(releases[level].high);
      const double wanted = std::ceil(early + release);
      if (trips[level] > 1 && (wanted - words) * beatsPerWord() > toleratedStalls * cycles)
        words = wanted;
      // One subtraction wraps the base, unless the step is a constant.
      if (!releaseAt(level).isConstant())
        words = std::max(words, release);
      cycles *= static_cast<double>(trips[level]);
    }
    capacity = std::max(static_cast<uint64_t>(words), longestSkip());
    // A power of two wraps for nothing.
    if (const uint64_t round = llvm::PowerOf2Ceil(capacity);
        levels > 0 && (round - capacity) * wordWidth() <= capacity * wordWidth() / 64 + 128)
      capacity = round;
  }

  /// `a + b` in the ring, where neither exceeds the capacity.
  Op *addInRing(Builder &build, Op *a, Op *b) const {
    const unsigned width = bitsFor(capacity - 1);
    Op *sum = build.add(build.resize(a, width + 1), build.resize(b, width + 1));
    if (!a->isZero() && !llvm::isPowerOf2_64(capacity)) {
      Op *wrapped = build.withConstant(Opcode::Sub, sum, static_cast<int64_t>(capacity));
      sum = build.select(build.extract(wrapped, width, 1), sum, wrapped);
    }
    return build.resize(sum, width);
  }

  Op *advanceInRing(Builder &build, Op *position, Op *step) const {
    if (step->isZero())
      return position;
    if (step->asConstant() != 1 && capacity > 1)
      return addInRing(build, position, step);
    return build.select(build.equals(position, capacity - 1), build.zero(position->type),
                        build.withConstant(Opcode::Add, position, 1));
  }

  /// For each loop, what one of its iterations adds to the buffer's counters.
  struct Steps {
    std::vector<Op *> base, room, missing;
  };

  Steps buildSteps(Editor &editor, unsigned width) const {
    Steps steps;
    for (size_t level = 0; level < loops.size(); ++level) {
      Linear release = level < levels ? releaseAt(level) : Linear{};
      steps.room.push_back(editor.recompute(release, width));
      if (release.isConstant())
        release.constant %= static_cast<int64_t>(capacity);
      steps.base.push_back(editor.recompute(release, bitsFor(capacity)));
      steps.missing.push_back(editor.recompute(stepOf(slopes, loops, level), width));
    }
    return steps;
  }

  unsigned counterWidth() const {
    uint64_t largest = capacity + longestSkip() + std::abs(oldest) + std::abs(firstNeed);
    for (const Interval &release : releases)
      largest += static_cast<uint64_t>(release.high);
    return bitsFor(largest + (newest - std::min(firstNeed, oldest))) + 2;
  }

  /// Collects beats into words. Returns the word, and whether this beat completes it.
  std::pair<Op *, Op *> gather(Builder &build, Loop &loop, Odometer &piece, Op *beat,
                               Op *takes) const {
    piece.open(loop);
    if (beatsPerWord() == 1)
      return {build.bitcast(beat, false), takes};
    Op *earlier =
        Builder::named(build.addVariable(loop, build.constant(wordWidth() - beat->width(), 0)),
                       demand.memory->name + "_gathered");
    Op *word = build.concat({earlier, beat});
    Builder::setNext(
        earlier,
        build.select(takes, build.extract(word, beat->width(), earlier->width()), earlier));
    return {word, piece.advance(takes)};
  }

  Op *loadWords(Editor &editor, llvm::ArrayRef<Memory *> rings, const Odometer &shadow, Op *base,
                Op *fires) const {
    Builder &build = editor.build;
    Editor::Bindings indices;
    for (const auto [loop, value] : llvm::zip(loops, shadow.values))
      indices[loop->index] = build.resize(value, loop->index->width());
    std::vector<Op *> words;
    for (const auto [read, ring] : llvm::zip(reads, rings)) {
      Op *isWanted = build.boolean(false);
      for (const Site &site : read.sites)
        isWanted = build.bitOr(isWanted, editor.allOf(site.conditions, indices));
      const Linear offset = plus(read.address, plus(headOver(levels), {oldest}), -1);
      Op *address = addInRing(build, base, editor.recompute(offset, base->width(), indices));
      words.push_back(build.load(*ring, address, build.bitAnd(fires, isWanted)));
    }
    return build.concat(words);
  }

  void buildHelper(Editor &editor, const Stream &stream, Channel &words) const {
    Builder &build = editor.build;
    const std::string &name = stream.name;
    build.location = demand.accesses.front().op->location;
    std::vector<Memory *> rings;
    for (size_t copy = 0; copy < reads.size(); ++copy)
      rings.push_back(
          &editor.addBuffer(name + "_ring" + (copy == 0 ? "" : std::to_string(copy + 1)),
                            {wordWidth()}, capacity, stream.location));
    const auto size = static_cast<int64_t>(capacity);
    const unsigned width = counterWidth();
    const Steps steps = buildSteps(editor, width);
    Cursor cursor(editor, stream);
    Odometer shadow = shadowOf(editor, loops, trips, name + "_ring");
    Odometer piece(build, {{build.constant(64, beatsPerWord()), beatsPerWord(), name + "_piece"}});
    const std::vector<Op *> skips = buildSkips(editor, stream, width);

    Loop &loop = build.beginLoop(editor.addLoop(name + "_fill", stream.location, true),
                                 build.bitOr(cursor.position.hasSteps, shadow.hasSteps), nullptr);
    cursor.open(loop);
    shadow.open(loop);

    Progress input(build, loop, cursor.position.hasSteps, false, name + "_more");
    Progress output(build, loop, shadow.hasSteps, false, name + "_more_reads");
    const auto addCounter = [&](unsigned bits, int64_t initial, const char *suffix) {
      return Builder::named(build.addVariable(loop, build.constant(bits, initial)), name + suffix);
    };
    // Both counters are biased by -1, so that the sign bit shows when they run out.
    Op *room = addCounter(width, size + oldest - 1, "_room");
    Op *missing = addCounter(width, firstNeed, "_missing");
    Op *base = levels == 0
                   ? build.constant(bitsFor(capacity - 1), 0)
                   : addCounter(bitsFor(capacity - 1), llvm::mod(oldest, size), "_ring_start");
    Op *end = addCounter(base->width(), 0, "_ring_end");
    const auto isNegative = [&](Op *value) { return build.extract(value, width - 1, 1); };
    Op *takes =
        build.bitAnd(input.isActive, build.bitNot(build.bitAnd(isNegative(room), output.isActive)));
    Op *fires = build.bitAnd(output.isActive,
                             build.bitOr(isNegative(missing), build.bitNot(input.isActive)));

    const auto [word, isWhole] =
        gather(build, loop, piece, stream.read(editor, takes, cursor.subscripts()), takes);
    Op *loaded = loadWords(editor, rings, shadow, base, fires);
    for (Memory *ring : rings)
      build.store(*ring, word, end, isWhole);
    Op *skip = cursor.position.chooseByDigit(skips);
    Builder::setNext(end, build.select(isWhole, advanceInRing(build, end, skip), end));
    Op *arrived = build.select(isWhole, skip, build.zero(skip->type));
    build.write(words, loaded, fires);

    for (const auto &[counter, step] : {std::pair(room, &steps.room), {missing, &steps.missing}}) {
      Op *gain = build.select(fires, shadow.chooseByDigit(*step), build.zero(counter->type));
      Builder::setNext(counter, build.sub(build.add(counter, gain), arrived));
    }
    if (levels > 0)
      Builder::setNext(
          base,
          build.select(fires, advanceInRing(build, base, shadow.chooseByDigit(steps.base)), base));
    Op *inputRemains = input.endIf(cursor.advance(takes));
    build.endLoop(build.bitOr(inputRemains, output.endIf(shadow.advance(fires))));
  }

  const Demand &demand;
  IndexSets &sets;
  llvm::ArrayRef<Loop *> loops;
  const Site nest;
  /// Words are numbered as if each row were as long as it can be.
  const CollapsedDimensions collapsed;
  std::vector<uint64_t> trips;

  /// Elements in a word. Everything below counts words.
  unsigned wordLength = 1;
  std::vector<WordRead> reads;
  /// For each access, its element among the words of an iteration.
  std::vector<unsigned> places;
  std::vector<int64_t> slopes;
  /// The head over this many loops decides which words are kept: from `oldest` to `newest` past it.
  size_t levels = 0;
  std::vector<Interval> releases;
  int64_t oldest = 0;
  int64_t newest = 0;
  int64_t firstNeed = 0;
  uint64_t capacity = 1;
  Op *received = nullptr;
};

} // namespace

std::unique_ptr<CircularBufferPlan> planCircularBuffer(const Demand &demand, Obstacle &obstacle) {
  const llvm::ArrayRef<Loop *> loops = sharedLoops(demand.accesses);
  for (const Access &access : demand.accesses) {
    const auto isKnown = [&](const Op *op) { return isIndexFunction(op, access.site.loops); };
    if (!llvm::all_of(access.op->subscripts(), isKnown)) {
      obstacle = {access.op->location, "this subscript depends on data"};
      return nullptr;
    }
    if (access.site.loops.size() != loops.size()) {
      obstacle = {access.op->location, "this read is not in the same loop as the others"};
      return nullptr;
    }
  }
  if (loops.empty() || rectangularLoops(loops, obstacle).size() != loops.size() ||
      demand.frame.largest() > largestFrame)
    return nullptr;
  auto ring = std::make_unique<Circular>(demand);
  return ring->analyse(obstacle) ? std::move(ring) : nullptr;
}

} // namespace weir::reuse
