#include "weir/Emit/Testbench.h"

#include "Tables.h"
#include "weir/Emit/Hls.h"
#include "weir/Graph/Arguments.h"
#include "weir/Hardware/Signals.h"
#include "weir/Support/Installation.h"
#include "weir/Support/Output.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/STLExtras.h>

namespace weir {
namespace {

namespace fs = std::filesystem;

bool isPassedByValue(const Port &port) {
  return port.passing == Port::Passing::Value || port.passing == Port::Passing::Return;
}

/// A type that is passed as the port's is, or nothing if only the user's own will do.
std::optional<std::string> builtinTypeOf(const Port &port) {
  using Kind = DataType::Kind;
  const DataType &type = port.element;
  if (!isPassedByValue(port))
    return "void *";
  if (type.kind == Kind::Bool)
    return "bool";
  if (type.kind == Kind::Float)
    return type.bytes == 4 ? "float" : "double";
  if ((type.kind == Kind::Integer || type.kind == Kind::Enum) && type.bytes <= 8)
    return fmt::format("{}int{}_t", type.isSigned ? "" : "u", 8 * type.bytes);
  return std::nullopt;
}

/// Most kernels need none, which keeps this file quick to compile.
std::string userTypes(const Kernel &kernel) {
  if (llvm::all_of(kernel.ports, [](const Port &port) { return builtinTypeOf(port).has_value(); }))
    return "";
  std::string text;
  for (const std::string &header : headersOfPortTypes(kernel))
    text += fmt::format("#include <{}>\n", header);
  return text + '\n' + kernel.typeDefinitions + '\n';
}

/// The function that takes the testbench's calls, and the one that makes such a call.
std::string callAdapters(const Kernel &kernel) {
  std::string aliases;
  std::vector<std::string> parameters;
  std::vector<std::string> addresses;
  std::vector<std::string> values;
  std::string result = "void";
  size_t argument = 0;
  for (const auto &[index, port] : llvm::enumerate(kernel.ports)) {
    if (!startsArgument(port)) {
      addresses.push_back(
          fmt::format("weir::sim::streamAt(port{}, {})", argument, index - argument));
      continue;
    }
    argument = index;
    const std::string type = fmt::format("WeirType{}", index);
    aliases +=
        fmt::format("using {} = {};\n", type, builtinTypeOf(port).value_or(port.element.spelling));
    if (port.passing == Port::Passing::Return) {
      result = type;
      addresses.emplace_back("result");
      continue;
    }
    parameters.push_back(fmt::format("{} port{}", type, index));
    addresses.push_back(fmt::format("{}port{}", isPassedByValue(port) ? "&" : "", index));
    values.push_back(isPassedByValue(port) ? fmt::format("*({} *)addresses[{}]", type, index)
                                           : fmt::format("addresses[{}]", index));
  }
  const bool returns = result != "void";
  addresses.emplace_back("nullptr");
  return fmt::format(
      R"({aliases}
// The linker's --wrap sends every call of the kernel here.
extern "C" {result} __wrap_{symbol}({parameters}) {{
{declare}  void *addresses[] = {{{addresses}}};
  weir::sim::call(addresses);
{finish}}}

extern "C" void __real_{symbol}() __attribute__((weak));

static void weirInvoke(void *function, void **addresses) {{
  {keep}((decltype(&__wrap_{symbol}))function)({values});
}}
)",
      fmt::arg("aliases", aliases), fmt::arg("result", result), fmt::arg("symbol", kernel.symbol),
      fmt::arg("parameters", fmt::join(parameters, ", ")),
      fmt::arg("addresses", fmt::join(addresses, ", ")),
      fmt::arg("values", fmt::join(values, ", ")),
      fmt::arg("declare",
               returns ? fmt::format("  alignas({0}) char result[sizeof({0})] = {{}};\n", result)
                       : ""),
      fmt::arg("finish", returns ? fmt::format("  return *({} *)result;\n", result) : ""),
      fmt::arg("keep", returns ? fmt::format("*({} *)addresses[{}] = ", result, argument) : ""));
}

/// The runtime, and the headers that the emitted C++ and a testbench may include.
void copyLibrary(Files &files) {
  const fs::path library = libraryFolder();
  for (const fs::directory_entry &entry : fs::recursive_directory_iterator(library)) {
    const fs::path relative = entry.path().lexically_relative(library);
    if (entry.is_regular_file() && *relative.begin() != "rtl" &&
        !relative.filename().string().starts_with('.'))
      files["tb/hlslib/" + relative.string()] = readFile(entry.path());
  }
}

} // namespace

bool usesMathLibrary(const Kernel &kernel) {
  // Hosts differ in which of two zeros these give.
  bool hasExtremum = false;
  walk(kernel.body->top,
       [&](const Op &op) { hasExtremum |= op.is(Opcode::FMin) || op.is(Opcode::FMax); });
  return hasExtremum || llvm::any_of(kernel.sourceFiles, [](const std::string &file) {
           return file.ends_with("weir/math/libm.cpp");
         });
}

Files emitTestbench(const Kernel &kernel, llvm::ArrayRef<std::string> readAhead) {
  Files files;
  files["tb/design.cpp"] = "// Written by weir: the kernel's ports, for the simulation runtime.\n"
                           "#include <sim/design.h>\n\n" +
                           userTypes(kernel) + callAdapters(kernel) + '\n' +
                           testbench::describeDesign(kernel, readAhead);
  files["tb/Makefile"] = fmt::format("# Written by weir. The included file says how to use this.\n"
                                     "KERNEL = {}\nTOP = {}\nSYMBOL = {}\nMATH = {}\n"
                                     "include hlslib/sim/testbench.mk\n",
                                     kernel.name, topModuleName(kernel), kernel.symbol,
                                     usesMathLibrary(kernel) ? "hlslib/weir/math/libm.cpp" : "");
  copyLibrary(files);
  return files;
}

} // namespace weir
