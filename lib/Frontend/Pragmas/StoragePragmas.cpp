// Pragmas about arrays and streams.
#include "Pragmas.h"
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
  if (pragma.status == Pragma::Status::Ignored || subject.isInPortWord)
    return;

  size_t most = 0;
  for (Memory *memory : subject.memories) {
    const size_t rank = memory->dimensions.size();
    most = std::max(most, rank - subject.outerDimensions);
    if (memory->port && memory->port->protocol == Protocol::AxiMaster)
      return log.ignore(pragma, "an m_axi port cannot be split");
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
      if (!llvm::is_contained(memory->partitionPragmas, &pragma))
        memory->partitionPragmas.push_back(&pragma);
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

/// Returns false if `resource` names an operator.
bool bindStorage(const PragmaUse &use, const Subject &subject, Pragma &pragma, PragmaLog &log) {
  std::string type = llvm::StringRef(use.source.word("type")).lower();
  std::string implementation = llvm::StringRef(use.source.word("impl")).lower();
  if (use.is("resource")) {
    const std::string core = llvm::StringRef(use.source.word("core")).lower();
    if (!core.starts_with("ram_") && !core.starts_with("rom_"))
      return false;
    const size_t end = core.find('_', 4);
    type = core.substr(0, end);
    implementation = end == std::string::npos ? "" : core.substr(end + 1);
  }
  if (type == "fifo" || !subject.channels.empty())
    return false;
  if (!llvm::is_contained(
          {"ram_1p", "ram_1wnr", "ram_2p", "ram_s2p", "ram_t2p", "rom_1p", "rom_2p", "rom_np"},
          llvm::StringRef(type))) {
    log.reject(pragma, "malformed-pragma", fmt::format("'{}' is no kind of storage", type),
               "use ram_1p, ram_2p, ram_s2p, ram_t2p, ram_1wnr, rom_1p, rom_2p, rom_np or fifo");
    return true;
  }
  for (Memory *memory : subject.memories) {
    memory->storageType = type;
    memory->storage = storageTypeNamed(type);
    memory->storageImpl = implementation == "auto" ? "" : implementation;
  }
  return true;
}

} // namespace

bool applyStoragePragma(const PragmaUse &use, const Subject &subject, Pragma &pragma,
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
  } else if (use.is("aggregate") || use.is("disaggregate")) {
    const bool isPort = llvm::any_of(subject.memories, [](Memory *memory) { return memory->port; });
    if (isPort && use.is("disaggregate"))
      log.ignore(pragma, "a struct at a port stays one word");
    else if (!isPort && use.is("aggregate") && subject.memories.size() > 1)
      PragmaLog::relax(pragma, "each member has a memory of its own, so all can be read at once");
  } else {
    return false;
  }
  return true;
}

} // namespace weir::frontend
