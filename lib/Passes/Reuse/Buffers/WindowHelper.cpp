#include "Window.h"

#include <llvm/ADT/STLExtras.h>

namespace weir::reuse {
namespace {

/// The positions along one dimension at which a window is complete.
struct Stops {
  uint64_t first = 0;
  uint64_t last = 0;
  uint64_t stride = 1;
};

/// A variable that counts down to zero, where it waits or starts again.
class Countdown {
public:
  Countdown(Builder &builder, Loop &loop, Op *initial, const std::string &name)
      : build(builder), value(Builder::named(builder.addVariable(loop, initial), name)),
        isZero(builder.equals(value, 0)) {}

  void restartAt(Op *next) const {
    Builder::setNext(value, build.select(isZero, next, build.withConstant(Opcode::Sub, value, 1)));
  }

  Builder &build;
  Op *const value;
  Op *const isZero;
};

/// Each iteration shifts one beat into the line buffer. After the last input it shifts on, to
/// flush.
class WindowHelper {
public:
  WindowHelper(Editor &owner, const Stencil &served, WindowLayout &plan, const Stream &source,
               llvm::ArrayRef<const Outlet *> readers)
      : editor(owner), build(owner.build), stencil(served), layout(plan), stream(source),
        outlets(readers), cursor(owner, source),
        shadow(shadowOf(owner, served.loops, served.mostTrips, source.name + "_window")) {}

  void run(IndexSets &sets, const Stream &passedOn, const Distance &passDistance) {
    Channel *passTo = passedOn.channel;
    layout.lines.prepare(editor, stream, sets);
    prepareWaits();
    std::optional<Cursor> passed;
    Op *passDelay = nullptr;
    const uint64_t passBeats = layout.lines.largestBeats(passDistance);
    if (passTo) {
      passed.emplace(editor, passedOn);
      passDelay = build.resize(layout.lines.beatsOf(editor, passDistance), bitsFor(passBeats));
    }

    const auto inputSteps = countBeats(stream);
    const auto windowSteps = countWindowSteps();
    LoopInfo &info = editor.addLoop(stream.name + "_fill", stream.location, true);
    if (inputSteps && windowSteps)
      info.knownTrips =
          std::max({*inputSteps, *windowSteps, passTo ? *countBeats(passedOn) + passBeats : 0});
    const auto spansLoop = [&](std::optional<uint64_t> steps) {
      return info.knownTrips && steps == info.knownTrips;
    };
    Op *hasInput = cursor.position.hasSteps;
    loop = &build.beginLoop(info, build.bitOr(hasInput, shadow.hasSteps), nullptr);
    cursor.open(*loop);
    Progress input(build, *loop, hasInput, spansLoop(inputSteps), stream.name + "_more");
    layout.lines.shift(editor, *loop, cursor,
                       stream.read(editor, input.isActive, cursor.subscripts()));
    Op *inputEnds = cursor.advance(build.boolean(true));
    Op *repeat = input.endIf(inputEnds);

    if (const auto stops = spansLoop(inputSteps) ? findStops() : std::nullopt) {
      writeWindows(isAt(*stops));
    } else {
      Op *windowsRemain = writeCounted(spansLoop(windowSteps));
      if (!spansLoop(inputSteps))
        repeat = spansLoop(windowSteps) ? windowsRemain : build.bitOr(repeat, windowsRemain);
    }
    if (passTo) {
      Op *passRemains = passOn(*passTo, *passed, passDelay, layout.lines.at(passDistance));
      repeat = build.bitOr(repeat, passRemains);
    }
    build.endLoop(repeat);
  }

private:
  static std::optional<uint64_t> countBeats(const Stream &of) {
    if (!of.frame.isConstant())
      return std::nullopt;
    return of.frame.largest() / of.beat;
  }

  std::optional<uint64_t> constantTrips(size_t level) const {
    const Loop &user = *stencil.loops[level];
    return user.op->predicate->isAllOnes() ? user.constantTrips() : std::nullopt;
  }

  /// The iterations up to and including the one that completes the last window, if constant.
  std::optional<uint64_t> countWindowSteps() const {
    auto steps = firstWait->asConstant();
    uint64_t laps = 1;
    for (const auto [level, wait] : llvm::enumerate(waits)) {
      const auto trips = constantTrips(level);
      if (!steps || !trips || !wait->asConstant())
        return std::nullopt;
      *steps += laps * (*trips - 1) * (*wait->asConstant() + 1);
      laps *= *trips;
    }
    return steps ? std::optional(*steps + 1) : std::nullopt;
  }

  void prepareWaits() {
    firstWait = layout.lines.beatsOf(editor, layout.leadDistance());
    uint64_t longest = layout.lines.largestBeats(layout.leadDistance());
    for (const auto &gaps : layout.gaps) {
      Op *elements = build.constant(64, 0);
      for (const auto [gap, size] : llvm::zip(gaps, layout.collapsed.sizes)) {
        Op *length = editor.valueOf(size);
        Op *skipped = editor.recompute(gap.form, 64);
        skipped = gap.addsSize ? build.add(skipped, length) : skipped;
        elements = build.add(build.mul(elements, length), skipped);
      }
      waits.push_back(build.withConstant(Opcode::UDiv, elements, stream.beat));
      longest = std::max(longest, longestGap(gaps));
    }
    firstWait = build.resize(firstWait, bitsFor(longest));
    for (Op *&wait : waits)
      wait = build.resize(wait, bitsFor(longest));
  }

