#include "AxiMaster.h"

#include "Block.h"
#include "HostLayout.h"
#include "weir/Graph/Fence.h"
#include "weir/Graph/Pointers.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <bit>

namespace weir::hardware {
namespace {

constexpr unsigned addressBits = 64;
constexpr unsigned lengthFieldBits = 8;

unsigned sizeCode(const Port &port) { return llvm::Log2_32(busBeatBytes(port)); }

/// A power of two: bursts are cut at its multiples, and so never cross a 4 KB boundary.
unsigned longestBurst(const Mover &mover) {
  const unsigned asked = mover.isWrite ? mover.port->maxWriteBurst : mover.port->maxReadBurst;
  return std::bit_floor(std::clamp(asked, 1U, std::min(256U, 4096U >> sizeCode(*mover.port))));
}

uint64_t bufferDepth(const Mover &mover) {
  const uint64_t burst = longestBurst(mover);
  if (mover.isWrite)
    return std::max<uint64_t>(4 * burst, 16);
  return std::bit_ceil(std::clamp<uint64_t>(burst * mover.port->readsOutstanding, 2 * burst, 512));
}

/// A burst's word holds its length less one, then its byte address.
Bits lengthOf(const Stream &bursts) { return bursts.data.slice(0, lengthFieldBits); }
Bits addressOf(const Stream &bursts) { return bursts.data.slice(lengthFieldBits, addressBits); }

/// Lets words through only while `isOpen`.
Stream gate(const std::string &name, const Stream &in, Bits isOpen) {
  const Stream out = Stream::of(name, in.valid & isOpen, in.data);
  in.accept(out.ready & isOpen);
  return out;
}

/// The words of the burst that `bursts` hands over in this cycle.
Bits wordsIssued(const Stream &bursts, unsigned width) {
  const Bits words = lengthOf(bursts).resize(width) + bursts.valid->owner->constant(width, 1);
  return select(bursts.moves(), words, words.like(0));
}

/// Joins requests for single elements that follow each other. A run goes out once it is broken, is
/// as long as a burst, or has waited a few cycles for more.
Stream gatherRequests(const Mover &mover, const Stream &requests) {
  constexpr unsigned patienceBits = 3;
  Netlist &netlist = *requests.valid->owner;
  const std::string name = mover.name + "_gathered";
  const Stream in = buildSlice(mover.name + "_single", requests);
  // One more bit keeps the last element of the subscripts' range apart from the first.
  const Bits first = in.data.slice(0, mover.firstBits).resize(mover.firstBits + 1, mover.isSigned);
  const Bits length = in.data.slice(mover.firstBits, mover.lengthBits);
  const Bits isOpen = netlist.state(name + "_is_open");
  const Bits count = netlist.reg(name + "_length", mover.lengthBits);
  const Bits idle = netlist.reg(name + "_idle", patienceBits);
  const Bits end = netlist.delay(name + "_end", first + length.resize(first.width()), in.moves());
  const Bits joins =
      isOpen & equal(first, end) & equal(length, 1) & less(count, count.like(longestBurst(mover)));
  const Bits isLate = equal(~idle, 0);
  const Bits start =
      netlist.delay(name + "_first", first.resize(mover.firstBits), in.moves() & ~joins);
  const Stream out =
      Stream::of(name, isOpen & select(in.valid, ~joins, isLate), concat({start, count}));
  in.accept(~isOpen | joins | out.ready);
  netlist.update(isOpen, in.valid | (isOpen & ~out.moves()));
  netlist.update(count, select(joins, count + count.like(1), length), in.moves());
  netlist.update(idle, select(in.valid, idle.like(0), idle + idle.like(1)), in.valid | ~isLate);
  return out;
}

bool gathers(const Mover &mover) { return mover.isWrite && mover.port->gathersStores; }

/// One address channel, and a record of its bursts in the order in which their data moves.
class AddressChannel {
public:
  /// `name` is "AR" or "AW".
  AddressChannel(Netlist &netlist, const MasterBundle &bundle, const std::string &name,
                 llvm::ArrayRef<Mover *> users, llvm::ArrayRef<Stream> bursts, Bits isOpen,
                 unsigned depth, const Device &device)
      : busBytes(bundle.dataBits / 8) {
    const std::string pins = "m_axi_" + bundle.name + "_" + name;
    const std::string prefix = bundle.name + "_" + llvm::StringRef(name).lower();
    const Bits hasRoom = netlist.wire(prefix + "_has_room", 1);
    Bits isWanted = netlist.boolean(false);
    std::vector<Choice> choices;
    // Users take turns, or one that asks for much would keep a loop waiting for the words of
    // another.
    const Bits lastUser = netlist.state(prefix + "_last_user", indexBits(users.size()));
    std::vector<Bits> isDue;
    for (const auto &[index, burst] : llvm::enumerate(bursts))
      isDue.push_back(index + 1 < bursts.size() ? burst.valid & less(lastUser.like(index), lastUser)
                                                : netlist.boolean(false));
    const Bits isAnyDue = anyOf(netlist, isDue);
    for (size_t index = bursts.size(); index-- > 0;) {
      const Bits mayGo = ~isAnyDue | isDue[index];
      const Bits tags = concat({netlist.constant(3, sizeCode(*users[index]->port)),
                                netlist.constant(indexBits(users.size()), index)});
      choices.insert(choices.begin(),
                     {bursts[index].valid & mayGo, concat({bursts[index].data, tags})});
      bursts[index].accept(hasRoom & ~isWanted & mayGo);
      isWanted = isWanted | choices.front().condition;
    }
    issues = (isWanted & hasRoom).named(prefix + "_issues");
    const Stream chosen = Stream::of(prefix + "_chosen", issues, lastOf(choices));
    const Bits user = chosen.data.slice(lengthFieldBits + addressBits + 3, indexBits(users.size()));
    netlist.update(lastUser, user, issues);
    const Stream noted = Stream::of(prefix + "_noted", issues,
                                    concat({lengthOf(chosen), addressOf(chosen).resize(8), user}));
    pending = buildQueue(prefix + "_pending", noted, depth, device).out;
    netlist.drive(hasRoom, chosen.ready & noted.ready & isOpen);

    const Stream out = buildStage(prefix, chosen);
    out.accept(netlist.input(pins + "READY"));
    netlist.output(pins + "VALID", out.valid);
    netlist.output(pins + "ADDR", addressOf(out));
    netlist.output(pins + "LEN", lengthOf(out));
    netlist.output(pins + "SIZE", out.data.slice(lengthFieldBits + addressBits, 3));
    netlist.output(pins + "BURST", netlist.constant(2, 1));
    netlist.output(pins + "CACHE", netlist.constant(4, 3));
    beat = netlist.state(prefix + "_beat", lengthFieldBits);
    userCount = users.size();
  }

