// Pragmas about arrays, statics and streams.

#include "Findings.h"
#include "weir/Analysis/Uses.h"
#include "weir/Hardware/Netlist.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

namespace weir::audit {
namespace {

using Replacement = Memory::Replacement;
using Kind = Split::Kind;
using hardware::Ram;

bool isPartition(const Pragma &pragma) {
  return pragma.name == "array_partition" || pragma.name == "array_reshape" ||
         pragma.name == "partition";
}

/// Whether the memory's banked dimensions are those that its pragmas ask for.
bool hasRequestedBanks(const Memory &memory) {
  llvm::ArrayRef<Dimension> built = memory.dimensions;
  const auto take = [&](uint64_t banks) {
    if (built.empty())
      return false;
    const Dimension &next = built.consume_front();
    return (next.isBanked ? next.size : 1) == banks;
  };
  for (const Split &split : memory.requestedSplits) {
    const bool isParted = split.factor > 1;
    if ((isParted && split.kind == Kind::Cyclic && !take(1)) || !take(split.factor) ||
        (isParted && split.kind == Kind::Block && !take(1)))
      return false;
  }
  return built.empty();
}

/// Whether no later pragma has taken its dimension.
bool isRequested(const Pragma &pragma, const Memory &memory) {
  const std::string type = wordOf(pragma, "type");
  const uint64_t factor =
      type.empty() || type == "complete" ? UINT64_MAX : numberOf(pragma, "factor").value_or(1);
  return llvm::any_of(memory.requestedSplits, [&](const Split &split) {
    return split.kind == Kind::Complete
               ? factor >= split.factor
               : split == Split{type == "block" ? Kind::Block : Kind::Cyclic, factor};
  });
}

Verdict judgeBanks(const Pragma &pragma, const Memory &memory) {
  const Port *port = memory.port;
  if (pragma.has("off"))
    return honouredIf(memory.banks() == 1 || hasRequestedBanks(memory),
                      relaxed(fmt::format("'{}' is small enough for registers", memory.name)));
  if (port != nullptr &&
      (port->protocol == Protocol::AxiLite || port->protocol == Protocol::AxiMaster))
    return ignored(fmt::format("'{}' is on a bus, and cannot be split", port->name));
  if (port != nullptr && port->element.kind == DataType::Kind::Array)
    return honouredIf(pragma.name == "array_reshape", ignored("the port is reshaped"));
  if (!memory.requestedSplits.empty() && !isRequested(pragma, memory))
    return ignored("another pragma splits the same dimension");
  if (memory.requestedSplits.empty() || !hasRequestedBanks(memory))
    return relaxed(fmt::format("'{}' gets the bandwidth that it uses from {} bank{}", memory.name,
                               memory.banks(), memory.banks() == 1 ? "" : "s"));
  return honouredIf(pragma.name == "array_partition" || port == nullptr,
                    relaxed("the port has banks instead of wider words"));
}

Verdict judgeReuse(const Pragma &pragma, const Memory &memory) {
  const bool isServed =
      memory.replacement == Replacement::Buffer || memory.replacement == Replacement::Stream;
  if (pragma.has("off"))
    return honouredIf(!isServed, relaxed("a stream cannot do without its buffer"));
  return honouredIf(isServed, pragma.isOwn ? ignored("no buffer serves its variable")
                                           : relaxed("no buffer would make it faster"));
}

Verdict judgeReset(const Pragma &pragma, const Memory &memory) {
  if (memory.role == Memory::Role::Rom)
    return relaxed(fmt::format("'{}' never changes", memory.name));
  if (!memory.isStatic || memory.port != nullptr)
    return ignored(fmt::format("'{}' is neither static nor global", memory.name));
  return honouredIf(
      memory.isReset != pragma.has("off"),
      ignored(memory.isReset ? "another pragma resets it" : "it has too many words to reset"));
}

class StorageJudge {
public:
  StorageJudge(const Kernel &source, const hardware::Netlist &built, Findings &target)
      : kernel(source), netlist(built), findings(target), memories(usedMemories(source.body->top)) {
    for (const Port &port : kernel.ports)
      if (port.memory != nullptr && port.channel == nullptr &&
          !llvm::is_contained(memories, port.memory))
        memories.push_back(port.memory);
  }

