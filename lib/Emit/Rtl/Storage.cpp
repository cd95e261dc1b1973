#include "Parts.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace weir::rtl {
namespace {

std::string imageOf(const Ram &ram, uint64_t copy) {
  const unsigned digits = llvm::divideCeil(ram.width, 4);
  std::string image;
  image.reserve(ram.depth * (digits + 1));
  for (uint64_t address = 0; address < ram.depth; ++address) {
    const llvm::APInt word = ram.contents(copy, address);
    for (unsigned digit = digits; digit-- > 0;)
      image += llvm::hexdigit(word.getRawData()[digit / 16] >> (digit % 16 * 4) & 15, true);
    image += '\n';
  }
  return image;
}

/// Writes the images, unless another memory has the same, and returns the expression that names
/// that of one copy.
std::string addImages(Printer &printer, const Ram &ram, const std::string &name,
                      const Scope &scope) {
  std::vector<std::string> images;
  for (uint64_t copy = 0; copy < (ram.copiesDiffer ? instances(ram.lanes) : 1); ++copy)
    images.push_back(imageOf(ram, copy));
  // Memories of different modules may have one name.
  std::string wanted = printer.netlist.name + "_" + name;
  while (printer.images.contains(wanted + ".hex") || printer.images.contains(wanted + ".0.hex"))
    wanted += fmt::format("_{}", printer.imageStems.size());
  const auto [entry, isNew] = printer.imageStems.try_emplace(std::move(images), std::move(wanted));
  const auto &[contents, stem] = *entry;
  if (contents.size() == 1) {
    printer.images[stem + ".hex"] = contents.front();
    return fmt::format("\"{}.hex\"", stem);
  }
  for (size_t copy = 0; isNew && copy < contents.size(); ++copy)
    printer.images[fmt::format("{}.{}.hex", stem, copy)] = contents[copy];
  return fmt::format("$sformatf(\"{}.%0d.hex\", {})", stem,
                     Expressions::instanceIn(ram.lanes, scope).str());
}

/// The schedule and the estimates assume a style, so synthesis is not left to choose.
std::string attributeOf(const Ram &ram, const Device &device) {
  const bool isIce40 = device.family == Family::Ice40;
  if (device.family == Family::Generic)
    return "";
  if (ram.style == Ram::Style::Ultra)
    return "(* ram_style = \"ultra\" *) ";
  if (ram.style == Ram::Style::Block)
    return fmt::format("(* {}_style = \"block\" *) ", ram.isRom() ? "rom" : "ram");
  if (ram.isRom())
    return "(* syn_romstyle = \"logic\" *) ";
  return fmt::format("(* ram_style = \"{}\" *) ", isIce40 ? "registers" : "distributed");
}

void printPort(Printer &printer, const Ram::Access &port, Ram::Style style, const std::string &name,
               const Scope &scope) {
  const Expressions &expressions = printer.expressions;
  Lines &lines = printer.lines;
  const std::string word = fmt::format("{}[{}]", name, expressions.use(port.address, scope));
  const auto guarded = [&](Bits enable, const std::string &to, const std::string &from) {
    const std::string guard =
        enable.isAllOnes() ? "" : fmt::format("if ({}) ", expressions.use(enable, scope));
    return fmt::format("{}{} <= {};", guard, to, from);
  };
  std::vector<std::string> statements;
  if (port.writeEnable)
    statements.push_back(guarded(port.writeEnable, word, expressions.use(port.writeData, scope)));
  if (port.readData && expressions.isLive(*port.readData)) {
    const std::string data = expressions.use(port.readData, scope);
    // An UltraRAM port cannot read while it writes, and synthesis must see that it does not.
    const bool isExclusive =
        style == Ram::Style::Ultra && port.writeEnable && !port.writeEnable.isAllOnes();
    if (port.readEnable)
      statements.push_back((isExclusive ? "else " : "") + guarded(port.readEnable, data, word));
    else
      lines.add(fmt::format("assign {} = {};", data, word));
  }
  if (statements.empty())
    return;
  lines.open(statements.size() == 1 ? "always @(posedge ap_clk)"
                                    : "always @(posedge ap_clk) begin");
  for (const std::string &statement : statements)
    lines.add(statement);
  lines.close(statements.size() == 1 ? "" : "end");
}

} // namespace

void printCopies(Printer &printer, const std::string &name, const Lanes &lanes,
                 llvm::function_ref<void(const Scope &)> body) {
  Expressions &expressions = printer.expressions;
  for (const Lane *lane : lanes)
    printer.lines.open(fmt::format("{} begin : {}", expressions.loopOver(lane, "genvar"),
                                   expressions.claim("each_" + name)));
  body(expressions.scopeOf(lanes));
  for (size_t level = 0; level < lanes.size(); ++level)
    printer.lines.close();
}

void printRam(Printer &printer, const Ram &ram) {
  const std::string name = printer.expressions.claim(ram.name);
  printCopies(printer, name, ram.lanes, [&](const Scope &scope) {
    Lines &lines = printer.lines;
    lines.add(fmt::format("{}logic {}{} [0:{}];", attributeOf(ram, printer.device),
                          rangeOf(ram.width), name, ram.depth - 1));
    if (ram.contents)
      lines.add(
          fmt::format("initial $readmemh({}, {});", addImages(printer, ram, name, scope), name));
    const std::string word = ram.startsCleared ? printer.expressions.claim("word") : "";
    for (uint64_t first = 0; ram.startsCleared && first < ram.depth; first += vivadoLoopLimit)
      lines.add(fmt::format("initial for (int {0} = {1}; {0} < {2}; {0}++) {3}[{0}] = '0;", word,
                            first, std::min<uint64_t>(first + vivadoLoopLimit, ram.depth), name));
    for (const Ram::Access &port : ram.ports)
      printPort(printer, port, ram.style, name, scope);
  });
}

void printImageCheck(Printer &printer) {
  if (printer.imageStems.empty())
    return;
  Lines &lines = printer.lines;
  const std::string check = printer.expressions.claim("require_image");
  const std::string name = printer.expressions.claim("image_name");
  const std::string file = printer.expressions.claim("image_file");
  const std::string copy = printer.expressions.claim("image_copy");
  lines.verbatim(fmt::format(R"(
`ifndef SYNTHESIS
  task automatic {0}(input string {1});
    int {2};
    {2} = $fopen({1}, "r");
    if ({2} == 0) $fatal(1, "cannot open the memory image %s: run in its folder", {1});
    else $fclose({2});
  endtask
  initial begin)",
                             check, name, file));
  for (const auto &[contents, stem] : printer.imageStems)
    lines.verbatim(contents.size() == 1 ? fmt::format("    {}(\"{}.hex\");", check, stem)
                                        : fmt::format("    for (int {0} = 0; {0} < {1}; {0}++)\n"
                                                      "      {2}($sformatf(\"{3}.%0d.hex\", {0}));",
                                                      copy, contents.size(), check, stem));
  lines.verbatim("  end\n`endif");
}

} // namespace weir::rtl
