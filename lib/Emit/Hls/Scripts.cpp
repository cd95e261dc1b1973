#include "Scripts.h"

#include "Text.h"
#include "weir/Emit/Hls.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

namespace weir {

std::string partOf(const Device &device) {
  if (!device.part.empty())
    return device.part;
  return device.family == Family::Series7 ? "xc7z020clg400-1" : "xczu7ev-ffvc1156-2-e";
}

std::string tclWord(std::string_view text) {
  std::string word;
  for (const char letter : text) {
    if (llvm::isAlnum(letter) || !llvm::isASCII(letter) ||
        llvm::StringRef("_-./:").contains(letter))
      word += letter;
    else if (llvm::isPrint(letter))
      word += {'\\', letter};
    else
      word += fmt::format("\\{:03o}", letter);
  }
  return word.empty() ? "{}" : word;
}

namespace hls {
namespace {

std::string topOf(const Kernel &kernel) {
  std::string name;
  for (const std::string &space : kernel.namespaces)
    name += space + "::";
  return name + nameInCpp(kernel.name);
}

std::string pinAdders(const Kernel &kernel, std::string_view command) {
  if (kernel.floatAddLatency == 0)
    return "";
  std::string text = "# The partial sums hide an addition of this many cycles.\n";
  for (const char *adder : {"fadd", "fsub", "dadd", "dsub"})
    text += fmt::format(fmt::runtime(command), adder, kernel.floatAddLatency);
  return text;
}

double nanoseconds(const Device &device) { return device.clockPicoseconds / 1000.0; }

/// Without this line, Vitis keeps its own default margin.
std::string stateUncertainty(const Device &device, std::string_view line) {
  return device.uncertaintyPicoseconds == 0
             ? ""
             : fmt::format(fmt::runtime(line), device.uncertaintyPicoseconds / 1000.0);
}

std::string stateReset(const Kernel &kernel, std::string_view line) {
  return (kernel.hasLowReset ? fmt::format(fmt::runtime(line), "reset_level", "low") : "") +
         (kernel.resetsStatics ? fmt::format(fmt::runtime(line), "reset", "state") : "");
}

} // namespace

std::string tclScript(const Kernel &kernel, const Device &device) {
  return fmt::format(
      R"(# Written by weir. Run in this folder with `vitis_hls -f run_hls.tcl`, or from release 2025.1
# with `vitis-run --mode hls --tcl run_hls.tcl`.
open_project -reset project
set_top {top}
add_files {source} -cflags -std=c++14
open_solution -reset solution -flow_target vivado
set_part {part}
create_clock -period {period}
{uncertainty}{reset}
# The source states every pipeline and partition.
config_compile -pipeline_loops 0
catch {{config_array_partition -throughput_driven off}}
# These cores round differently from the written sums.
catch {{config_op facc -impl none}}
catch {{config_op fmacc -impl none}}
{adders}
csynth_design
export_design -format ip_catalog
exit
)",
      fmt::arg("top", tclWord(topOf(kernel))),
      fmt::arg("uncertainty", stateUncertainty(device, "set_clock_uncertainty {}\n")),
      fmt::arg("reset", stateReset(kernel, "config_rtl -{} {}\n")),
      fmt::arg("adders", pinAdders(kernel, "catch {{config_op {} -latency {}}}\n")),
      fmt::arg("source", tclWord(kernel.name + ".cpp")), fmt::arg("part", tclWord(partOf(device))),
      fmt::arg("period", nanoseconds(device)));
}

std::string configFile(const Kernel &kernel, const Device &device) {
  return fmt::format(R"(# Written by weir. Run in this folder with
# `v++ --compile --mode hls --config hls_config.cfg --work_dir work`.
part={part}

[hls]
flow_target=vivado
clock={period}ns
{uncertainty}{reset}syn.top={top}
syn.file={name}.cpp
syn.cflags=-std=c++14
package.output.format=ip_catalog

# The source states every pipeline and partition.
syn.compile.pipeline_loops=0
syn.array_partition.throughput_driven=off
# These cores round differently from the written sums.
syn.op=op:facc impl:none
syn.op=op:fmacc impl:none
{adders})",
                     fmt::arg("top", topOf(kernel)), fmt::arg("name", kernel.name),
                     fmt::arg("uncertainty", stateUncertainty(device, "clock_uncertainty={}ns\n")),
                     fmt::arg("reset", stateReset(kernel, "syn.rtl.{}={}\n")),
                     fmt::arg("adders", pinAdders(kernel, "syn.op=op:{} latency:{}\n")),
                     fmt::arg("part", tclWord(partOf(device))),
                     fmt::arg("period", nanoseconds(device)));
}

} // namespace hls
} // namespace weir
