// `m_axi`: the host's own bytes, behind one bundle. It answers in order after a fixed latency. A
// write takes effect only when it is answered, as late as AXI allows.
#include "bench.h"

#include <algorithm>
#include <cinttypes>
#include <deque>
#include <tuple>
#include <utility>

namespace weir {
namespace sim {
namespace {

constexpr uint64_t boundary = 4096;
constexpr unsigned incrementingBurst = 1;

struct Burst {
  Argument *argument;
  /// In bytes from the port's base.
  int64_t offset;
  /// Of the first beat on the bus.
  uint64_t address;
  unsigned beats, beatBytes;
  uint64_t id;
  /// The clock cycle from which it may be answered.
  uint64_t due;
};

struct WriteBeat {
  Bytes data, strobes;
  bool isLast;
  uint64_t cycle;
};

/// AR or AW.
struct AddressChannel {
  AddressChannel(Bench &bench, const std::string &prefix)
      : address(bench.output(prefix + "ADDR")), length(bench.output(prefix + "LEN")),
        size(bench.output(prefix + "SIZE")), kind(bench.output(prefix + "BURST")),
        id(bench.output(prefix + "ID")),
        offer(bench.output(prefix + "VALID"), bench.input(prefix + "READY"),
              {address, length, size, kind, id}) {}

  Pin address, length, size, kind, id;
  Offer offer;
  Staller staller;
};

class MasterAgent : public Agent {
public:
  MasterAgent(Bench &bench, const std::string &bundle, const std::string &prefix)
      : Agent(bench), bundle(bundle), reads(bench, prefix + "AR"), writes(bench, prefix + "AW"),
        rValid(bench.input(prefix + "RVALID")), rReady(bench.output(prefix + "RREADY")),
        rData(Bench::require(bench.input(prefix + "RDATA"), prefix + "RDATA", nullptr)),
        rLast(bench.input(prefix + "RLAST")), rId(bench.input(prefix + "RID")),
        wData(bench.output(prefix + "WDATA")), wStrobes(bench.output(prefix + "WSTRB")),
        wLast(bench.output(prefix + "WLAST")), bValid(bench.input(prefix + "BVALID")),
        bReady(bench.output(prefix + "BREADY")), bId(bench.input(prefix + "BID")),
        callReady(bench.output("ap_ready")),
        w(bench.output(prefix + "WVALID"), bench.input(prefix + "WREADY"),
          {wData, wStrobes, wLast}),
        busBytes(rData.width / 8), activity(outcome().activity.emplace_back()) {
    activity.name = "m_axi_" + bundle;
    activity.isStreamOrBus = true;
    for (Argument &argument : arguments()) {
      if (argument.port.protocol != Protocol::AxiMaster || argument.port.masterBundle != bundle)
        continue;
      ports.push_back(&argument);
      argument.shown = Shown::All;
    }
    MasterAgent::begin();
  }

  void begin() override {
    for (const Argument *argument : ports)
      bench.input(argument->port.rtlName).set(baseAddress(bench, argument->port));
    areBasesTaken = false;
  }

  void end() override {
    if (!design.hasTasks && !describeWait().empty())
      bench.violation(nullptr, "the call ended while " + describeWait());
  }

  void drive() override {
    ++now;
    if (std::exchange(areBasesTaken, false))
      for (const Argument *argument : ports)
        bench.input(argument->port.rtlName).scramble(bench.random);
    reads.offer.ready.setHigh(!reads.staller.stalls(bench));
    writes.offer.ready.setHigh(!writes.staller.stalls(bench));
    w.ready.setHigh(!wStaller.stalls(bench));
    if (!isOfferingData)
      offerData();
    if (!isOfferingAnswer)
      offerAnswer();
  }

  void sample() override {
    areBasesTaken = bench.releasesInputs(callReady);
    if (reads.offer.sample(bench))
      readBursts.push_back(accept(reads, false));
    if (writes.offer.sample(bench))
      writeBursts.push_back(accept(writes, true));
    if (w.sample(bench)) {
      writeBeats.push_back({Bytes(wData.data(), wData.data() + busBytes),
                            Bytes(wStrobes.data(), wStrobes.data() + bytesFor(busBytes)),
                            wLast.isHigh(), bench.cycle()});
      activity.noteBeat(bench.cyclesInAll());
      bench.noteProgress();
    }
    matchWriteBeats();
    if (isOfferingData && rReady.isHigh()) {
      isOfferingData = false;
      activity.noteBeat(bench.cyclesInAll());
      bench.noteProgress();
      if (++beatsRead == readBursts.front().beats) {
        readBursts.pop_front();
        beatsRead = 0;
      }
    }
    if (isOfferingAnswer && bReady.isHigh()) {
      isOfferingAnswer = false;
      bench.noteProgress();
    }
  }