  /// Whether the data channel now serves that user.
  Bits serves(size_t index) const {
    if (userCount == 1)
      return beat->owner->boolean(true);
    return equal(pending.data.slice(lengthFieldBits + 8, indexBits(userCount)), index);
  }
  /// Which part of the bus carries the present beat of a port.
  Bits slotOf(const Port &port) const {
    const unsigned slots = busBytes / busBeatBytes(port);
    if (slots == 1)
      return beat->owner->constant(1, 0);
    return pending.data.slice(lengthFieldBits + sizeCode(port), indexBits(slots)) +
           beat.resize(indexBits(slots));
  }
  void countBeats(Bits moves, Bits isLast) const {
    beat->owner->update(beat, select(isLast, beat.like(0), beat + beat.like(1)), moves);
    pending.accept(moves & isLast);
  }

  Bits issues;
  Stream pending;
  Bits beat;

private:
  unsigned busBytes;
  size_t userCount = 0;
};

} // namespace

/// What a mover is asked for, in units of what it moves.
struct AxiMasters::Requests {
  Stream stream;
  /// From the start of the host's memory.
  Bits first;
  Bits length;
  Bits groupSize;
};

Bits Mover::request(Bits first, Bits length, uint64_t group) const {
  return concat({first.resize(firstBits), length.resize(lengthBits),
                 groupBits() != 0 ? first->owner->constant(groupBits(), group) : Bits()});
}

Bits Mover::request(const Op &access, llvm::ArrayRef<Bits> subscripts) const {
  Netlist &netlist = *requests->stream.valid->owner;
  Bits first = netlist.constant(firstBits, 0);
  for (const auto &[place, subscript, stride] :
       llvm::enumerate(subscripts, stridesOf(*port->memory)))
    first = first + scale(place == 0 && mayBeNegative(access) ? subscript.resize(firstBits, true)
                                                              : subscript,
                          stride, firstBits);
  return request(first, netlist.constant(1, 1));
}

AxiMasters::AxiMasters(Netlist &target, const Kernel &source, const Device &chip,
                       const Arguments &inputs)
    : netlist(target), kernel(source), device(chip), arguments(inputs) {
  findMovers(kernel.body->top);
  walk(kernel.body->top, [&](const Op &op) {
    for (const Task *task : op.tasks)
      if (isRegion(op))
        findMovers(task->body);
  });
  netlist.beginSection("The kernel's side of its m_axi ports");
  for (Mover &mover : movers) {
    const unsigned width = mover.port->memory->element.width * mover.largestGroup;
    if (gathers(mover))
      mover.lengthBits = std::max(mover.lengthBits, indexBits(longestBurst(mover) + 1));
    if (mover.isWrite && mover.port->isVolatile)
      mover.isUnanswered = netlist.state(mover.name + "_is_unanswered");
    mover.requests.emplace(netlist, mover.name + "_request",
                           mover.firstBits + mover.lengthBits + mover.groupBits());
    if (mover.isWrite)
      mover.outgoing.emplace(netlist, mover.name, width);
    else
      mover.incoming.stream = Stream::of(mover.name, netlist.wire(mover.name + "_valid", 1),
                                         netlist.wire(mover.name + "_data", width));
  }
}

void AxiMasters::findMovers(const Region &region) {
  std::map<std::pair<const Port *, bool>, Mover *> found;
  // Where some requests have a sign, the others need room for one.
  llvm::DenseMap<Mover *, unsigned> unsignedBits;
  const std::function<void(const Region &)> visit = [&](const Region &ops) {
    for (const Op *op : ops) {
      if (op->is(Opcode::Loop))
        visit(op->loop->body);
      if (isCall(*op))
        visit(op->tasks.front()->body);
      if (keepsItsPlace(*op))
        taskOfVolatile[op] = &region;
      const Port *port = op->memory != nullptr ? op->memory->port : nullptr;
      if (port == nullptr || port->protocol != Protocol::AxiMaster)
        continue;
      const bool isWrite = op->is(Opcode::Store) || op->isWriteBurst;
      Mover *&mover = found[{port, isWrite}];
      if (mover == nullptr)
        mover = &movers.emplace_back(port, isWrite, port->rtlName + (isWrite ? "_store" : "_load"),
                                     &region);
      byOperation[op] = mover;
      if (const auto group = static_cast<unsigned>(instances(op->lanes)); op->isAccess()) {
        mover->largestGroup = std::max(mover->largestGroup, group);
        mover->smallestGroup = std::min(mover->smallestGroup, group);
      }
      unsigned firstBits = 0;
      if (op->is(Opcode::Burst)) {
        firstBits = op->operands[0]->width();
        mover->lengthBits = std::max(mover->lengthBits, op->operands[1]->width());
      } else if (!op->inBurst) {
        for (const auto &[subscript, stride] : llvm::zip(op->subscripts(), stridesOf(*op->memory)))
          firstBits = std::max(firstBits, (subscript->is(Opcode::ZExt) && subscript->width() > 32
                                               ? subscript->operands[0]
                                               : subscript)
                                                  ->width() +
                                              llvm::Log2_64_Ceil(stride));
        mover->isSigned |= mayBeNegative(*op);
        if (!mayBeNegative(*op))
          unsignedBits[mover] = std::max(unsignedBits[mover], firstBits);
      }
      mover->firstBits = std::clamp(firstBits, mover->firstBits, addressBits);
    }
  };
  visit(region);
  for (const auto &[mover, bits] : unsignedBits)
    if (mover->isSigned)
      mover->firstBits = std::clamp(bits + 1, mover->firstBits, addressBits);
}

Bits AxiMasters::storesAheadOf(const Op &op) const {
  Bits any;
  const Region *task = taskOfVolatile.lookup(&op);
  for (const Mover &mover : movers)
    if (mover.isUnanswered && mover.task == task && &mover != moverOf(op))
      any = any ? any | mover.isUnanswered : mover.isUnanswered;
  return any;
}

AxiMasters::Requests AxiMasters::takeRequests(Mover &mover, Bits mayStart) {
  const std::string &name = mover.name;
  mover.requests->close();
  const unsigned size = llvm::Log2_32(beatBytes(*mover.port));
  const unsigned elementBits = addressBits - size;
  Bits base = arguments.at(mover.port).steady.slice(size, elementBits);
  Stream allowed = gate(name + "_allowed", mover.requests->stream, mayStart);
  if (gathers(mover))
    allowed = gatherRequests(mover, allowed);
  unsigned firstBits = mover.firstBits;
  unsigned lengthBits = mover.lengthBits;
  const unsigned beats = beatsPerElement(*mover.port);
  // Where calls overlap, the next one may bring its base address before this request is cut.
  const bool carriesBase = overlapsCalls(kernel);
  if (carriesBase)
    allowed.data = concat({allowed.data, base});
  // From here on, an element is what one beat moves.
  if (beats > 1) {
    allowed = buildStage(name + "_whole_elements", allowed);
    firstBits = std::min(firstBits + indexBits(beats), addressBits);
    lengthBits += indexBits(beats);
    const Bits words = allowed.data;
    allowed.data = concat(
        {scale(words.slice(0, mover.firstBits).resize(firstBits, mover.isSigned), beats, firstBits),
         scale(words.slice(mover.firstBits, mover.lengthBits), beats, lengthBits),
         carriesBase ? words.slice(mover.firstBits + mover.lengthBits, elementBits) : Bits()});
  }
  const Stream asked = buildSlice(name + "_asked", allowed);
  if (carriesBase)
    base = asked.data.slice(firstBits + lengthBits + mover.groupBits(), elementBits);
  return {asked, base + asked.data.slice(0, firstBits).resize(elementBits, mover.isSigned),
          asked.data.slice(firstBits, lengthBits),
          mover.groupBits() != 0 ? asked.data.slice(firstBits + lengthBits, mover.groupBits())
                                 : netlist.constant(32, mover.largestGroup)};
}

/// Makes `requests` ask for the beats that hold their elements, and returns where those lie.
Runs AxiMasters::widenRequests(const Mover &mover, Requests &requests) {
  // Reads are asked for long before their data comes.
  const unsigned depth = mover.isWrite ? 4 : 16;
  const unsigned placeBits = llvm::Log2_32(mover.port->elementsPerBeat);
  const unsigned lengthBits = requests.length.width();
  const unsigned beatBits = requests.first.width() - placeBits;
  const unsigned reachBits = std::max(lengthBits, placeBits) + 2;
  const Bits offset = requests.first.resize(placeBits);
  const Bits reach = requests.length.resize(reachBits) + offset.resize(reachBits) +
                     netlist.constant(reachBits, mover.port->elementsPerBeat - 1);
  const Bits moves = netlist.wire(mover.name + "_is_widened", 1);
  const Stream noted = Stream::of(
      mover.name + "_run", moves,
      concat({offset, requests.length, mover.groupBits() != 0 ? requests.groupSize : Bits()}));
  const Stream asked = Stream::of(mover.name + "_beats_wanted", moves,
                                  concat({requests.first.slice(placeBits, beatBits),
                                          reach.slice(placeBits, reachBits - placeBits)}));
  requests.stream.accept(noted.ready & asked.ready);
  netlist.drive(moves, requests.stream.moves() & ~equal(requests.length, 0));

  const Stream runs = buildQueue(mover.name + "_runs", noted, depth, device).out;
  const Bits groupSize = mover.groupBits() != 0
                             ? runs.data.slice(placeBits + lengthBits, mover.groupBits())
                             : requests.groupSize;
  const Stream beats = buildStage(mover.name + "_beats_asked", asked);
  requests = {beats, beats.data.resize(beatBits),
              beats.data.slice(beatBits, reachBits - placeBits)};
  return {runs, runs.data.resize(placeBits), runs.data.slice(placeBits, lengthBits), groupSize};
}

/// Cuts each request into bursts.
Stream AxiMasters::buildBursts(const Mover &mover, const Requests &requests) {
  const std::string &name = mover.name;
  const auto &[asked, first, length, groupSize] = requests;
  // `reach` is the last element of the request, counted from the start of the aligned block that
  // holds `next`.
  const Bits isBusy = netlist.state(name + "_is_busy");
  const Bits next = netlist.reg(name + "_next", first.width());
  const Bits reach = netlist.reg(name + "_reach", std::max(length.width(), lengthFieldBits) + 1);
  const unsigned mask = longestBurst(mover) - 1;
  const auto withinBlock = [&](Bits value, unsigned width) {
    return (value & value.like(mask)).resize(width);
  };
  const Bits isLast = equal(reach & ~reach.like(mask), 0).named(name + "_is_last");
  const Bits last =
      select(isLast, withinBlock(reach, lengthFieldBits), netlist.constant(lengthFieldBits, mask));
  const Stream bursts = Stream::of(
      name + "_burst", isBusy,
      concat({last - withinBlock(next, lengthFieldBits), padBelow(next, sizeCode(*mover.port))}));

  const Bits isFree = (~isBusy | (bursts.ready & isLast)).named(name + "_is_free");
  const Bits changes = ~isBusy | bursts.ready;
  const Bits firstReach =
      length.resize(reach.width()) + (withinBlock(first, reach.width()) - reach.like(1));
  asked.accept(isFree);
  netlist.update(isBusy, asked.valid & ~equal(length, 0), isFree);
  const Bits loads = ~isBusy | isLast;
  netlist.update(next, select(loads, first, (next | next.like(mask)) + next.like(1)), changes);
  netlist.update(reach, select(loads, firstReach, reach - reach.like(mask + 1)), changes);
  return bursts;
}

/// A burst starts only once all its words are buffered, so the bus never waits for the kernel.
void AxiMasters::buildWrites(const MasterBundle &bundle, llvm::ArrayRef<Mover *> writers) {
  const std::string pins = "m_axi_" + bundle.name;
  std::vector<Stream> bursts;
  std::vector<Stream> words;
  std::vector<Bits> arePacking;
  unsigned limit = 1;
  for (Mover *mover : writers) {
    netlist.beginSection("Stores to " + mover->port->rtlName);
    mover->outgoing->close();
    Requests requests = takeRequests(*mover, netlist.boolean(true));
    const Stream &stored = mover->outgoing->stream;
    const auto [in, isBusy] =
        mover->port->elementsPerBeat > 1
            ? packBeats(mover->name, widenRequests(*mover, requests), stored, *mover->port)
            : PackedBeats{splitIntoBeats(mover->name, stored, *mover->port),
                          netlist.boolean(false)};
    arePacking.push_back(isBusy);
    words.push_back(buildQueue(mover->name + "_buffer", in, bufferDepth(*mover), device).out);
    const unsigned width = indexBits(bufferDepth(*mover) + 1);
    const Bits unclaimed = netlist.state(mover->name + "_unclaimed", width);
    const Stream cut = buildStage(mover->name + "_cut", buildBursts(*mover, requests));
    bursts.push_back(gate(mover->name + "_whole", cut, less(lengthOf(cut), unclaimed)));
    netlist.update(unclaimed,
                   unclaimed + in.moves().resize(width) - wordsIssued(bursts.back(), width));
    limit = std::max(limit, mover->port->writesOutstanding);
  }

  netlist.beginSection("Write channels of " + pins);
  const Bits unanswered = netlist.state(bundle.name + "_unanswered", indexBits(limit + 1ULL));
  const AddressChannel channel(netlist, bundle, "AW", writers, bursts, ~equal(unanswered, limit), 4,
                               device);
  countUpAndDown(unanswered, channel.issues, netlist.input(pins + "_BVALID"));
  const Bits moves = channel.pending.valid & netlist.input(pins + "_WREADY");
  const Bits isLast = equal(channel.beat, lengthOf(channel.pending));
  channel.countBeats(moves, isLast);

  std::vector<Choice> beats;
  for (const auto &[index, mover] : llvm::enumerate(writers)) {
    const Port &port = *mover->port;
    const unsigned bytes = busBeatBytes(port);
    const Bits word = words[index].data;
    const Bits element = port.elementsPerBeat > 1 || beatsPerElement(port) > 1
                             ? word.resize(8 * bytes)
                             : toHostBytes(word, port.element);
    std::vector<Bits> areWritten;
    for (unsigned place = 0; place < port.elementsPerBeat; ++place)
      areWritten.push_back(
          (port.elementsPerBeat > 1 ? word.bit((8 * bytes) + place) : netlist.boolean(true))
              .resize(beatBytes(port), true));
    const Bits strobes = shift(Opcode::Shl, concat(areWritten).resize(bundle.dataBits / 8),
                               padBelow(channel.slotOf(*mover->port), sizeCode(*mover->port)));
    const std::vector<Bits> copies(bundle.dataBits / 8 / bytes, element);
    beats.push_back({channel.serves(index), concat({concat(copies), strobes})});
    words[index].accept(moves & channel.serves(index));
    Bits &unsettled = isUnsettled.try_emplace(mover->port, ~equal(unanswered, 0)).first->second;
    unsettled = unsettled | words[index].valid | arePacking[index];
    if (mover->isUnanswered)
      netlist.update(mover->isUnanswered,
                     mover->outgoing->stream.moves() |
                         (mover->isUnanswered & (words[index].valid | ~equal(unanswered, 0))));
  }
  const Bits beat = lastOf(beats);
  netlist.output(pins + "_WVALID", channel.pending.valid);
  netlist.output(pins + "_WDATA", beat.slice(0, bundle.dataBits));
  netlist.output(pins + "_WSTRB", beat.slice(bundle.dataBits, bundle.dataBits / 8));
  netlist.output(pins + "_WLAST", isLast);
  netlist.output(pins + "_BREADY", netlist.boolean(true));
}

/// A burst starts only once there is room for it, so the bus never waits for the kernel. The
/// kernel's only mover cannot hold up another, and needs no buffer.
void AxiMasters::buildReads(const MasterBundle &bundle, llvm::ArrayRef<Mover *> readers) {
  const std::string pins = "m_axi_" + bundle.name;
  const bool isBuffered = movers.size() > 1;
  std::vector<Stream> bursts;
  std::vector<Stream> ends;
  unsigned limit = 1;
  for (Mover *mover : readers) {
    netlist.beginSection("Loads from " + mover->port->rtlName);
    mover->incoming.close();
    const Bits unsettled = isUnsettled.lookup(mover->port);
    Requests requests = takeRequests(*mover, unsettled ? ~unsettled : netlist.boolean(true));
    const Stream &loaded = mover->incoming.stream;
    ends.push_back(
        mover->port->elementsPerBeat > 1
            ? unpackBeats(mover->name, widenRequests(*mover, requests), loaded, *mover->port)
            : joinBeats(mover->name, loaded, *mover->port));
    bursts.push_back(buildBursts(*mover, requests));
    limit = std::max(limit, mover->port->readsOutstanding);
    if (!isBuffered)
      continue;
    const unsigned width = indexBits(bufferDepth(*mover) + 1);
    const Bits reserved = netlist.state(mover->name + "_reserved", width);
    const Bits most = reserved.like(bufferDepth(*mover) - longestBurst(*mover));
    bursts.back() = gate(mover->name + "_fitting", bursts.back(), ~less(most, reserved));
    netlist.update(reserved, reserved + wordsIssued(bursts.back(), width) -
                                 ends.back().moves().resize(width));
  }

  netlist.beginSection("Read channels of " + pins);
  const AddressChannel channel(netlist, bundle, "AR", readers, bursts, netlist.boolean(true), limit,
                               device);
  const Bits arrives = netlist.input(pins + "_RVALID");
  const Bits ready = isBuffered ? netlist.boolean(true) : ends.front().ready;
  channel.countBeats(arrives & ready, netlist.input(pins + "_RLAST"));
  netlist.output(pins + "_RREADY", ready);
  for (const auto &[index, mover] : llvm::enumerate(readers)) {
    const Stream &end = ends[index];
    const Bits offset = padBelow(channel.slotOf(*mover->port), sizeCode(*mover->port) + 3);
    Stream words = Stream::of(mover->name + "_arriving", arrives & channel.serves(index),
                              extract(netlist.input(pins + "_RDATA"), offset, end.data.width()));
    if (isBuffered)
      words = buildQueue(mover->name + "_buffer", words, bufferDepth(*mover), device).out;
    words.accept(end.ready);
    netlist.drive(end.valid, words.valid);
    netlist.drive(end.data, words.data);
  }
}

Bits AxiMasters::finish() {
  for (const MasterBundle &bundle : masterBundles(kernel)) {
    std::vector<Mover *> readers;
    std::vector<Mover *> writers;
    for (Mover &mover : movers)
      if (mover.port->bundle == bundle.name)
        (mover.isWrite ? writers : readers).push_back(&mover);
    netlist.location = bundle.ports.front()->location;
    const size_t earlierRams = netlist.rams.size();
    if (!writers.empty())
      buildWrites(bundle, writers);
    if (!readers.empty())
      buildReads(bundle, readers);
    for (Ram &ram : llvm::drop_begin(netlist.rams, earlierRams))
      ram.busPort = bundle.ports.front();
  }
  Bits isSettled = netlist.boolean(true);
  for (const auto &[port, unsettled] : isUnsettled)
    isSettled = isSettled & ~unsettled;
  return isSettled;
}

} // namespace weir::hardware
