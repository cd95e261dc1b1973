#include "Registers.h"

#include "weir/Passes/NamePorts.h"

#include <fmt/format.h>

namespace weir::ip {
namespace {

using enum Register::Access;

std::vector<Register> controlRegisters(const Kernel &kernel) {
  std::vector<Register::Field> control{
      {"AP_START", 0}, {"AP_DONE", 1, 1, Read}, {"AP_IDLE", 2, 1, Read}, {"AP_READY", 3, 1, Read}};
  if (kernel.control == BlockProtocol::Chain)
    control.push_back({"AP_CONTINUE", 4});
  control.insert(control.end(), {{"AUTO_RESTART", 7}, {"INTERRUPT", 9, 1, Read}});
  return {
      {"CTRL", "Starts a call and shows its state", 0, Both, control},
      {"GIER", "Enables the interrupt pin", 4, Both, {{"Enable"}}},
      {"IP_IER", "Interrupts on done and ready", 8, Both, {{"CHAN0_INT_EN"}, {"CHAN1_INT_EN", 1}}},
      {"IP_ISR",
       "What raised the interrupt; writing 1 toggles a bit",
       12,
       Both,
       {{"CHAN0_INT_ST"}, {"CHAN1_INT_ST", 1}}}};
}

void addValue(std::vector<Register> &registers, const std::string &name, unsigned offset,
              unsigned bits, Register::Access access) {
  for (unsigned low = 0; low < bits; low += 32) {
    const unsigned width = std::min(32U, bits - low);
    registers.push_back({bits > 32 ? fmt::format("{}_{}", name, low / 32 + 1) : name,
                         fmt::format("Bits {} to {} of {}", low, low + width - 1, name),
                         offset + low / 8,
                         access,
                         {{name, 0, width, access}}});
  }
}

} // namespace

std::vector<Register> registersOf(const Kernel &kernel, const LiteBundle &bundle) {
  std::vector<Register> registers;
  if (bundle.hasControl)
    registers = controlRegisters(kernel);
  for (const Port *port : bundle.ports) {
    const std::string &name = port->rtlName;
    const unsigned offset = *port->registerOffset;
    const unsigned bits = port->element.bits;
    const auto addOutput = [&](const std::string &value, unsigned at) {
      addValue(registers, value, at, bits, Read);
      registers.push_back({value + "_ctrl",
                           "Whether a call wrote " + value,
                           at + liteElementBytes(*port),
                           Read,
                           {{value + "_ap_vld", 0, 1, Read}}});
    };
    if (port->passing == Port::Passing::Return) {
      addValue(registers, "ap_return", offset, bits, Read);
    } else if (port->protocol == Protocol::AxiMaster) {
      addValue(registers, name, offset, 64, Write);
    } else if (!port->shape.empty()) {
      registers.push_back(
          {"Memory_" + name, "The array " + name, offset, Both, {}, liteSpanBytes(*port)});
    } else if (port->outputRegisterOffset) {
      addValue(registers, name + "_i", offset, bits, Write);
      addOutput(name + "_o", *port->outputRegisterOffset);
    } else if (port->isWritten) {
      addOutput(name, offset);
    } else {
      addValue(registers, name, offset, bits, Write);
    }
  }
  llvm::stable_sort(registers, [](auto &a, auto &b) { return a.offset < b.offset; });
  return registers;
}

} // namespace weir::ip
