#include "Memories.h"
#include "Rams.h"

namespace weir::hardware {

void restoreOnReset(Netlist &netlist, Ram &ram, const Device &device) {
  const Bits written = netlist.state(ram.name + "_is_written", ram.depth, ram.lanes);
  Bits next = written;
  for (Ram::Access &port : ram.ports) {
    if (port.writeEnable)
      next = next | shift(Opcode::Shl, port.writeEnable.resize(ram.depth), port.address);
    if (!port.readData)
      continue;
    Bits initial = netlist.constant(ram.width, 0);
    if (ram.contents) {
      initial = netlist.wire(ram.name + "_initial", ram.width, ram.lanes);
      Ram rom = ram;
      rom.name += "_rom";
      rom.style = ram.style == Ram::Style::Distributed ? ram.style : Ram::Style::Block;
      rom.ports = {{.address = port.address, .readData = initial, .readEnable = port.readEnable}};
      addMappableRam(netlist, std::move(rom), device);
    }
    const Bits stored = netlist.wire(ram.name + "_stored", ram.width, ram.lanes);
    const Bits isStored =
        netlist.delay(ram.name + "_is_stored", extract(written, port.address, 1), port.readEnable);
    netlist.drive(std::exchange(port.readData, stored), select(isStored, stored, initial));
  }
  netlist.update(written, next);
}

} // namespace weir::hardware
