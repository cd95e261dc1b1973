// Pragmas about arrays and streams.
#include "StoragePragmas.h"

#include "weir/Graph/Pragmas.h"

#include <fmt/format.h>

namespace weir::frontend {
namespace {

void partition(const PragmaUse &use, const Subject &subject, Pragma &pragma, PragmaLog &log) {
  const std::string type = use.source.word("type");
  const bool isComplete = type.empty() || type == "complete";
  const uint64_t dimension = log.count(use, "dim", 0).value_or(1);
  const auto factor = isComplete ? std::nullopt : log.count(use, "factor");
  if (!isComplete && !use.source.find("factor") && !use.source.has("off"))
    log.reject(pragma, "malformed-pragma", fmt::format("a {} split needs 'factor'", type),
               "add factor=N, the number of banks");
  if (!pragma.problem.empty() || subject.isInPortWord)
    return;

  size_t most = 0;
  for (Memory *memory : subject.memories) {
    const size_t rank = memory->dimensions.size();
    most = std::max(most, rank - subject.outerDimensions);
    // A port whose word is an array has been reshaped already.
    if (memory->port && (memory->port->protocol == Protocol::AxiMaster ||
                         memory->port->element.kind == DataType::Kind::Array))
      return;
    if (use.source.has("off")) {
      memory->allowsAutomaticBanking = false;
      continue;
    }
    for (size_t at = subject.outerDimensions; at < rank; ++at) {
      if (dimension != 0 && at != subject.outerDimensions + dimension - 1)
        continue;
      const uint64_t size = memory->dimensions[at].size;
      memory->requestedSplits.resize(rank);
      memory->requestedSplits[at] =
          isComplete || *factor >= size
              ? Split{Split::Kind::Complete, size}
              : Split{type == "block" ? Split::Kind::Block : Split::Kind::Cyclic, *factor};
    }
  }
  if (most != 0 && dimension > most)
    log.reject(pragma, "pragma-value",
               fmt::format("'{}' has no dimension {}", use.source.word("variable"), dimension),
               fmt::format("use a dimension from 1 to {}, or 0 for all", most));
}

void setDepth(const PragmaUse &use, const Subject &subject, PragmaLog &log) {
  const auto depth = log.count(use, "depth", 0);
  if (depth.value_or(0) == 0)
    return;
  for (Channel *channel : subject.channels)
    channel->requestedDepth = depth;
  if (!use.source.find("type") || use.source.word("type") == "fifo")
    for (Memory *memory : subject.memories)
      memory->requestedDepth = depth;
}

void bindStorage(const PragmaUse &use, const Subject &subject, Pragma &pragma, PragmaLog &log) {
  const auto [type, implementation] = bindingOf(pragma);
  if (type.empty() || type == "fifo")
    return;
  if (storageTypeNamed(type) == StorageType::Automatic)
    return log.reject(
        pragma, "malformed-pragma", fmt::format("'{}' is no kind of storage", type),
        "use ram_1p, ram_2p, ram_s2p, ram_t2p, ram_1wnr, rom_1p, rom_2p, rom_np or fifo");
  const unsigned latency = log.readLatency(use);
  for (Memory *memory : subject.memories) {
    memory->storage = storageTypeNamed(type);
    memory->storageImpl = implementation;
    if (latency != 0)
      memory->readLatency = latency;
  }
}

/// Each word of a RAM that is reset needs a flag, and Verilator's limit on a vector is this.
constexpr uint64_t mostResetWords = 1 << 16;

} // namespace

void resetStatics(PragmaLog &log) {
  for (Memory &memory : log.kernel.memories) {
    if (!memory.isStatic || findPragma(memory.pragmas, "reset"))
      continue;
    memory.isReset = memory.elements() <= mostResetWords;
    if (!memory.isReset)
      log.diagnostics.report(warning(
          "setting-ignored", memory.location,
          fmt::format("'{}' has too many words for 'config_rtl -reset' to restore", memory.name)));
  }
}

void applyStoragePragma(const PragmaUse &use, const Subject &subject, Pragma &pragma,
                        PragmaLog &log) {
  if (use.is("bind_storage") || use.is("resource"))
    return bindStorage(use, subject, pragma, log);
  if (use.is("array_partition") || use.is("array_reshape")) {
    partition(use, subject, pragma, log);
  } else if (use.is("stream")) {
    setDepth(use, subject, log);
  } else if (use.is("partition")) {
    for (Memory *memory : subject.memories)
      memory->allowsAutomaticBanking = false;
  } else if (use.is("reuse") || use.is("array_stencil")) {
    const Memory::Reuse wanted =
        use.is("reuse") ? Memory::Reuse::Required : Memory::Reuse::Automatic;
    for (Memory *memory : subject.memories)
      memory->reuse = use.source.has("off") ? Memory::Reuse::Off : wanted;
  } else if (use.is("reset")) {
    for (Memory *memory : subject.memories)
      memory->isReset =
          memory->isStatic && !use.source.has("off") && memory->elements() <= mostResetWords;
  }
}

} // namespace weir::frontend