  void sampleInReset() override {
    for (const Offer *offer : {&reads.offer, &writes.offer, &w})
      offer->sampleInReset(bench);
  }

  std::string describeWait() const override {
    const size_t unanswered = writeBursts.size() + (isOfferingAnswer ? 1 : 0);
    if (readBursts.empty() && unanswered == 0 && writeBeats.empty())
      return {};
    return format("m_axi_%s has %zu read bursts and %zu write bursts under way", bundle.c_str(),
                  readBursts.size(), unanswered);
  }

private:
  Burst accept(const AddressChannel &channel, bool isWrite) {
    bench.noteProgress();
    const uint64_t address = channel.address.get();
    const unsigned beats = channel.length.get() + 1;
    const unsigned beatBytes = channel.size ? 1U << channel.size.get() : busBytes;
    Argument &argument = portAt(address, isWrite);
    const Port &port = argument.port;
    const auto check = [&](bool holds, const char *problem) {
      if (!holds)
        bench.violation(&port, format("the burst of %u beats at %s = %#" PRIx64 " %s", beats,
                                      channel.address.name.c_str(), address, problem));
    };
    const uint64_t first = address / beatBytes * beatBytes;
    const uint64_t last = first + uint64_t{beats - 1} * beatBytes;
    const uint64_t base = baseAddress(bench, port);
    check(bench.isInCall, "comes outside a call");
    check(!channel.kind || channel.kind.get() == incrementingBurst, "is not an INCR burst");
    check(beatBytes <= busBytes, "has beats wider than the bus");
    check(first / boundary == last / boundary, "crosses a 4 KB boundary");
    check(settings().isForeign || beats <= (isWrite ? port.maxWriteBurst : port.maxReadBurst),
          "is longer than the pragma allows");
    check(!isWrite || port.isWritten, "writes to an input");
    const Burst burst{&argument,        static_cast<int64_t>(first - base), first, beats, beatBytes,
                      channel.id.get(), now + settings().memoryLatency};
    // A beat may be wider than an element, and then needs to hold only one byte of the array.
    const Span allowed = argument.readable();
    const Span firstBeat = spanOf(burst, 0), lastBeat = spanOf(burst, beats - 1);
    if (!isWrite && (firstBeat.end <= allowed.begin || allowed.isEmpty()))
      argument.failStray("reads", firstBeat.begin);
    if (!isWrite && lastBeat.begin >= allowed.end)
      argument.failStray("reads", lastBeat.begin);
    for (unsigned beat = 0; !isWrite && beat < beats; ++beat)
      argument.noteTransfer(false, spanOf(burst, beat), nullptr);
    return burst;
  }

  /// Ports that have the host's addresses may be neighbours, or overlap.
  Argument &portAt(uint64_t address, bool isWrite) const {
    const auto rank = [&](const Argument *argument) {
      const int64_t offset = address - baseAddress(bench, argument->port);
      const auto lacks = [&](const Span &span) {
        return offset < span.begin || offset >= span.end;
      };
      const Footprint &used = argument->footprint;
      return std::make_tuple(lacks(isWrite ? used.written : used.touched),
                             !(isWrite ? argument->port.isWritten : argument->port.isRead),
                             std::abs(offset));
    };
    return **std::min_element(ports.begin(), ports.end(),
                              [&](const auto *a, const auto *b) { return rank(a) < rank(b); });
  }

  static Span spanOf(const Burst &burst, unsigned beat) {
    const int64_t begin = burst.offset + int64_t{beat} * burst.beatBytes;
    return {begin, begin + burst.beatBytes};
  }

  unsigned laneOf(const Burst &burst, unsigned beat) const {
    return (burst.address + uint64_t{beat} * burst.beatBytes) % busBytes;
  }

  void offerData() {
    const bool isPending = !readBursts.empty();
    if (isPending && readBursts.front().due > now)
      bench.noteProgress();
    isOfferingData = isPending && readBursts.front().due <= now && !rStaller.stalls(bench);
    if (!isOfferingData && rValid.isHigh())
      rData.scramble(bench.random);
    rValid.setHigh(isOfferingData);
    if (!isOfferingData)
      return;
    const Burst &burst = readBursts.front();
    const Argument &argument = *burst.argument;
    bus.resize(busBytes);
    bench.random.fill(bus.data(), busBytes);
    const Span span = spanOf(burst, beatsRead);
    const int64_t begin = std::max(span.begin, argument.readable().begin);
    const int64_t end = std::min(span.end, argument.readable().end);
    if (begin < end)
      std::memcpy(&bus[laneOf(burst, beatsRead) + begin - span.begin], argument.data + begin,
                  end - begin);
    rData.write(bus.data(), 0, rData.width);
    rLast.setHigh(beatsRead + 1 == burst.beats);
    rId.set(burst.id);
  }

