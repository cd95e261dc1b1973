#include "WideBeats.h"

#include "HostLayout.h"

namespace weir::hardware {
namespace {

/// Where each group lies, counted in elements from the start of the beat that holds its first.
struct Places {
  Stream stream;
  unsigned placeBits = 0;

  Bits start() const { return stream.data.slice(0, placeBits); }
  /// Its last element, within the beat that holds that one.
  Bits last() const { return stream.data.slice(placeBits, placeBits); }
  Bits straddles() const { return stream.data.bit(2 * placeBits); }
  Bits endsRun() const { return stream.data.bit((2 * placeBits) + 1); }
  /// Whether no later group has an element in its first beat.
  Bits endsBeat() const { return straddles() | endsRun() | equal(~last(), 0); }
};

Places buildPlaces(const std::string &name, const Runs &runs) {
  Netlist &netlist = *runs.offset->owner;
  const unsigned placeBits = runs.offset.width();
  const Bits isBusy = netlist.state(name + "_is_in_run");
  const Bits start = netlist.reg(name + "_place", placeBits);
  // Both count one too few, so that the last element needs no further adder.
  const Bits left = netlist.reg(name + "_left", std::max(runs.length.width(), placeBits));
  Bits lessOne = (runs.groupSize - runs.groupSize.like(1)).resize(placeBits);
  if (!lessOne->isStatic())
    lessOne = netlist.delay(name + "_group_size", lessOne, runs.stream.ready);
  const Bits endsRun = ~less(lessOne, left);
  const Bits last = start.resize(placeBits + 1) +
                    select(endsRun, left.resize(placeBits), lessOne).resize(placeBits + 1);
  const Stream places = Stream::of(name + "_group", isBusy, concat({start, last, endsRun}));
  const Bits loads = ~isBusy | endsRun;
  const Bits changes = ~isBusy | places.ready;
  netlist.update(isBusy, runs.stream.valid, loads & changes);
  runs.stream.accept(loads & changes);
  netlist.update(start, select(loads, runs.offset, last.resize(placeBits) + start.like(1)),
                 changes);
  netlist.update(left,
                 select(loads, runs.length.resize(left.width()), left) +
                     ~select(loads, left.like(0), lessOne.resize(left.width())),
                 changes);
  return {buildStage(name + "_places", places), placeBits};
}

/// Changes each of the first `count` elements of a word, which are `width` bits apart.
Bits mapElements(Bits word, unsigned width, unsigned count, llvm::function_ref<Bits(Bits)> change) {
  std::vector<Bits> elements;
  for (unsigned index = 0; index < count; ++index)
    elements.push_back(change(word.slice(uint64_t{index} * width, width)));
  return concat(elements);
}

} // namespace

Stream unpackBeats(const std::string &name, const Runs &runs, const Stream &groups,
                   const Port &port) {
  Netlist &netlist = *groups.valid->owner;
  const unsigned width = 8 * port.element.bytes;
  const unsigned count = groups.data.width() / port.element.bits;
  const Places places = buildPlaces(name, runs);
  const Stream beats = Stream::of(name + "_beat", netlist.wire(name + "_beat_valid", 1),
                                  netlist.wire(name + "_beat_data", width * port.elementsPerBeat));
  const Bits holds = netlist.state(name + "_holds_beat");
  const Bits held = netlist.delay(name + "_held_beat", beats.data, beats.ready);
  const Bits bytes = extract(count == 1 ? held : concat({held, beats.data}),
                             padBelow(places.start(), llvm::Log2_32(width)), count * width);
  const Stream found =
      Stream::of(name + "_found", places.stream.valid & holds & (beats.valid | ~places.straddles()),
                 mapElements(bytes, width, count,
                             [&](Bits each) { return fromHostBytes(each, port.element); }));
  places.stream.accept(found.moves());
  beats.accept(~holds | (found.moves() & places.endsBeat()));
  netlist.update(holds, beats.valid & ~(found.moves() & places.straddles() & places.endsRun()),
                 beats.ready);

  const Stream out = buildStage(name + "_unpacked", found);
  out.accept(groups.ready);
  netlist.drive(groups.valid, out.valid);
  netlist.drive(groups.data, out.data);
  return beats;
}

PackedBeats packBeats(const std::string &name, const Runs &runs, const Stream &groups,
                      const Port &port) {
  Netlist &netlist = *groups.valid->owner;
  const unsigned width = 8 * port.element.bytes;
  const unsigned count = groups.data.width() / port.element.bits;
  const unsigned inBeat = port.elementsPerBeat;
  const Places places = buildPlaces(name, runs);
  const Stream in = buildStage(name + "_to_pack", groups);
  const Bits bytes = mapElements(in.data, port.element.bits, count,
                                 [&](Bits each) { return toHostBytes(each, port.element); });
  const Bits padded = bytes.resize(inBeat * width);
  const Bits turn = places.start().like(0) - places.start();
  const Bits rotated = count == 1 ? concat(std::vector(inBeat, bytes))
                                  : extract(concat({padded, padded}),
                                            padBelow(turn, llvm::Log2_32(width)), inBeat * width);

  const Bits all = ~netlist.constant(inBeat, 0);
  const Bits fromStart = shift(Opcode::Shl, all, places.start());
  const Bits toLast = shift(Opcode::LShr, all, ~places.last());
  const Bits kept = netlist.reg(name + "_kept", inBeat * width);
  const Bits isKept = netlist.state(name + "_is_kept", inBeat);
  // What the last group of a run leaves for the next beat goes out alone.
  const Bits flushes = netlist.state(name + "_flushes");
  const Bits own = select(places.straddles(), fromStart, fromStart & toLast);
  const Bits strobes = select(flushes, isKept, isKept | own);
  std::vector<Bits> merged;
  for (unsigned index = 0; index < inBeat; ++index) {
    const uint64_t offset = uint64_t{index} * width;
    merged.push_back(
        select(isKept.bit(index), kept.slice(offset, width), rotated.slice(offset, width)));
  }
  const Bits hasGroup = in.valid & places.stream.valid & ~flushes;
  const Stream beats = Stream::of(name + "_beat", flushes | (hasGroup & places.endsBeat()),
                                  concat({concat(merged), strobes}));
  const Bits takes = (hasGroup & beats.ready).named(name + "_packs");
  in.accept(takes);
  places.stream.accept(takes);
  netlist.update(kept, select(places.endsBeat(), rotated, concat(merged)), takes);
  netlist.update(
      isKept,
      select(flushes, all.like(0),
             select(places.straddles(), toLast, select(places.endsBeat(), all.like(0), strobes))),
      takes | (flushes & beats.ready));
  netlist.update(flushes, takes & places.straddles() & places.endsRun(), beats.ready);
  return {beats, in.valid | flushes};
}

} // namespace weir::hardware
