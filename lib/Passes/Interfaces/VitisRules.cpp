#include "weir/Passes/VitisRules.h"

#include "weir/Analysis/VitisRules.h"
#include "weir/Graph/Pragmas.h"

#include <fmt/format.h>

namespace weir {
namespace {

/// Arithmetic is left out, as the library's own takes more bits than its operands have.
void checkWidth(const Op &op, Diagnostics &diagnostics) {
  const unsigned width = op.memory               ? op.memory->element.width
                         : op.channel            ? op.channel->element.width
                         : op.is(Opcode::Insert) ? op.width()
                                                 : 0;
  if (width > widestVitisWord)
    diagnostics.report(error("vitis-rule", op.location,
                             fmt::format("this word has {} bits, and Vitis takes at most {}", width,
                                         widestVitisWord))
                           .help("use an array of narrower words"));
}

uint64_t channelOf(const Port &port) {
  for (const Pragma *pragma : port.pragmas)
    if (const auto channel = numberOf(*pragma, "channel"))
      return *channel;
  return 0;
}

} // namespace

void checkVitisRules(Kernel &kernel, PassContext &context) {
  if (context.infer)
    return;
  walk(kernel.body->top, [&](const Op &op) { checkWidth(op, context.diagnostics); });
  forEachBundleClash(kernel, [&](const Op &first, const Op &second) {
    const Port &port = *second.memory->port;
    if (channelOf(port) == channelOf(*first.memory->port))
      context.diagnostics.report(
          error("vitis-rule", second.location,
                fmt::format("two tasks {} bundle '{}', which Vitis refuses",
                            second.is(Opcode::Load) ? "read" : "write", port.bundle))
              .note(first.location, "the other is here")
              .help("give each task a port with a 'bundle=' or 'channel=' of its own"));
  });
}

} // namespace weir
