#include "Ports.h"

#include "Problem.h"
#include "weir/Analysis/Dependence.h"
#include "weir/Graph/Pragmas.h"

#include <llvm/ADT/STLExtras.h>

namespace weir::schedule {

bool Ports::isLimited(const Op &op) const {
  return delays.multiplierOf(op) != 0 ||
         (op.isAccess() && busPortOf(op) == nullptr && ramPortsOf(*op.memory).has_value());
}

std::vector<Ports::Use> &Ports::usesAt(const Op &access, unsigned cycle) {
  return slots[{access.memory, ii == 0 ? cycle : cycle % ii}];
}

llvm::SmallVector<unsigned, 2> Ports::candidatesFor(const Op &access) const {
  if (const unsigned multiplier = delays.multiplierOf(access))
    return {multiplier};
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
      if (use.port != port || !access.isAccess())
        return use.port == port;
      return mayShareBank(access, *use.access) &&
             (use.cycle != cycle || !areExclusive(access.predicate, use.access->predicate));
    };
    if (llvm::none_of(usesAt(access, cycle), clashes)) {
      reserve(access, cycle, port);
      return port;
    }
  }
  return std::nullopt;
}

void Ports::reserve(const Op &access, unsigned cycle, unsigned port) {
  usesAt(access, cycle).push_back({&access, cycle, port});
}

void Ports::release(const Op &access, unsigned cycle) {
  std::erase_if(usesAt(access, cycle), [&](const Use &use) { return use.access == &access; });
}

} // namespace weir::schedule