  void run() {
    for (const Memory *memory : memories)
      for (const Pragma *pragma : memory->pragmas)
        judgeMemory(*pragma, *memory);
    for (const Channel *channel : usedChannels(kernel.body->top))
      for (const Pragma *pragma : channel->pragmas)
        judgeChannel(*pragma, *channel);
  }

private:
  void judgeMemory(const Pragma &pragma, const Memory &memory) {
    const std::string &name = pragma.name;
    if (isPartition(pragma))
      findings.judge(pragma, judgeBanks(pragma, memory), {"type", "factor", "dim", "off"});
    else if (!bindingOf(pragma).type.empty())
      judgeBinding(pragma, memory);
    else if (name == "reuse" || name == "array_stencil")
      findings.judge(pragma, judgeReuse(pragma, memory), {"off"});
    else if (name == "reset")
      findings.judge(pragma, judgeReset(pragma, memory), {"off"});
    else if (name == "stable")
      findings.judge(pragma, honoured(), {"off"});
    else if (name == "aggregate" || name == "disaggregate")
      findings.judge(pragma, judgePacking(pragma, memory), {"compact"});
    else if (name == "stream" && memory.port != nullptr)
      findings.judge(pragma, ignored("the interface pragma chooses a port's protocol"));
    else if (name == "stream")
      findings.judge(
          pragma, relaxed(fmt::format("'{}' is a memory that its tasks use in turn", memory.name)),
          {"depth", "type", "off"});
  }

  Verdict judgePacking(const Pragma &pragma, const Memory &memory) const {
    if (pragma.name == "disaggregate")
      return honouredIf(memory.port == nullptr, ignored("a struct at a port stays one word"));
    if (memory.port != nullptr)
      return honouredIf(memory.port->protocol != Protocol::AxiMaster ||
                            wordOf(pragma, "compact") != "bit",
                        relaxed("memory keeps the host's layout"));
    const auto isNamed = [&](const Memory *each) {
      return llvm::is_contained(each->pragmas, &pragma);
    };
    return honouredIf(llvm::count_if(memories, isNamed) == 1,
                      relaxed("each member has a memory of its own, so all can be read at once"));
  }

  void judgeBinding(const Pragma &pragma, const Memory &memory) {
    if (memory.isRegisters())
      return findings.judge(pragma, relaxed(fmt::format("'{}' is in registers", memory.name)),
                            {"type", "core", "impl", "latency"});
    const Binding binding = bindingOf(pragma);
    findings.judge(pragma, judgeStorageType(kernel, memory, binding.type), {"type", "core"});
    findings.judgeOptions(pragma, judgeImplementation(memory, binding.implementation),
                          {"impl", "core"});
    findings.judgeOptions(pragma, judgeLatency(kernel, memory, pragma), {"latency"});
  }

  Verdict judgeImplementation(const Memory &memory, std::string_view asked) {
    if (asked.empty())
      return honoured();
    if (memory.port != nullptr && memory.port->protocol != Protocol::AxiLite)
      return ignored("the RAM is outside the design");
    if (!llvm::is_contained({"bram", "uram", "lutram"}, asked))
      return ignored("weir builds bram, uram and lutram");
    const Ram::Style style = asked == "bram"   ? Ram::Style::Block
                             : asked == "uram" ? Ram::Style::Ultra
                                               : Ram::Style::Distributed;
    const auto own = llvm::make_filter_range(netlist.rams,
                                             [&](const Ram &ram) { return ram.memory == &memory; });
    if (own.empty())
      return relaxed(fmt::format("'{}' needs no RAM", memory.name));
    return honouredIf(llvm::all_of(own, [&](const Ram &ram) { return ram.style == style; }),
                      relaxed(fmt::format("{} cannot serve it on this device", asked)));
  }

  void judgeChannel(const Pragma &pragma, const Channel &channel) {
    const std::string &name = pragma.name;
    const std::string type = wordOf(pragma, "type");
    if (name == "stream" && channel.port != nullptr) {
      findings.judge(pragma, ignored("a port's FIFO is outside the design"));
    } else if (name == "stream") {
      findings.judge(pragma, honoured());
      findings.judgeOptions(pragma, honouredIf(type == "fifo", relaxed("it is a FIFO")),
                            {"type", "off"});
      findings.judgeOptions(
          pragma,
          honouredIf(channel.depth == numberOf(pragma, "depth"),
                     relaxed(fmt::format("'{}' is {} deep", channel.name, channel.depth))),
          {"depth"});
    } else if (name == "bind_storage" && type == "fifo" && channel.port == nullptr) {
      findings.judge(pragma, honoured(), {"type"});
      findings.judgeOptions(pragma,
                            honouredIf(bindingOf(pragma).implementation.empty(),
                                       ignored("a FIFO's size decides what it is made of")),
                            {"impl"});
    } else if (name == "aggregate" || name == "stable") {
      findings.judge(pragma, honoured(), {"compact", "off"});
    } else if (name == "disaggregate") {
      findings.judge(pragma, ignored("a struct in a stream stays one word"));
    } else if (isPartition(pragma)) {
      findings.judge(pragma, relaxed("each stream is a FIFO of its own"),
                     {"type", "factor", "dim", "off"});
    }
  }

