#include "weir/Schedule/AccessOrder.h"

#include <fmt/format.h>

namespace weir {
namespace {

/// The cycles, from the start of a loop's run, in which a word was last loaded and stored.
struct Word {
  uint64_t run = 0;
  std::optional<uint64_t> loaded;
  std::optional<uint64_t> stored;
  uint64_t storingIteration = 0;
};

} // namespace

std::function<void(const Interpreter::Access &)> watchAccessOrder(const Schedule &schedule) {
  return [&schedule, words = std::map<std::pair<const Memory *, uint64_t>, Word>()](
             const Interpreter::Access &access) mutable {
    const Op &op = *access.op;
    if (!access.loop || schedule[*access.loop->info].ii == 0 ||
        op.memory->role == Memory::Role::Rom)
      return;
    Word &word = words[{op.memory, access.address}];
    if (word.run != access.run)
      word = {access.run};
    const uint64_t cycle =
        (access.iteration * schedule[*access.loop->info].ii) + schedule[op].cycle;
    const bool isStore = op.is(Opcode::Store);
    // Of several stores to a register in one cycle, the last wins.
    const bool mayTie =
        isStore && op.memory->isRegisters() && word.storingIteration == access.iteration;
    if ((mayTie ? word.stored > cycle : word.stored >= cycle) || (isStore && word.loaded > cycle))
      bug(op.location, fmt::format("in iteration {} of '{}', this {} of element {} of '{}' passes "
                                   "an earlier access",
                                   access.iteration, access.loop->info->name, nameOf(op.opcode),
                                   access.address, op.memory->name));
    if (isStore)
      word = {access.run, word.loaded, cycle, access.iteration};
    else
      word.loaded = std::max(word.loaded.value_or(0), cycle);
  };
}

} // namespace weir
