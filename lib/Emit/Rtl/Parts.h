#pragma once

#include "Expressions.h"
#include "weir/Support/Files.h"

namespace weir::rtl {

/// What the printers of a module share.
struct Printer {
  const Netlist &netlist;
  const Device &device;
  Hierarchy hierarchy;
  Expressions expressions{netlist, hierarchy};
  Lines lines;
  /// Memory images by file name, and the stem of each set of them by its contents.
  Files images;
  std::map<std::vector<std::string>, std::string> imageStems;
};

/// How a part is instantiated.
struct Instantiation {
  std::string module;
  /// The module's names for the part's inputs, then for its outputs.
  std::vector<std::string> ports;
  std::vector<std::pair<std::string, llvm::APInt>> parameters;
};
using Instantiations = std::map<const Part *, Instantiation>;

/// The text of the module for `part`, whose names `printer.expressions` holds. `instantiations`
/// has an entry for it, and for each of its children.
std::string printModule(Printer &printer, const Kernel &kernel, const Part &part,
                        const Instantiations &instantiations);
/// The text of all modules, the top one first. Leaves their memory images in `printer`.
std::string printModules(Printer &printer, const Kernel &kernel);
/// The module `NAME_pins` that simulations take as their top: the design, with `weir_pin_` before
/// the name of each port.
std::string printPinWrapper(const Netlist &netlist);

/// Calls `body` within a `generate` loop for each lane.
void printCopies(Printer &printer, const std::string &name, const Lanes &lanes,
                 llvm::function_ref<void(const Scope &)> body);
void printRam(Printer &printer, const Ram &ram);
/// Stops a simulation that cannot open an image, of which simulators only warn.
void printImageCheck(Printer &printer);
void printMessages(Printer &printer);

/// The C header of the `s_axilite` registers.
std::string printRegisterHeader(const Kernel &kernel);

/// The clock constraint and the synthesis script for Vivado, by file name.
Files printVivadoFiles(const std::string &top, const Device &device);

} // namespace weir::rtl
