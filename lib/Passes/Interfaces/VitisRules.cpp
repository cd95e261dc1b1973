#include "weir/Passes/VitisRules.h"

#include "weir/Analysis/VitisRules.h"

#include <fmt/format.h>

#include <map>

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

void checkBundles(const Op &region, Diagnostics &diagnostics) {
  std::map<std::pair<std::string, Opcode>, std::pair<const Task *, const Op *>> users;
  for (const Task *task : region.tasks)
    walk(task->body, [&](const Op &op) {
      const Port *port = op.isAccess() ? op.memory->port : nullptr;
      if (!port || port->protocol != Protocol::AxiMaster)
        return;
      const auto [owner, first] =
          users.try_emplace({port->bundle, op.opcode}, task, &op).first->second;
      if (owner != task)
        diagnostics.report(error("vitis-rule", op.location,
                                 fmt::format("two tasks {} bundle '{}', which Vitis refuses",
                                             op.is(Opcode::Load) ? "read" : "write", port->bundle))
                               .note(first->location, "the other is here")
                               .help("give each task a 'bundle=' of its own"));
    });
}

} // namespace

void checkVitisRules(Kernel &kernel, PassContext &context) {
  if (context.infer)
    return;
  walk(kernel.body->top, [&](const Op &op) {
    checkWidth(op, context.diagnostics);
    checkBundles(op, context.diagnostics);
  });
}

} // namespace weir