  const Kernel &kernel;
  const hardware::Netlist &netlist;
  Findings &findings;
  std::vector<Memory *> memories;
};

/// For a pragma that is moot, since its variable has become something else than a memory.
void judgeMoot(const Pragma &pragma, const std::string &reason, Findings &findings) {
  if (isPartition(pragma) || !bindingOf(pragma).type.empty() ||
      llvm::is_contained({"aggregate", "disaggregate", "array_stencil", "stable", "stream"},
                         llvm::StringRef(pragma.name)))
    findings.judge(pragma, relaxed(reason),
                   {"type", "factor", "dim", "off", "core", "impl", "latency", "depth", "compact"});
}

/// Empty if nothing shows what became of it.
std::string_view fateOf(const Memory &memory) {
  if (memory.replacement == Replacement::Search)
    return "is sorted, and became a binary search";
  if (memory.replacement != Replacement::None)
    return "moves as a stream";
  if (memory.role == Memory::Role::Rom)
    return "is folded into constants";
  return memory.isRegisters() ? "is in registers" : "";
}

void judgeFormerMemory(const Pragma &pragma, const Memory &memory, Findings &findings) {
  if (pragma.name == "reuse" || pragma.name == "array_stencil")
    findings.judge(pragma, judgeReuse(pragma, memory), {"off"});
  else if (pragma.name == "reset")
    findings.judge(pragma,
                   memory.isStatic ? relaxed("nothing reads it") : judgeReset(pragma, memory),
                   {"off"});
  else if (isPartition(pragma) && memory.isRegisters() && memory.replacement == Replacement::None)
    findings.judge(pragma, judgeBanks(pragma, memory), {"type", "factor", "dim", "off"});
  else if (!fateOf(memory).empty())
    judgeMoot(pragma, fmt::format("'{}' {}", memory.name, fateOf(memory)), findings);
}

} // namespace

Verdict judgeStorageType(const Kernel &kernel, const Memory &memory, std::string_view type) {
  if (memory.port != nullptr && memory.port->protocol != Protocol::Memory)
    return ignored("its port's protocol decides how it is reached");
  if (storageTypeNamed(type) == StorageType::Automatic)
    return ignored("it is no kind of RAM");
  if (memory.storage != storageTypeNamed(type))
    return ignored("another pragma gives it a type");
  std::set<unsigned> reading;
  std::set<unsigned> writing;
  size_t loads = 0;
  for (const Op *access : accessesOf(kernel.body->top, memory)) {
    (access->is(Opcode::Load) ? reading : writing).insert(kernel.schedule()[*access].port);
    loads += access->is(Opcode::Load) ? 1 : 0;
  }
  if (type.starts_with("rom") && !writing.empty())
    return ignored(fmt::format("'{}' is written", memory.name));
  const std::optional<RamPorts> ports = ramPortsOf(memory);
  if (!ports)
    return honouredIf(type == "rom_np" || loads <= (type.ends_with("1p") ? 1 : 2),
                      relaxed("each load has a copy of the ROM"));
  return honouredIf(reading.size() <= ports->reads && writing.size() <= ports->writes,
                    ignored("the design uses more ports"));
}

Verdict judgeLatency(const Kernel &kernel, const Memory &memory, const Pragma &pragma) {
  const std::optional<uint64_t> asked = numberOf(pragma, "latency");
  for (const Op *access : accessesOf(kernel.body->top, memory))
    if (asked && access->is(Opcode::Load) && kernel.schedule()[*access].latency != asked)
      return (*asked == 0 || memory.isRegisters() ? relaxed : ignored)(fmt::format(
          "a load of '{}' has latency {}", memory.name, kernel.schedule()[*access].latency));
  return honoured();
}

void judgeStorage(const Kernel &kernel, const hardware::Netlist &netlist, bool remains,
                  Findings &findings) {
  if (!remains)
    return StorageJudge(kernel, netlist, findings).run();
  for (const Memory &memory : kernel.memories)
    for (const Pragma *pragma : memory.pragmas)
      judgeFormerMemory(*pragma, memory, findings);
  Pragmas withoutStorage = kernel.topPragmas;
  for (const Port &port : kernel.ports)
    attach(withoutStorage, port.pragmas);
  for (const Pragma *pragma : withoutStorage)
    if (pragma->name == "fence")
      findings.judge(*pragma, honoured());
    else
      judgeMoot(*pragma, fmt::format("'{}' needs no storage", pragma->variable), findings);
}

} // namespace weir::audit
