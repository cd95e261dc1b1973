#include "Stream.h"

#include "weir/Target/Technology.h"

namespace weir::hardware {
namespace {

/// The address after `pointer`, round a ring.
Bits successor(Bits pointer, uint64_t depth) {
  const Bits next = pointer + pointer.like(1);
  if (depth == uint64_t{1} << pointer.width())
    return next;
  return select(equal(pointer, depth - 1), pointer.like(0), next);
}

/// As `Netlist::update`, but `clears` sets the register to zero.
void updateOrClear(Bits reg, Bits next, Bits enable, Bits clears) {
  if (!clears)
    return reg->owner->update(reg, next, enable);
  reg->owner->update(reg, select(clears, reg.like(0), next), enable ? enable | clears : enable);
}

/// The oldest word of a ring buffer.
Bits buildRing(const std::string &name, Bits word, Bits push, Bits pop, Bits emptiesNow, Bits drops,
               uint64_t depth, const Device &device) {
  Netlist &netlist = *word->owner;
  if (depth == 1)
    return netlist.delay(name + "_word", word, push);
  const Bits tail = netlist.state(name + "_tail", indexBits(depth));
  const Bits head = netlist.state(name + "_head", indexBits(depth));
  updateOrClear(tail, successor(tail, depth), push, drops);
  updateOrClear(head, successor(head, depth), pop, drops);
  const Bits stored = netlist.wire(name + "_stored", word.width());
  Ram ram{.name = name + "_words",
          .width = word.width(),
          .depth = depth,
          .style = usualStyle(depth, word.width(), device),
          .ports = {{tail, push, word}, {.address = head, .readData = stored}}};
  if (ram.style != Ram::Style::Block) {
    netlist.addRam(std::move(ram));
    return stored;
  }
  // A block RAM is read a cycle ahead, so a word that enters an empty queue bypasses it.
  ram.ports[1].address = select(pop, successor(head, depth), head);
  ram.ports[1].readEnable = netlist.boolean(true);
  netlist.addRam(std::move(ram));
  return select(netlist.delay(name + "_was_empty", emptiesNow),
                netlist.delay(name + "_newest", word), stored);
}

} // namespace

Stream Stream::of(const std::string &name, Bits valid, Bits data) {
  return {valid, data, valid->owner->wire(name + "_ready", 1)};
}

Queue buildQueue(const std::string &name, const Stream &in, uint64_t depth, const Device &device,
                 Bits drops) {
  Netlist &netlist = *in.valid->owner;
  const Bits level = netlist.state(name + "_level", indexBits(depth + 1));
  const Bits hasWord = netlist.state(name + "_has_word");
  const Bits isFull = netlist.state(name + "_is_full");
  Stream out = Stream::of(name + "_out", hasWord, {});
  in.accept(~isFull);

  const Bits push = (in.valid & ~isFull).named(name + "_push");
  const Bits pop = out.moves().named(name + "_pop");
  const Bits emptiesNow = ~hasWord | (pop & equal(level, 1));
  countUpAndDown(level, push, pop, drops);
  updateOrClear(hasWord, push | ~emptiesNow, {}, drops);
  updateOrClear(isFull, ~pop & (isFull | (push & equal(level, depth - 1))), {}, drops);
  out.data =
      buildRing(name, in.data, push, pop, emptiesNow, drops, depth, device).named(name + "_out");
  return {out, level};
}

Stream buildSkid(const std::string &name, const Stream &in) {
  Netlist &netlist = *in.valid->owner;
  const Bits hasSpare = netlist.state(name + "_has_spare");
  const Bits spare = netlist.delay(name + "_spare", in.data, ~hasSpare);
  const Stream merged =
      Stream::of(name + "_merged", in.valid | hasSpare, select(hasSpare, spare, in.data));
  in.accept(~hasSpare);
  netlist.update(hasSpare, merged.valid & ~merged.ready);
  return merged;
}

Stream buildSlice(const std::string &name, const Stream &in) {
  return buildStage(name, buildSkid(name, in));
}

Stream buildStage(const std::string &name, const Stream &in) {
  Netlist &netlist = *in.valid->owner;
  const Bits valid = netlist.state(name + "_valid");
  const Stream out = Stream::of(name, valid, netlist.delay(name + "_word", in.data, in.ready));
  in.accept(~valid | out.ready);
  netlist.update(valid, in.valid, in.ready);
  return out;
}

void countUpAndDown(Bits counter, Bits up, Bits down, Bits clears) {
  const Bits step = select(up, counter.like(1), ~counter.like(0));
  updateOrClear(counter, counter + step, up ^ down, clears);
}

Ram::Style usualStyle(uint64_t depth, unsigned width, const Device &device) {
  // A shallow memory would leave a block RAM nearly empty, however wide it is.
  const uint64_t shallow = device.family == Family::Ice40 ? 8 : 64;
  const bool isLarge = depth * width > technologyOf(device.family).distributedRamBits;
  return depth > shallow && isLarge ? Ram::Style::Block : Ram::Style::Distributed;
}

void Inlet::close() const { stream.accept(anyOf(*stream.valid->owner, takes)); }

Outlet::Outlet(Netlist &netlist, std::string streamName, unsigned width)
    : name(std::move(streamName)) {
  const Bits valid = netlist.wire(name + "_valid", 1);
  stream = Stream::of(name, valid, netlist.wire(name + "_data", width));
}

void Outlet::close() const {
  Netlist &netlist = *stream.valid->owner;
  netlist.drive(stream.valid, anyOf(netlist, offers));
  netlist.drive(stream.data, words.empty() ? stream.data.like(0) : lastOf(words));
}

} // namespace weir::hardware
