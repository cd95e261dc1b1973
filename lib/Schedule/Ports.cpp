#include "Ports.h"

#include "Sharing.h"
#include "weir/Analysis/Dependence.h"
#include "weir/Graph/Pragmas.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>

namespace weir::schedule {

bool Ports::isLimited(const Op &op) const {
  return delays.unitOf(op) != 0 ||
         (op.isAccess() && busPortOf(op) == nullptr && ramPortsOf(*op.memory).has_value());
}

std::vector<Ports::Use> &Ports::usesAt(const Op &access, unsigned cycle) {
  return slots[{access.memory, delays.unitOf(access), ii == 0 ? cycle : cycle % ii}];
}

llvm::SmallVector<unsigned, 2> Ports::candidatesFor(const Op &access) const {
  if (const unsigned unit = delays.unitOf(access))
    return {unit};
  const Memory &memory = *access.memory;
  const bool isStore = access.is(Opcode::Store);
  const RamPorts ports = ramPortsOf(memory).value_or(RamPorts{});
  if (ports.count == 1)
    return {0};
  if (!isStore && ports.reads == 1)
    return {1};
  if (isStore && (ports.writes == 1 || (memory.port == nullptr && !allowsTwoWriters)))
    return {0};
  if (isStore || (memory.port != nullptr && memory.storage != StorageType::Ram2P))
    return {0, 1};
  return {1, 0};
}

std::optional<unsigned> Ports::reserve(const Op &access, unsigned cycle) {
  for (const unsigned port : candidatesFor(access)) {
    auto clashes = [&](const Use &use) {
      if (!access.isAccess())
        return use.cycle != cycle || !areTwins(access, *use.access);
      return use.port == port && mayShareBank(access, *use.access) &&
             (use.cycle != cycle || !areExclusive(access.predicate, use.access->predicate));
    };
    const unsigned interval = delays.intervalOf(access);
    const auto isFree = [&](unsigned later) {
      return llvm::none_of(usesAt(access, cycle + later), clashes);
    };
    if ((ii == 0 || interval <= ii) && llvm::all_of(llvm::seq(interval), isFree)) {
      reserve(access, cycle, port);
      return port;
    }
  }
  return std::nullopt;
}

void Ports::reserve(const Op &access, unsigned cycle, unsigned port) {
  for (const unsigned later : llvm::seq(delays.intervalOf(access)))
    usesAt(access, cycle + later).push_back({&access, cycle, port});
}

void Ports::release(const Op &access, unsigned cycle) {
  for (const unsigned later : llvm::seq(delays.intervalOf(access)))
    std::erase_if(usesAt(access, cycle + later),
                  [&](const Use &use) { return use.access == &access; });
}

} // namespace weir::schedule
