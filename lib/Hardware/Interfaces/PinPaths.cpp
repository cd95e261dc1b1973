#include "weir/Hardware/PinPaths.h"

#include "Hardware/Storage/Stream.h"
#include "weir/Graph/AxiPaths.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVectorExtras.h>

#include <set>

namespace weir::hardware {
namespace {

/// The pins of one valid/ready handshake.
struct Link {
  enum class Cut { None, Skid, Slice };

  std::string name;
  bool isInput = false;
  std::string valid;
  std::string ready;
  std::vector<std::string> payload;
  Cut cut = Cut::None;
};

using Nets = llvm::DenseSet<const Net *>;

/// What a net follows within a cycle.
llvm::SmallVector<Bits, 3> logicInputsOf(const Net &net) {
  if (net.kind == Net::Kind::Register)
    return {};
  if (net.ram != nullptr)
    for (const Ram::Access &port : net.ram->ports)
      if (port.readData && &*port.readData == &net && !port.readEnable)
        return {port.address};
  return net.operands;
}

class PathCutter {
public:
  PathCutter(Netlist &target, const Kernel &kernel) : netlist(target) {
    for (const Port &port : llvm::make_filter_range(kernel.ports, needsPathsCut)) {
      Link link{port.rtlName, !port.isWritten, port.rtlName + "_TVALID", port.rtlName + "_TREADY"};
      for (const AxisField &field : axisFields(port))
        link.payload.push_back(port.rtlName + field.suffix);
      add(std::move(link));
    }
    for (const MasterBundle &bundle : masterBundles(kernel)) {
      const std::string pins = "m_axi_" + bundle.name + "_R";
      add({bundle.name + "_r",
           true,
           pins + "VALID",
           pins + "READY",
           {pins + "DATA", pins + "LAST"}});
    }
  }

  Bits run(bool mayHoldOutputs) {
    plan(mayHoldOutputs);
    netlist.beginSection("Registers that keep the AXI pins apart");
    // The logic is copied while it still starts at the pins.
    for (const Link &link : inputs)
      if (link.cut == Link::Cut::None) {
        llvm::DenseMap<const Net *, Bits> made{
            {&*netlist.input(link.valid), netlist.boolean(true)}};
        *output(link.ready) = substitute(*output(link.ready), made);
      }
    Bits isHolding = netlist.boolean(false);
    for (const Link &link : outputs)
      if (link.cut != Link::Cut::None)
        isHolding = isHolding | cutOutput(link);
    for (const Link &link : inputs)
      if (link.cut != Link::Cut::None)
        cutInput(link);
    return isHolding;
  }

private:
  void add(Link link) {
    if (output(link.isInput ? link.ready : link.valid) != nullptr)
      (link.isInput ? inputs : outputs).push_back(std::move(link));
  }

  /// Null if nothing drives it.
  Bits *output(const std::string &name) {
    const auto found = llvm::find_if(
        netlist.outputs, [&](const Netlist::Output &each) { return each.signal.name == name; });
    return found == netlist.outputs.end() ? nullptr : &found->value;
  }

  Nets coneOf(llvm::ArrayRef<std::string> names) {
    Nets cone;
    auto pending =
        llvm::map_to_vector(names, [&](const std::string &name) { return *output(name); });
    while (!pending.empty())
      if (const Bits net = pending.pop_back_val(); net && cone.insert(&*net).second)
        llvm::append_range(pending, logicInputsOf(*net));
    return cone;
  }

  bool reaches(const Nets &cone, llvm::ArrayRef<std::string> pins) {
    return llvm::any_of(
        pins, [&](const std::string &pin) { return cone.contains(&*netlist.input(pin)); });
  }

  unsigned widthOf(const Link &link) {
    unsigned width = 0;
    for (const std::string &pin : link.payload)
      width += (link.isInput ? netlist.input(pin) : *output(pin)).width();
    return width;
  }

  void plan(bool mayHoldOutputs) {
    // The schedule keeps most words of inputs out of the cycle in which an output is written.
    for (const Link &out : outputs) {
      std::vector<std::string> pins = out.payload;
      pins.push_back(out.valid);
      const Nets cone = coneOf(pins);
      for (Link &in : inputs)
        if (reaches(cone, in.payload) || reaches(cone, in.valid))
          in.cut = Link::Cut::Slice;
    }
    // A stall can be cut at either of its ends.
    std::set<Link *> stalled;
    std::set<Link *> stalling;
    for (Link &in : inputs) {
      const Nets cone = coneOf(in.ready);
      const auto decides = [&](const Link &other) {
        return other.cut != Link::Cut::Slice &&
               (reaches(cone, other.payload) || (&other != &in && reaches(cone, other.valid)));
      };
      if (in.cut == Link::Cut::None && llvm::any_of(inputs, decides))
        in.cut = Link::Cut::Skid;
      for (Link &out : outputs)
        if (in.cut == Link::Cut::None && reaches(cone, out.ready)) {
          stalled.insert(&in);
          stalling.insert(&out);
        }
    }
    int64_t saving = 0;
    for (const Link *link : llvm::concat<Link *const>(stalled, stalling))
      saving += link->isInput ? widthOf(*link) : -int64_t{widthOf(*link)};
    for (Link *link : mayHoldOutputs &&saving >= 0 ? stalling : stalled)
      link->cut = Link::Cut::Skid;
  }