  uint64_t longestGap(llvm::ArrayRef<WindowLayout::Gap> gaps) const {
    uint64_t elements = 0;
    for (const auto [dimension, gap] : llvm::enumerate(gaps))
      elements += gap.largest * layout.collapsed.largestPitch(dimension);
    return elements / stream.beat;
  }

  /// Where the position in the input tells when a window is complete, no other counter is needed.
  std::optional<std::vector<Stops>> findStops() const {
    if (stream.beat != 1)
      return std::nullopt;
    std::vector<Stops> stops(stream.frame.sizes.size());
    uint64_t position = *firstWait->asConstant();
    for (auto [along, size] : llvm::reverse(llvm::zip(stops, stream.frame.sizes))) {
      along.first = along.last = position % size.factor;
      position /= size.factor;
    }
    size_t dimension = 0;
    for (size_t level = 0; level < stencil.loops.size(); ++level, ++dimension) {
      const auto moves = [&](const auto &slopes) { return slopes[level] != 0; };
      const size_t moved = llvm::find_if(stencil.slopes, moves) - stencil.slopes.begin();
      if (llvm::count_if(stencil.slopes, moves) != 1 || moved < dimension)
        return std::nullopt;
      dimension = moved;
      Stops &along = stops[dimension];
      along.stride = stencil.slopes[dimension][level];
      along.last += along.stride * (*constantTrips(level) - 1);
      if (!llvm::isPowerOf2_64(along.stride) || along.last >= stream.frame.sizes[dimension].factor)
        return std::nullopt;
    }
    return stops;
  }

  Op *isAt(llvm::ArrayRef<Stops> stops) {
    Op *all = build.boolean(true);
    for (const auto [along, value] : llvm::zip(stops, cursor.position.values)) {
      all = build.bitAnd(all, isBetween(build, value, along.first, along.last));
      if (along.stride > 1 && along.first != along.last)
        all = build.bitAnd(all, build.equals(build.extract(value, 0U, llvm::Log2_64(along.stride)),
                                             along.first % along.stride));
    }
    return all;
  }

  /// Follows the user's loops, waiting out the gap after each window. Returns whether more follow.
  Op *writeCounted(bool spansLoop) {
    shadow.open(*loop);
    Progress progress(build, *loop, shadow.hasSteps, spansLoop, stream.name + "_more_windows");
    const Countdown wait(build, *loop, firstWait, stream.name + "_wait");
    wait.restartAt(waits.empty() ? build.zero(firstWait->type) : shadow.chooseByDigit(waits));
    writeWindows(build.bitAnd(progress.isActive, wait.isZero));
    return progress.endIf(shadow.advance(wait.isZero));
  }

  Op *passOn(Channel &channel, Cursor &passed, Op *delay, Op *word) {
    passed.position.open(*loop);
    Progress progress(build, *loop, passed.position.hasSteps, false, stream.name + "_more_to_pass");
    const Countdown wait(build, *loop, delay, stream.name + "_pass_wait");
    wait.restartAt(build.zero(delay->type));
    build.write(channel, word, build.bitAnd(progress.isActive, wait.isZero));
    return progress.endIf(passed.position.advance(wait.isZero));
  }

  void writeWindows(Op *predicate) {
    for (const Outlet *outlet : outlets) {
      std::vector<Op *> parts;
      for (const auto &[distance, part] : llvm::make_first_range(outlet->taps))
        parts.push_back(stream.part(build, layout.lines.at(distance), part));
      build.write(*outlet->channel, build.concat(parts), predicate);
    }
  }

  Editor &editor;
  Builder &build;
  const Stencil &stencil;
  WindowLayout &layout;
  const Stream &stream;
  llvm::ArrayRef<const Outlet *> outlets;
  Cursor cursor;
  Odometer shadow;
  Loop *loop = nullptr;
  /// Beats between windows, for each loop that can move on, and before the first window.
  std::vector<Op *> waits;
  Op *firstWait = nullptr;
};

} // namespace

void buildWindowHelper(Editor &editor, const Demand &demand, const Stencil &stencil,
                       WindowLayout &layout, Stream stream, llvm::ArrayRef<const Outlet *> outlets,
                       const Distance &passDistance) {
  editor.build.location = demand.accesses.front().op->location;
  Stream passedOn = stream;
  passedOn.channel = nullptr;
  if (stream.pass.channel && (layout.lines.largestBeats(passDistance) > 0 ||
                              stream.pass.frame.largest() < stream.frame.largest())) {
    passedOn.channel = std::exchange(stream.pass.channel, nullptr);
    passedOn.frame = stream.pass.frame;
  }
  WindowHelper(editor, stencil, layout, stream, outlets).run(*demand.sets, passedOn, passDistance);
}

} // namespace weir::reuse
