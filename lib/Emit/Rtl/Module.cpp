#include "Parts.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/Path.h>

namespace weir::rtl {
namespace {

using Kind = Net::Kind;

/// Yosys reads a block in time quadratic in its unrolled statements, so such registers stand alone.
constexpr uint64_t manyLanes = 256;

std::string portOf(const Signal &signal) {
  return fmt::format("{} logic {}{}", signal.isInput ? "input " : "output",
                     signal.isVector ? fmt::format("[{}:0] ", signal.width - 1) : "", signal.name);
}

class ModulePrinter {
public:
  ModulePrinter(Printer &shared, const Kernel &source, const Part &own, const Instantiations &known)
      : printer(shared), netlist(shared.netlist), expressions(shared.expressions),
        lines(shared.lines), kernel(source), part(own), instantiations(known) {}

  void print();

private:
  struct Section {
    std::vector<const Net *> made;
    std::vector<const Net *> driven;
    std::vector<const Ram *> rams;
    std::vector<const Instance *> instances;
  };

  std::map<unsigned, Section> gatherSections() const;
  void printTopHeader();
  void printHeader();
  void printChild(const Part &child);
  std::string declarationOf(const Net &net) const {
    return rangeOf(net.totalBits()) + expressions.nameOf(net);
  }
  std::string resetPin() const { return netlist.hasSignal("ap_rst") ? "ap_rst" : "ap_rst_n"; }
  void printSection(const Section &section);
  void printNet(const Net &net);
  void printLogic(const Net &net);
  void printWire(const Net &wire);
  void printRegisters(llvm::ArrayRef<const Net *> registers);
  void printUpdate(const Net &reg);
  void printInstance(const Instance &instance);
  void printOutputs();
  /// One statement for each instance of `lanes`.
  void forEach(std::string_view prefix, const Lanes &lanes, llvm::ArrayRef<std::string> statements);
  /// The name of `value` if its vector is laid out as that of `target`, else nothing.
  const std::string *wholeVector(const Net &target, Bits value) const;
  std::string target(const Net &net, const Scope &scope) const {
    return expressions.part(net, scope, {}, net.width);
  }
  std::string sourceLine(Location location) const;

