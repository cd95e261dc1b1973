#include "weir/Schedule/Combinational.h"

#include "weir/Analysis/Uses.h"

#include <llvm/ADT/STLExtras.h>

namespace weir {

bool isCombinational(const Kernel &kernel) {
  const Region &top = kernel.body->top;
  const auto isPlainPin = [&](const Port &port) {
    if (port.channel || port.isVolatile || port.isRegistered || !port.bundle.empty())
      return false;
    if (port.passing == Port::Passing::Return)
      return true;
    if (port.memory && !port.memory->dimensions.empty())
      return false;
    if (!port.isWritten)
      return port.protocol == Protocol::None;
    // Without a valid bit, an output must hold its value after the call.
    return (port.protocol == Protocol::Valid || port.protocol == Protocol::OutValid) &&
           !port.isRead && accessesOf(top, *port.memory).size() == 1;
  };
  const auto isLogic = [](const Op *op) {
    return !op->isEffect() ||
           (op->isAccess() && (op->memory->port || op->memory->role == Memory::Role::Rom));
  };
  return kernel.control == BlockProtocol::Handshake && kernel.controlBundle.empty() &&
         !kernel.pipelinePragma && llvm::all_of(top, isLogic) &&
         kernel.schedule().lengthOf(top) <= 1 && llvm::all_of(kernel.ports, isPlainPin);
}

} // namespace weir