  /// Data may come before its address.
  void matchWriteBeats() {
    while (wholeBursts < writeBursts.size() && matchedBeats < writeBeats.size()) {
      Burst &burst = writeBursts[wholeBursts];
      const bool isLast = ++beatsWritten == burst.beats;
      if (writeBeats[matchedBeats++].isLast != isLast)
        bench.violation(&burst.argument->port,
                        format("%s is %s on beat %u of %u", wLast.name.c_str(),
                               isLast ? "low" : "high", beatsWritten, burst.beats));
      if (isLast) {
        burst.due = now + settings().memoryLatency;
        ++wholeBursts;
        beatsWritten = 0;
      }
    }
  }

  void offerAnswer() {
    if (wholeBursts != 0 && writeBursts.front().due > now)
      bench.noteProgress();
    isOfferingAnswer =
        wholeBursts != 0 && writeBursts.front().due <= now && !bStaller.stalls(bench);
    bValid.setHigh(isOfferingAnswer);
    if (!isOfferingAnswer)
      return;
    const Burst &burst = writeBursts.front();
    for (unsigned beat = 0; beat < burst.beats; ++beat) {
      commit(burst, beat, writeBeats.front());
      writeBeats.pop_front();
    }
    bId.set(burst.id);
    matchedBeats -= burst.beats;
    --wholeBursts;
    writeBursts.pop_front();
  }

  void commit(const Burst &burst, unsigned beat, WriteBeat &written) {
    Argument &argument = *burst.argument;
    const int64_t offset = spanOf(burst, beat).begin;
    const unsigned lane = laneOf(burst, beat);
    for (unsigned begin = 0, end = 0; begin < burst.beatBytes; begin = ++end) {
      while (end < burst.beatBytes && bitAt(written.strobes.data(), lane + end))
        ++end;
      if (begin != end)
        argument.storeBytes({offset + begin, offset + end}, &written.data[lane + begin],
                            written.cycle);
    }
    fillBits(written.strobes.data(), lane, lane + burst.beatBytes, false);
    if (written.strobes != Bytes(written.strobes.size()))
      bench.violation(&argument.port,
                      format("at cycle %" PRIu64 " %s enabled a byte outside the beat",
                             written.cycle, wStrobes.name.c_str()));
  }

  std::string bundle;
  AddressChannel reads, writes;
  Pin rValid, rReady, rData, rLast, rId, wData, wStrobes, wLast, bValid, bReady, bId, callReady;
  Offer w;
  unsigned busBytes;
  Activity &activity;
  Staller rStaller, wStaller, bStaller;
  std::vector<Argument *> ports;

  uint64_t now = 0;
  std::deque<Burst> readBursts, writeBursts;
  std::deque<WriteBeat> writeBeats;
  /// Of the first read burst, and of the first write burst that still lacks data.
  unsigned beatsRead = 0, beatsWritten = 0;
  /// The leading write bursts that have all their data, and the beats that have an address.
  size_t wholeBursts = 0, matchedBeats = 0;
  bool isOfferingData = false, isOfferingAnswer = false, areBasesTaken = false;
  Bytes bus;
};

} // namespace

uint64_t baseAddress(const Bench &bench, const Port &port) {
  const std::string prefix = std::string("m_axi_") + port.masterBundle;
  const bool isWide = bench.output(prefix + "_ARADDR").width == 64;
  const bool isSettable = *port.liteBundle != 0 || bench.input(port.rtlName);
  if (!isSettable)
    return 0;
  const uint64_t position = &port - design.ports.begin();
  if (port.isAddressUsed)
    return reinterpret_cast<uintptr_t>(arguments()[position].data);
  const uint64_t base = (position + 1) << (isWide ? 40 : 26);
  if (bench.stallPercent == 0)
    return base;
  // Off a page boundary, so that even short arrays meet the 4 KB rule.
  const uint64_t alignment = std::max<uint64_t>(
      port.stride, settings().isForeign ? bench.input(prefix + "_RDATA").width / 8 : 1);
  return base + boundary - alignment * (1 + Random(settings().seed + base).below(24));
}

void attachMasterBundle(Bench &bench, const std::string &bundle) {
  bench.add(new MasterAgent(bench, bundle, "m_axi_" + bundle + "_"));
}

} // namespace sim
} // namespace weir
