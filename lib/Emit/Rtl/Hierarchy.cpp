#include "Hierarchy.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

namespace weir::rtl {
namespace {

using namespace hardware;

/// The innermost part that holds both. `a` may be null.
Part *commonPart(Part *a, Part *b) {
  while (a != nullptr && a != b) {
    if (a->depth < b->depth)
      std::swap(a, b);
    a = a->parent;
  }
  return b;
}

const Net &firstOutputOf(const Ram &ram) {
  return *llvm::find_if(ram.ports, [](const Ram::Access &port) { return port.readData; })->readData;
}

/// Puts the nets in order, and drops the parts that have no effect.
void tidy(Part &part) {
  llvm::sort(part.nets, [](const Net *a, const Net *b) { return a->id < b->id; });
  part.nets.erase(llvm::unique(part.nets), part.nets.end());
  std::erase_if(part.children, [](const Part *child) { return child->outputs.empty(); });
  for (Part *child : part.children)
    tidy(*child);
}

} // namespace

bool isClockOrReset(const Net &net) {
  return net.kind == Net::Kind::Pin &&
         (net.name == "ap_clk" || net.name == "ap_rst" || net.name == "ap_rst_n");
}

Hierarchy::Hierarchy(const Kernel &kernel, const Netlist &source)
    : live(source.liveNets(true)), crosses(source.nets.size()), netlist(source), callees(kernel),
      parts(1), owners(source.nets.size()), isInverter(source.nets.size()) {
  findUsers(kernel.body->top, nullptr);
  for (const Net &net : netlist.nets)
    owners[net.id] = net.kind == Net::Kind::Pin ? &top() : partOf(net.purpose);
  for (const Ram &ram : netlist.rams) {
    if (!isLive(ram, live))
      continue;
    Part *home = owners[firstOutputOf(ram).id];
    home->rams.push_back(&ram);
    for (const Ram::Access &port : ram.ports)
      if (port.readData)
        owners[port.readData->id] = home;
  }
  for (const Instance &block : netlist.blocks)
    if (live[block.output->id])
      owners[block.output->id]->blocks.push_back(&block);
  sinkRegisters();
  raiseSharedLogic();
  findInverters();
  for (const Net &net : netlist.nets)
    if (live[net.id] && !net.isStatic())
      owners[net.id]->nets.push_back(&net);
  forEachUse([&](const Net &net, Part *user) { connect(net, user); });
  tidy(top());
}

void Hierarchy::findUsers(const Region &region, const TaskInfo *around) {
  for (const Op *op : region) {
    if (op->memory != nullptr && op->memory->port == nullptr)
      users[op->memory].insert(around);
    if (op->channel != nullptr && op->channel->port == nullptr)
      users[op->channel].insert(around);
    if (op->is(Opcode::Loop))
      findUsers(op->loop->body, around);
    for (const Task *task : op->tasks) {
      users[callees[task->info]].insert(around);
      findUsers(task->body, callees[task->info]);
    }
  }
}

/// Each thing lies in the innermost part that holds all its users. Ports have none.
Part *Hierarchy::partOf(Purpose purpose) {
  if (const auto *task = llvm::dyn_cast_if_present<const TaskInfo *>(purpose))
    purpose = callees[task];
  const auto found = users.find(purpose);
  if (purpose.isNull() || found == users.end())
    return &top();
  if (Part *known = homes.lookup(purpose))
    return known;
  Part *around = nullptr;
  for (const TaskInfo *user : found->second)
    around = commonPart(around, partOf(user));
  Part part{.parent = around, .depth = around->depth + 1};
  if (const auto *task = llvm::dyn_cast<const TaskInfo *>(purpose)) {
    part.kind = task->function.empty() ? task->name : task->function;
    part.name = task->name;
    part.location = task->location;
  } else if (const auto *fifo = llvm::dyn_cast<const Channel *>(purpose)) {
    part.kind = fmt::format("fifo_w{}_d{}", fifo->element.width, fifo->depth);
    part.name = fifo->name + "_fifo";
  } else {
    return homes[purpose] = around;
  }
  return homes[purpose] = around->children.emplace_back(&parts.emplace_back(std::move(part)));
}

void Hierarchy::forEachUse(llvm::function_ref<void(const Net &, Part *)> visit) {
  for (const Net &net : netlist.nets)
    if (live[net.id] && !net.isStatic() && !isInverter[net.id])
      for (const Bits operand : net.operands)
        visit(*operand, owners[net.id]);
  for (Part &part : parts) {
    for (const Ram *ram : part.rams)
      for (const Bits input : inputsOf(*ram))
        visit(*input, &part);
    for (const Instance *block : part.blocks)
      for (const auto &[pin, input] : block->inputs)
        visit(*input, &part);
  }
  for (const Netlist::Output &output : netlist.outputs)
    visit(*output.value, &top());
  for (const Message &message : netlist.messages) {
    visit(*message.when, &top());
    for (const Bits argument : message.arguments)
      visit(*argument, &top());
  }
}

/// A register that was made ahead of the task that drives it belongs to that task.
void Hierarchy::sinkRegisters() {
  for (const Net &net : netlist.nets)
    if (net.kind == Net::Kind::Register && live[net.id] &&
        net.operands.front()->kind == Net::Kind::Logic && !net.operands.front()->isStatic())
      if (Part *driver = owners[net.operands.front()->id]; driver->parent == owners[net.id])
        owners[net.id] = driver;
}

/// The inverse of a bit is printed wherever it is used, so that it needs no port.
void Hierarchy::findInverters() {
  for (const Net &net : netlist.nets)
    isInverter[net.id] =
        net.is(Opcode::Not) && !net.isStatic() && net.totalBits() == 1 && net.name.empty();
  // These need a name for their operand.
  for (const Net &net : netlist.nets)
    if (net.is(Opcode::SExt) || net.is(Opcode::Extract) || net.is(Opcode::Pick))
      isInverter[net.operands.front()->id] = false;
  for (const Message &message : netlist.messages)
    for (const Bits argument : message.arguments)
      isInverter[argument->id] = false;
}

/// Equal logic is built once, for whichever task asks first. If it reads nothing of that task, it
/// moves up to where all its users are, so that the first task is like the others.
void Hierarchy::raiseSharedLogic() {
  std::vector<bool> isLoose(netlist.nets.size());
  for (const Net &net : netlist.nets)
    isLoose[net.id] = net.kind == Net::Kind::Logic && llvm::all_of(net.operands, [&](Bits operand) {
                        return operand->isStatic() || isLoose[operand->id] ||
                               owners[operand->id] != owners[net.id];
                      });
  const auto raise = [&](const Net &net, Part *user) {
    if (isLoose[net.id])
      owners[net.id] = commonPart(owners[net.id], user);
  };
  forEachUse(raise);
  for (const Net &net : llvm::reverse(netlist.nets))
    if (live[net.id] && isLoose[net.id])
      for (const Bits operand : net.operands)
        raise(*operand, owners[net.id]);
}

void Hierarchy::connect(const Net &net, Part *user) {
  if (net.kind == Net::Kind::Table)
    user->nets.push_back(&net);
  if (isInverter[net.id]) {
    const Net &bit = *net.operands.front();
    crosses[bit.id] = crosses[bit.id] || owners[net.id] != user;
    return connect(bit, user);
  }
  if (net.isStatic() || owners[net.id] == user || isClockOrReset(net))
    return;
  crosses[net.id] = true;
  const Part *meeting = commonPart(owners[net.id], user);
  for (Part *part = owners[net.id]; part != meeting; part = part->parent)
    part->outputs.insert(&net);
  for (Part *part = user; part != meeting; part = part->parent)
    part->inputs.insert(&net);
}

} // namespace weir::rtl