  Printer &printer;
  const Netlist &netlist;
  Expressions &expressions;
  Lines &lines;
  const Kernel &kernel;
  const Part &part;
  const Instantiations &instantiations;
};

std::string ModulePrinter::sourceLine(Location location) const {
  if (!location)
    return "";
  if (location.file == kernel.location.file)
    return fmt::format("line {}", location.line);
  return fmt::format("line {} of {}", location.line,
                     llvm::sys::path::filename(location.file).str());
}

void ModulePrinter::forEach(std::string_view prefix, const Lanes &lanes,
                            llvm::ArrayRef<std::string> statements) {
  std::string head(prefix);
  for (const Lane *lane : lanes)
    head += (head.empty() ? "" : " ") + expressions.loopOver(lane);
  if (head.empty()) {
    lines.add(statements.front());
    return;
  }
  lines.open(statements.size() == 1 ? head : head + " begin");
  for (const std::string &statement : statements)
    lines.add(statement);
  lines.close(statements.size() == 1 ? "" : "end");
}

const std::string *ModulePrinter::wholeVector(const Net &target, Bits value) const {
  const std::string &name = expressions.nameOf(*value);
  return !name.empty() && value->lanes == target.lanes ? &name : nullptr;
}

void ModulePrinter::printLogic(const Net &net) {
  const Lanes lanes = net.is(Opcode::Pack)     ? uniteLanes(net.lanes, {net.lane})
                      : net.is(Opcode::Bundle) ? withoutLane(net.lanes, net.lane)
                                               : net.lanes;
  Scope scope = expressions.scopeOf(lanes);
  std::vector<std::string> statements;
  const auto assign = [&](const std::string &to, const std::string &from) {
    statements.push_back(fmt::format("{} = {};", to, from));
  };
  if (net.is(Opcode::Bundle)) {
    for (const auto &[index, value] : llvm::enumerate(net.operands)) {
      scope[net.lane] = {static_cast<int64_t>(index)};
      assign(target(net, scope), expressions.use(value, scope));
    }
  } else if (net.is(Opcode::Pack)) {
    const Bits value = net.operands.front();
    Index offset;
    offset.add(scope.at(net.lane), value.width());
    assign(expressions.part(net, scope, offset, value.width()), expressions.use(value, scope));
  } else {
    assign(target(net, scope), expressions.define(net, scope));
  }
  forEach("always_comb", lanes, statements);
}

void ModulePrinter::printNet(const Net &net) {
  const std::string declared = declarationOf(net);
  const std::string comment = sourceLine(net.location);
  if (net.kind == Kind::Table) {
    llvm::APInt all(net.totalBits(), 0);
    for (const auto &[index, value] : llvm::enumerate(net.values))
      all.insertBits(value, index * net.width);
    lines.add(fmt::format("localparam logic {} = {};", declared, literal(all)));
    return;
  }
  // Packing along the last lane leaves a vector as it is.
  const bool isPackedAlready =
      net.is(Opcode::Pack) && !expressions.nameOf(*net.operands[0]).empty() &&
      net.operands[0]->variesAlong(net.lane) && net.operands[0]->lanes.back() == net.lane;
  const bool isPort = part.outputs.contains(&net);
  const std::string head = isPort ? "assign " + expressions.nameOf(net) : "wire " + declared;
  if (isPackedAlready) {
    lines.add(fmt::format("{} = {};", head, expressions.nameOf(*net.operands[0])), comment);
  } else if (net.kind == Kind::Logic && net.lanes.empty() && !net.is(Opcode::Pack)) {
    lines.add(fmt::format("{} = {};", head, expressions.define(net, {})), comment);
  } else {
    if (!isPort)
      lines.add(fmt::format("logic {};", declared), comment);
    if (net.kind == Kind::Logic)
      printLogic(net);
  }
}

void ModulePrinter::printWire(const Net &wire) {
  const Bits value = wire.operands.front();
  const std::string *whole = wholeVector(wire, value);
  if (wire.lanes.empty() || whole != nullptr) {
    lines.add(fmt::format("assign {} = {};", expressions.nameOf(wire),
                          whole != nullptr ? *whole : expressions.use(value, {})));
    return;
  }
  const Scope scope = expressions.scopeOf(wire.lanes);
  forEach("always_comb", wire.lanes,
          {fmt::format("{} = {};", target(wire, scope), expressions.use(value, scope))});
}

void ModulePrinter::printUpdate(const Net &reg) {
  const Bits next = reg.operands[0];
  const llvm::ArrayRef<Bits> laneEnables = llvm::ArrayRef(reg.operands).drop_front(2);
  const std::string *whole = wholeVector(reg, next);
  if (whole != nullptr && laneEnables.empty()) {
    lines.add(fmt::format("{} <= {};", expressions.nameOf(reg), *whole));
    return;
  }
  const Scope scope = expressions.scopeOf(reg.lanes);
  std::vector<std::string> heads;
  for (const Lane *lane : reg.lanes) {
    heads.push_back(expressions.loopOver(lane));
    for (const Bits enable : laneEnables)
      if (enable->lanes.back() == lane)
        heads.push_back(fmt::format("if ({})", expressions.use(enable, scope)));
  }
  forEach(fmt::format("{}", fmt::join(heads, " ")), {},
          {fmt::format("{} <= {};", target(reg, scope), expressions.use(next, scope))});
}

void ModulePrinter::printRegisters(llvm::ArrayRef<const Net *> registers) {
  llvm::MapVector<const Net *, std::vector<const Net *>> byEnable;
  bool hasPowerUp = false;
  for (const Net *reg : registers) {
    const Bits enable = reg->operands[1];
    byEnable[enable.isAllOnes() ? nullptr : &*enable].push_back(reg);
    if (reg->powerUp)
      lines.add(fmt::format("initial {} = {};", expressions.nameOf(*reg), literal(*reg->powerUp)));
    hasPowerUp = hasPowerUp || reg->powerUp;
  }
  // `always_ff` forbids a second writer, such as `initial`.
  lines.open(fmt::format("{} @(posedge ap_clk) begin", hasPowerUp ? "always" : "always_ff"));
  for (const auto &[enable, group] : byEnable) {
    if (enable != nullptr)
      lines.open(fmt::format("if ({}) begin", expressions.use(group.front()->operands[1], {})));
    for (const Net *reg : group)
      printUpdate(*reg);
    if (enable != nullptr)
      lines.close();
  }
  if (llvm::any_of(registers, [](const Net *reg) { return reg->resets; })) {
    lines.open(netlist.hasSignal("ap_rst") ? "if (ap_rst) begin" : "if (!ap_rst_n) begin");
    for (const Net *reg : registers)
      if (reg->resets)
        lines.add(expressions.nameOf(*reg) + " <= '0;");
    lines.close();
  }
  lines.close();
}

void ModulePrinter::printInstance(const Instance &instance) {
  const std::string name = expressions.claim(instance.block);
  printCopies(printer, name, instance.output->lanes, [&](const Scope &scope) {
    std::vector<std::string> parameters;
    for (const auto &[parameter, value] : instance.parameters)
      parameters.push_back(fmt::format(".{}({})", parameter, value));
    std::vector<std::string> pins = {".clock(ap_clk)"};
    for (const auto &[pin, value] : instance.inputs)
      pins.push_back(fmt::format(".{}({})", pin, expressions.use(value, scope)));
    lines.add(fmt::format("{}_{} #({}) {} ({}, .result({}));", netlist.name, instance.block,
                          fmt::join(parameters, ", "), name, fmt::join(pins, ", "),
                          target(*instance.output, scope)));
  });
}

void ModulePrinter::printSection(const Section &section) {
  for (const Net *net : section.made)
    printNet(*net);
  std::vector<const Net *> registers;
  for (const Net *net : section.driven) {
    if (net->kind == Kind::Wire)
      printWire(*net);
    else if (instances(net->lanes) >= manyLanes)
      printRegisters({net});
    else
      registers.push_back(net);
  }
  if (!registers.empty())
    printRegisters(registers);
  for (const Ram *ram : section.rams)
    printRam(printer, *ram);
  for (const Instance *instance : section.instances)
    printInstance(*instance);
}

std::map<unsigned, ModulePrinter::Section> ModulePrinter::gatherSections() const {
  std::map<unsigned, Section> sections;
  for (const Net *net : part.nets) {
    if (expressions.nameOf(*net).empty() || net->kind == Kind::Pin)
      continue;
    // Tables belong to no one part, so they stand ahead of its own sections.
    if (net->kind == Kind::Logic || !part.outputs.contains(net))
      sections[net->isStatic() && part.parent != nullptr ? 0 : net->section].made.push_back(net);
    if (net->kind != Kind::Logic && !net->operands.empty())
      sections[net->drivenIn].driven.push_back(net);
  }
  for (const Ram *ram : part.rams)
    sections[ram->section].rams.push_back(ram);
  for (const Instance *instance : part.blocks)
    sections[instance->output->section].instances.push_back(instance);
  return sections;
}

void ModulePrinter::printHeader() {
  const Instantiation &own = instantiations.at(&part);
  lines.verbatim("");
  if (part.location)
    lines.add("", fmt::format("{}, from {}", part.kind, sourceLine(part.location)));
  lines.open(fmt::format("module {} {}(", own.module, own.parameters.empty() ? "" : "#"));
  for (const auto &[index, parameter] : llvm::enumerate(own.parameters))
    lines.add(fmt::format("parameter logic {}{} = {}{}", rangeOf(parameter.second.getBitWidth()),
                          parameter.first, literal(parameter.second),
                          index + 1 == own.parameters.size() ? "" : ","));
  if (!own.parameters.empty()) {
    lines.close("");
    lines.open(") (");
  }
  lines.add("input  logic ap_clk,");
  lines.add(fmt::format("input  logic {},", resetPin()));
  for (const Net *net : part.inputs)
    lines.add(fmt::format("input  logic {},", declarationOf(*net)));
  for (const Net *net : part.outputs)
    lines.add(fmt::format("output logic {}{}", declarationOf(*net),
                          net == part.outputs.back() ? "" : ","));
  lines.close(");");
}

void ModulePrinter::printChild(const Part &child) {
  const Instantiation &own = instantiations.at(&child);
  std::vector<std::string> values;
  for (const auto &[parameter, value] : own.parameters)
    values.push_back(fmt::format(".{}({})", parameter, literal(value)));
  std::vector<std::string> pins = {".ap_clk(ap_clk)", fmt::format(".{0}({0})", resetPin())};
  for (const auto &[port, net] :
       llvm::zip(own.ports, llvm::concat<const Net *const>(child.inputs, child.outputs)))
    pins.push_back(fmt::format(".{}({})", port, expressions.nameOf(*net)));
  lines.add(fmt::format("{} {}{} ({});", own.module,
                        values.empty() ? "" : fmt::format("#({}) ", fmt::join(values, ", ")),
                        expressions.claim(child.name), fmt::join(pins, ", ")));
}

void ModulePrinter::printTopHeader() {
  lines.add("", fmt::format("Written by weir from function {}, in {}.", kernel.name,
                            llvm::sys::path::filename(kernel.location.file).str()));
  lines.add("", "A name that ends in _sN is a value as it stands in stage N of its pipeline.");
  lines.verbatim("\n// verilator lint_off UNUSEDSIGNAL");
  if (!part.children.empty())
    lines.verbatim("// verilator lint_off DECLFILENAME\n// verilator lint_off VARHIDDEN");
  lines.verbatim("// Ports keep their C++ names, even those that Verilator must escape.");
  lines.verbatim("// verilator lint_off SYMRSVDWORD");
  lines.open(fmt::format("module {} (", netlist.name));
  if (llvm::any_of(netlist.outputs, [](const auto &output) { return output.isProbe; })) {
    lines.verbatim("`ifdef WEIR_PROBES");
    for (const Netlist::Output &output : netlist.outputs)
      if (output.isProbe)
        lines.add(portOf(output.signal) + ",");
    lines.verbatim("`endif");
  }
  for (const Signal &signal : netlist.signals)
    lines.add(portOf(signal) + (&signal == &netlist.signals.back() ? "" : ","));
  lines.close(");");
  lines.verbatim("// verilator lint_on SYMRSVDWORD");
}

void ModulePrinter::printOutputs() {
  lines.verbatim("");
  lines.add("", "Outputs");
  llvm::StringSet<> driven;
  for (const auto &[signal, value, isProbe] : netlist.outputs) {
    driven.insert(signal.name);
    if (isProbe)
      lines.verbatim("`ifdef WEIR_PROBES");
    lines.add(fmt::format("assign {} = {};", signal.name, expressions.use(value, {})));
    if (isProbe)
      lines.verbatim("`endif");
  }
  for (const Signal &signal : netlist.signals)
    if (!signal.isInput && !driven.contains(signal.name))
      lines.add(fmt::format("assign {} = '0;", signal.name));
}

void ModulePrinter::print() {
  const bool isTop = part.parent == nullptr;
  isTop ? printTopHeader() : printHeader();
  lines.open("");
  for (const Part *child : part.children)
    for (const Net *net : child->outputs)
      if (!part.outputs.contains(net))
        lines.add(fmt::format("logic {};", declarationOf(*net)));
  for (const auto &[index, section] : gatherSections()) {
    lines.verbatim("");
    if (!netlist.sections[index].empty())
      lines.add("", netlist.sections[index]);
    printSection(section);
  }
  if (!part.children.empty())
    lines.verbatim("");
  for (const Part *child : part.children)
    printChild(*child);
  if (isTop) {
    printOutputs();
    printImageCheck(printer);
    printMessages(printer);
  }
  lines.close("endmodule");
}

} // namespace

std::string printModule(Printer &printer, const Kernel &kernel, const Part &part,
                        const Instantiations &instantiations) {
  ModulePrinter(printer, kernel, part, instantiations).print();
  return std::exchange(printer.lines.text, {});
}

std::string printPinWrapper(const Netlist &netlist) {
  std::string ports;
  std::string connections;
  const auto add = [&](Signal signal, const char *ending) {
    connections += fmt::format("    .{0}(weir_pin_{0}){1}\n", signal.name, ending);
    signal.name.insert(0, "weir_pin_");
    ports += fmt::format("  {}{}\n", portOf(signal), ending);
  };
  for (const Netlist::Output &output : netlist.outputs) {
    if (!output.isProbe)
      continue;
    for (std::string *text : {&ports, &connections})
      *text += "`ifdef WEIR_PROBES\n";
    add(output.signal, ",\n`endif");
  }
  for (const Signal &signal : netlist.signals)
    add(signal, &signal == &netlist.signals.back() ? "" : ",");
  return fmt::format("// Written by weir. Verilator makes a C++ member of each top-level port, "
                     "where a name such as\n"
                     "// `name` or `EOF` would clash with its own members or with a macro.\n"
                     "module {0}_pins (\n{1});\n  {0} dut (\n{2}  );\nendmodule\n",
                     netlist.name, ports, connections);
}

} // namespace weir::rtl
