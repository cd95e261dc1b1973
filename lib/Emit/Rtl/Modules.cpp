// Decides which parts are instances of one module. Two are if their texts are equal but for names
// and for constants, which become parameters.

#include "Parts.h"

#include "weir/Passes/NamePorts.h"

#include <fmt/format.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/SaveAndRestore.h>

namespace weir::rtl {
namespace {

/// The operands that are constants, where a parameter could stand as well.
std::vector<Bits *> constantsOf(const Part &part) {
  std::vector<Bits *> constants;
  for (const Net *net : part.nets) {
    const bool isPlain =
        net->kind == Net::Kind::Logic && net->lane == nullptr &&
        llvm::is_contained({Opcode::Add, Opcode::Sub, Opcode::And, Opcode::Or, Opcode::Xor,
                            Opcode::Eq, Opcode::ULt, Opcode::SLt, Opcode::Select, Opcode::Concat},
                           net->opcode);
    for (Bits &operand : net->owner->nets[net->id].operands)
      if (isPlain && operand->kind == Net::Kind::Constant)
        constants.push_back(&operand);
  }
  return constants;
}

/// Puts parameters in the place of constants, for as long as it lives.
class Parameters {
public:
  Parameters() = default;
  Parameters(const Parameters &) = delete;
  Parameters &operator=(const Parameters &) = delete;
  ~Parameters() {
    for (const auto &[operand, constant] : replaced)
      *operand = constant;
  }

  void replace(Bits &operand, std::string name) {
    replaced.emplace_back(&operand, operand);
    operand = Bits(&nets.emplace_back(
        Net{.kind = Net::Kind::Pin, .width = operand.width(), .name = std::move(name)}));
  }

private:
  std::deque<Net> nets;
  std::vector<std::pair<Bits *, Bits>> replaced;
};

class ModuleFormer {
public:
  ModuleFormer(Printer &shared, const Kernel &source) : printer(shared), kernel(source) {
    // The wrappers for simulation and for an IP folder have these.
    taken = {"pins", "core"};
    for (const Instance &block : printer.netlist.blocks)
      taken.insert(block.block);
  }

  std::string run() {
    const Part &top = printer.hierarchy.top();
    sortByHeight(top);
    levels.pop_back();
    for (const auto &kinds : levels)
      for (const auto &[kind, parts] : kinds)
        formModules(parts);
    printer.expressions.enter(top, false);
    std::string text = printModule(printer, kernel, top, instantiations);
    for (const std::string &module : llvm::reverse(texts))
      text += module;
    if (!texts.empty())
      text += "// verilator lint_on DECLFILENAME\n// verilator lint_on VARHIDDEN\n";
    return text + "// verilator lint_on UNUSEDSIGNAL\n";
  }

private:
  /// A part's text names the modules of its children, so those are formed first.
  size_t sortByHeight(const Part &part) {
    size_t height = 0;
    for (const Part *child : part.children)
      height = std::max(height, sortByHeight(*child) + 1);
    levels.resize(std::max(levels.size(), height + 1));
    levels[height][part.kind].push_back(&part);
    return height;
  }

  void formModules(llvm::ArrayRef<const Part *> parts) {
    if (parts.size() == 1)
      return addModule(parts);
    llvm::StringMap<size_t> byText;
    std::vector<std::vector<const Part *>> groups;
    {
      const llvm::SaveAndRestore images(printer.images, {});
      const llvm::SaveAndRestore stems(printer.imageStems, {});
      const llvm::SaveAndRestore comments(printer.lines.hasComments, false);
      for (const Part *part : parts) {
        const size_t group = byText.try_emplace(draftOf(*part), groups.size()).first->second;
        (group < groups.size() ? groups[group] : groups.emplace_back()).push_back(part);
      }
    }
    for (const std::vector<const Part *> &group : groups)
      addModule(group);
  }

  std::string draftOf(const Part &part) {
    Parameters parameters;
    for (Bits *operand : constantsOf(part))
      parameters.replace(*operand, fmt::format("{}'?", operand->width()));
    printer.expressions.enter(part, true);
    instantiations[&part];
    return printModule(printer, kernel, part, instantiations);
  }

  std::string claim(std::string_view kind) {
    const std::string stem = toIdentifier(kind);
    std::string name = stem;
    while (!taken.insert(name).second)
      name = fmt::format("{}_{}", stem, ++repeats[stem]);
    return printer.netlist.name + "_" + name;
  }

  void addModule(llvm::ArrayRef<const Part *> parts) {
    const Part &first = *parts.front();
    Expressions &expressions = printer.expressions;
    expressions.enter(first, false);
    Instantiation common{claim(first.kind)};
    for (const Net *net : llvm::concat<const Net *const>(first.inputs, first.outputs))
      common.ports.push_back(expressions.nameOf(*net));
    std::vector<std::vector<Bits *>> constants;
    for (const Part *part : parts) {
      instantiations[part] = common;
      constants.push_back(constantsOf(*part));
    }

    Parameters parameters;
    std::map<std::vector<const Net *>, std::string> names;
    for (const auto &[place, operand] : llvm::enumerate(constants.front())) {
      std::vector<const Net *> values;
      for (const std::vector<Bits *> &own : constants)
        values.push_back(&**own[place]);
      if (llvm::all_equal(values))
        continue;
      std::string &name = names[values];
      if (name.empty()) {
        name = expressions.claim("setting");
        for (const auto &[part, value] : llvm::zip(parts, values))
          instantiations[part].parameters.emplace_back(name, value->values.front());
      }
      parameters.replace(*operand, name);
    }
    texts.push_back(printModule(printer, kernel, first, instantiations));
  }

  Printer &printer;
  const Kernel &kernel;
  std::vector<llvm::MapVector<llvm::StringRef, std::vector<const Part *>>> levels;
  Instantiations instantiations;
  llvm::StringSet<> taken;
  llvm::StringMap<unsigned> repeats;
  std::vector<std::string> texts;
};

} // namespace

std::string printModules(Printer &printer, const Kernel &kernel) {
  return ModuleFormer(printer, kernel).run();
}

} // namespace weir::rtl
