#include "Presence.h"

#include <llvm/ADT/STLExtras.h>

namespace weir::hardware {
namespace {

double shareOfNonzero(const Net &net) {
  return 1 - (static_cast<double>(llvm::count_if(net.values, std::mem_fn(&llvm::APInt::isZero))) /
              static_cast<double>(net.values.size()));
}

/// `varying` is that of each operand.
Presence presenceOfLogic(const Net &net, llvm::ArrayRef<double> varying) {
  const auto *constant = llvm::find_if(net.operands, [](Bits each) { return each->isStatic(); });
  const double most = *llvm::max_element(varying);
  if (net.is(Opcode::Select) && net.operands[0]->isStatic()) {
    const double taken = shareOfNonzero(*net.operands[0]);
    return {(taken * varying[1]) + ((1 - taken) * varying[2])};
  }
  if ((net.is(Opcode::And) || net.is(Opcode::Mul)) && constant != net.operands.end()) {
    const double kept = most * shareOfNonzero(**constant);
    return {kept, kept};
  }
  if ((net.is(Opcode::Add) || net.is(Opcode::Sub)) && constant == net.operands.end()) {
    // Most differences are sums, written so that synthesis keeps their carry chains apart.
    const double both = varying[0] * varying[1];
    return {varying[0] + varying[1] - both, both};
  }
  return {most, most};
}

} // namespace

std::vector<Presence> findPresences(const Netlist &netlist) {
  std::vector<Presence> presences(netlist.nets.size());
  for (const Net &net : netlist.nets) {
    Presence &presence = presences[net.id];
    if (net.isStatic()) {
      presence.varying = 0;
    } else if (net.kind == Net::Kind::Logic) {
      llvm::SmallVector<double, 3> varying;
      for (const Bits operand : net.operands)
        varying.push_back(presences[operand->id].varying);
      presence = presenceOfLogic(net, varying);
    } else if (net.kind == Net::Kind::Register && !net.operands.empty() &&
               !net.operands[0]->isStatic() && net.operands[0]->id < net.id) {
      presence.varying = presence.built = presences[net.operands[0]->id].varying;
    }
  }
  return presences;
}

} // namespace weir::hardware