  /// `net` with the replacements that `made` starts with. TREADY need not wait for its TVALID.
  Bits substitute(Bits net, llvm::DenseMap<const Net *, Bits> &made) {
    if (const Bits known = made.lookup(&*net))
      return known;
    Bits result = net;
    if (net->kind == Net::Kind::Logic || (net->kind == Net::Kind::Wire && !net->operands.empty())) {
      llvm::SmallVector<Bits, 3> operands;
      for (const Bits operand : net->operands)
        operands.push_back(substitute(operand, made));
      if (operands != net->operands)
        result = net->kind == Net::Kind::Wire ? operands[0] : rebuild(*net, operands);
    }
    return made[&*net] = result;
  }

  Bits rebuild(const Net &net, llvm::ArrayRef<Bits> operands) {
    if (net.is(Opcode::Not))
      return ~operands[0];
    if (net.is(Opcode::And) || net.is(Opcode::Or))
      return net.is(Opcode::And) ? operands[0] & operands[1] : operands[0] | operands[1];
    return netlist.logic(net.opcode, net.width, operands, net.lane, net.isSigned);
  }

  /// Makes the net of an input pin, and so all that uses it, a wire. Returns the pin.
  Bits detach(Bits wire) {
    const Bits pin = netlist.wire(wire->name + "_inside", wire.width());
    std::swap(pin->kind, wire->kind);
    std::swap(pin->name, wire->name);
    return pin;
  }

  void cutInput(const Link &link) {
    const Bits valid = netlist.input(link.valid);
    const auto wires = llvm::map_to_vector(
        link.payload, [&](const std::string &pin) { return netlist.input(pin); });
    const Bits word = concat(llvm::map_to_vector(wires, [&](Bits wire) { return detach(wire); }));
    const Stream pins = Stream::of(link.name + "_pins", detach(valid), word);
    const Stream inside = link.cut == Link::Cut::Slice ? buildSlice(link.name + "_slice", pins)
                                                       : buildSkid(link.name, pins);
    inside.accept(std::exchange(*output(link.ready), pins.ready));
    netlist.drive(valid, inside.valid);
    unsigned offset = 0;
    for (const Bits wire : wires)
      netlist.drive(wire,
                    inside.data.slice(std::exchange(offset, offset + wire.width()), wire.width()));
  }

  /// Returns whether the skid buffer holds a word.
  Bits cutOutput(const Link &link) {
    const Bits ready = netlist.input(link.ready);
    const auto words =
        llvm::map_to_vector(link.payload, [&](const std::string &pin) { return *output(pin); });
    const Stream inside = Stream::of(link.name + "_inside", *output(link.valid), concat(words));
    const Stream pins = buildSkid(link.name, inside);
    pins.accept(detach(ready));
    netlist.drive(ready, inside.ready);
    *output(link.valid) = pins.valid;
    unsigned offset = 0;
    for (const auto [pin, word] : llvm::zip(link.payload, words))
      *output(pin) = pins.data.slice(std::exchange(offset, offset + word.width()), word.width());
    return ~inside.ready;
  }

  Netlist &netlist;
  std::vector<Link> inputs;
  std::vector<Link> outputs;
};

} // namespace

Bits cutPinPaths(Netlist &netlist, const Kernel &kernel, bool mayHoldOutputs) {
  return PathCutter(netlist, kernel).run(mayHoldOutputs);
}

std::vector<std::string> portsThatReadAhead(const Netlist &netlist) {
  std::vector<std::string> names;
  for (const auto &[signal, value, isProbe] : netlist.outputs) {
    Bits ready = value;
    while (ready->kind == Net::Kind::Wire && !ready->operands.empty())
      ready = ready->operands[0];
    if (signal.suffix == "_TREADY" && ready->is(Opcode::Not) &&
        ready->operands[0]->kind == Net::Kind::Register)
      names.push_back(signal.port->name);
  }
  return names;
}

} // namespace weir::hardware
