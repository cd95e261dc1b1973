#include "weir/Emit/Hls.h"

#include "Overload.h"
#include "Scripts.h"
#include "Unit.h"

#include <fmt/format.h>
#include <llvm/Support/Path.h>

namespace weir {
namespace hls {
namespace {

constexpr unsigned defaultMaxWidth = 1024;
constexpr unsigned documentedMaxWidth = 4096;

void reserveNames(Unit &unit) {
  const Kernel &kernel = unit.kernel;
  for (Names *names : {&unit.locals, &unit.globals})
    for (const Port &port : kernel.ports) {
      names->reserveAllIn(port.declaration);
      names->reserveAllIn(port.element.spelling);
    }
  for (const Port &port : kernel.ports)
    unit.locals.reserveAllIn(nameInCpp(port.name));
  unit.globals.reserveAllIn(kernel.typeDefinitions);

  Names outermost = unit.globals;
  outermost.reserveAllIn(kernel.name);
  for (const std::string &space : kernel.namespaces)
    outermost.reserveAllIn(space);
  unit.tableNamespace = outermost.take("rom");
  unit.functionNamespace = outermost.take("impl");
}

std::string includesOf(Unit &unit) {
  std::string text;
  if (unit.widest > defaultMaxWidth)
    text += fmt::format("#undef AP_INT_MAX_W\n#define AP_INT_MAX_W {}\n",
                        std::max(unit.widest, documentedMaxWidth));
  unit.includes.merge(headersOfPortTypes(unit.kernel));
  for (const std::string &header : unit.includes)
    text += fmt::format("#include <{}>\n", header);
  for (const Port &port : unit.kernel.ports)
    if (mayBeMacro(port.name))
      text += fmt::format("#undef {}\n", port.name);
  return text;
}

std::string inNamespace(std::string_view name, const std::string &code) {
  if (code.empty())
    return "";
  return fmt::format("\nnamespace {0} {{\n\n{1}\n\n}} // namespace {0}\n", name,
                     std::string_view(llvm::StringRef(code).trim('\n')));
}

std::string bannerOf(const Kernel &kernel) {
  Writer out;
  out.comment(fmt::format("Written by weir from {}. Edit that file and compile it again.",
                          llvm::sys::path::filename(kernel.location.file).str()));
  return out.text;
}

} // namespace
} // namespace hls

std::set<std::string> headersOfPortTypes(const Kernel &kernel) {
  std::set<std::string> headers{"ap_int.h", "stdint.h"};
  std::string types = kernel.typeDefinitions;
  for (const Port &port : kernel.ports)
    types += port.declaration + port.element.spelling;
  for (const auto &[type, header] : {std::pair{"hls::stream<", "hls_stream.h"},
                                     {"ap_fixed<", "ap_fixed.h"},
                                     {"ap_ufixed<", "ap_fixed.h"},
                                     {"hls::axis<", "ap_axi_sdata.h"},
                                     {"ap_axis<", "ap_axi_sdata.h"},
                                     {"ap_axiu<", "ap_axi_sdata.h"},
                                     {"hls::vector<", "hls_vector.h"},
                                     {"std::array<", "array"},
                                     {"std::complex<", "complex"}})
    if (llvm::StringRef(types).contains(type))
      headers.insert(header);
  return headers;
}

Files emitHls(const Kernel &kernel, const Device &device, const Audit &audit) {
  hls::Unit unit(kernel, audit);
  hls::reserveNames(unit);
  std::string top = '\n' + hls::writeTopFunction(unit) + hls::overloadForTestbench(kernel);
  for (const std::string &space : llvm::reverse(kernel.namespaces))
    top = hls::inNamespace(space, top);

  Files files;
  std::string source =
      hls::bannerOf(kernel) + hls::listHomeless(unit) + '\n' + hls::includesOf(unit);
  const auto addHeader = [&](std::string_view suffix, const std::string &code) {
    if (code.empty())
      return;
    const std::string name = fmt::format("{}_{}.h", kernel.name, suffix);
    files["hls/" + name] = fmt::format("{}// A part of {}.cpp.\n\n#pragma once\n{}",
                                       hls::bannerOf(kernel), kernel.name, code);
    source += fmt::format("{}#include \"{}\"\n", files.size() == 1 ? "\n" : "", name);
  };
  addHeader("types", (kernel.typeDefinitions.empty() ? "" : '\n' + kernel.typeDefinitions) +
                         hls::inNamespace(unit.functionNamespace, unit.conversions.text));
  addHeader("tables", hls::inNamespace(unit.tableNamespace, unit.largeTables.text));
  source += hls::inNamespace(unit.tableNamespace, unit.smallTables.text);
  source += hls::inNamespace(unit.functionNamespace, unit.finishedFunctions.text);

  files["hls/" + kernel.name + ".cpp"] = source + top;
  files["hls/run_hls.tcl"] = hls::tclScript(kernel, device);
  files["hls/hls_config.cfg"] = hls::configFile(kernel, device);
  return files;
}

} // namespace weir
