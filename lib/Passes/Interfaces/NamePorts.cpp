#include "weir/Passes/NamePorts.h"

#include "weir/Graph/RamPins.h"

#include <fmt/format.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>

#include <map>

namespace weir {
namespace {

/// IEEE 1800, annex B, and the classes of its `std` package.
constexpr const char *verilogWords =
    "accept_on alias always always_comb always_ff always_latch and assert assign assume automatic "
    "before begin bind bins binsof bit break buf bufif0 bufif1 byte case casex casez cell chandle "
    "checker class clocking cmos config const constraint context continue cover covergroup "
    "coverpoint cross deassign default defparam design disable dist do edge else end endcase "
    "endchecker endclass endclocking endconfig endfunction endgenerate endgroup endinterface "
    "endmodule endpackage endprimitive endprogram endproperty endsequence endspecify endtable "
    "endtask enum event eventually expect export extends extern final first_match for force "
    "foreach forever fork forkjoin function generate genvar global highz0 highz1 if iff ifnone "
    "ignore_bins illegal_bins implements implies import incdir include initial inout input inside "
    "instance int integer interconnect interface intersect join join_any join_none large let "
    "liblist library local localparam logic longint macromodule mailbox matches medium modport "
    "module nand negedge nettype new nexttime nmos nor noshowcancelled not notif0 notif1 null or "
    "output package packed parameter pmos posedge primitive priority process program property "
    "protected pull0 pull1 pulldown pullup pulsestyle_ondetect pulsestyle_onevent pure rand randc "
    "randcase randsequence rcmos real realtime ref reg reject_on release repeat restrict return "
    "rnmos rpmos rtran rtranif0 rtranif1 s_always s_eventually s_nexttime s_until s_until_with "
    "scalared semaphore sequence shortint shortreal showcancelled signed small soft solve specify "
    "specparam static std string strong strong0 strong1 struct super supply0 supply1 "
    "sync_accept_on sync_reject_on table tagged task this throughout time timeprecision timeunit "
    "tran tranif0 tranif1 tri tri0 tri1 triand trior trireg type typedef union unique unique0 "
    "unsigned until until_with untyped use uwire var vectored virtual void wait wait_order wand "
    "weak weak0 weak1 while wildcard wire with within wor wreal xnor xor";

/// Vitis also writes VHDL, which ignores case, and is known to rename the last three.
constexpr const char *vitisWords =
    "abs access after alias all and architecture array assert attribute begin block body buffer "
    "bus case component configuration constant disconnect downto else elsif end entity exit file "
    "for function generate generic group guarded if impure in inertial inout is label library "
    "linkage literal loop map mod nand new next nor not null of on open or others out package port "
    "postponed procedure process pure range record register reject rem report return rol ror "
    "select severity shared signal sla sll sra srl subtype then to transport type unaffected units "
    "until use variable wait when while with xnor xor length start value";

/// The top module's own signals, and the members of the class that Verilator makes of it.
constexpr const char *takenWords =
    "ap_clk ap_rst ap_rst_n ap_start ap_done ap_idle ap_ready ap_continue ap_return interrupt "
    "weir_fifo_level weir_fifo_blocked eval eval_step eval_end_step trace rootp contextp";

llvm::StringSet<> wordsOf(llvm::StringRef text) {
  llvm::StringSet<> words;
  for (const llvm::StringRef word : llvm::split(text, ' '))
    words.insert(word);
  return words;
}

/// What may follow the port's name in the names of its signals, banks aside.
std::vector<std::string> suffixesOf(const Port &port) {
  switch (port.protocol) {
  case Protocol::Memory: {
    std::vector<std::string> suffixes = {""};
    for (const RamPins &pins : {ramPinsOf(port, 0), ramPinsOf(port, 1)})
      suffixes.insert(suffixes.end(), {pins.address, pins.enable, pins.writeEnable, pins.writeData,
                                       pins.readData, pins.clock, pins.reset});
    return suffixes;
  }
  case Protocol::Fifo:
    return {"", "_dout", "_empty_n", "_read", "_din", "_full_n", "_write"};
  case Protocol::Axis:
    return {"",       "_TDATA", "_TVALID", "_TREADY", "_TKEEP",
            "_TSTRB", "_TLAST", "_TUSER",  "_TID",    "_TDEST"};
  default:
    if (port.isRead && port.isWritten)
      return {"", "_i", "_o", "_i_ap_vld", "_o_ap_vld", "_i_ap_ack", "_o_ap_ack"};
    return {"", "_ap_vld", "_ap_ack"};
  }
}

/// Whether `name` is what a bank of `array` would be called, were it split.
bool looksLikeBank(llvm::StringRef name, const Port &array) {
  return array.protocol == Protocol::Memory && name.consume_front(array.name + "_") &&
         !name.empty() && name.find_first_not_of("0123456789_") == llvm::StringRef::npos;
}

/// Vitis keeps to VHDL's rule, that an underscore stands between two other characters.
std::string toVitisName(const std::string &wanted) {
  std::string name = toIdentifier(wanted);
  name.erase(std::ranges::unique(name, [](char a, char b) { return a == '_' && b == '_'; }).begin(),
             name.end());
  return (name.starts_with('_') ? "p" : "") + name + (name.ends_with('_') ? "s" : "");
}

void chooseNames(Kernel &kernel) {
  // Verilator refuses a port that is named like its module.
  const std::string module = toIdentifier(kernel.name);
  llvm::StringSet<> taken{isReservedWord(module) ? module + "_r" : module};
  for (Port &port : kernel.ports) {
    if (port.passing == Port::Passing::Return) {
      port.rtlName = "ap_return";
      continue;
    }
    const std::string wanted = port.rtlName.empty() ? port.name : port.rtlName;
    const std::vector<std::string> suffixes = suffixesOf(port);
    const auto isFree = [&](const std::string &name) {
      const auto clashes = [&](const Port &other) {
        return &other != &port &&
               (looksLikeBank(name, other) || (name != wanted && name == other.name));
      };
      return !isReservedWord(name) && llvm::none_of(kernel.ports, clashes) &&
             llvm::none_of(suffixes, [&](const auto &end) { return taken.contains(name + end); });
    };
    for (port.rtlName = toVitisName(wanted); !isFree(port.rtlName);)
      port.rtlName += "_r";
    for (const std::string &suffix : suffixes)
      taken.insert(port.rtlName + suffix);
  }
}

void chooseBundles(Kernel &kernel) {
  kernel.controlBundle = kernel.controlBundle.empty() ? "" : toIdentifier(kernel.controlBundle);
  for (Port &port : kernel.ports) {
    if (port.passing == Port::Passing::Return && !kernel.controlBundle.empty()) {
      port.protocol = Protocol::AxiLite;
      port.bundle = kernel.controlBundle;
    }
    if (port.protocol == Protocol::AxiLite || port.protocol == Protocol::AxiMaster) {
      const char *usual = port.protocol == Protocol::AxiLite ? "control" : "gmem";
      port.bundle = port.bundle.empty() ? usual : toIdentifier(port.bundle);
    }
    if (port.protocol == Protocol::AxiMaster && port.element.bytes > 128)
      fail(error("bus-too-wide", port.location,
                 fmt::format("an element of '{}' takes {} bytes, and AXI moves at most 128 at once",
                             port.name, port.element.bytes))
               .help("use an array of narrower elements"));
    if (!port.offsetBundle.empty())
      port.offsetBundle = toIdentifier(port.offsetBundle);
  }
}

bool isWindow(const Port &port) {
  return port.protocol == Protocol::AxiLite && !port.shape.empty();
}

/// The addresses of one bundle.
class AddressMap {
public:
  void reserve(const Port &port, unsigned offset) {
    const unsigned bytes = liteSpanBytes(port);
    if (offset % alignmentOf(port) != 0 || !isFree(offset, bytes))
      fail(error("bad-register-offset", port.location,
                 fmt::format("'{}' cannot have its {} bytes of registers at offset {:#x}",
                             port.name, bytes, offset))
               .help(fmt::format("use a multiple of {} from {:#x} up that no other port covers, or "
                                 "leave out offset=",
                                 alignmentOf(port), firstArgument)));
    spans.emplace_back(offset, offset + bytes);
  }

  unsigned allocate(const Port &port) {
    const unsigned step = alignmentOf(port);
    unsigned offset = llvm::alignTo(isWindow(port) ? firstArgument : next, step);
    while (!isFree(offset, liteSpanBytes(port)))
      offset += step;
    reserve(port, offset);
    if (!isWindow(port))
      next = offset + liteSpanBytes(port);
    return offset;
  }

  /// Vitis leaves a gap after an output.
  void skipGap() { next += 8; }

private:
  static constexpr unsigned firstArgument = 0x10;

  static unsigned alignmentOf(const Port &port) { return isWindow(port) ? liteSpanBytes(port) : 4; }
  bool isFree(unsigned offset, unsigned bytes) const {
    return offset >= firstArgument && llvm::none_of(spans, [&](const auto &span) {
             return offset < span.second && span.first < offset + bytes;
           });
  }

  std::vector<std::pair<unsigned, unsigned>> spans;
  unsigned next = firstArgument;
};

void placeRegisters(Kernel &kernel) {
  std::vector<Port *> ports;
  for (Port &port : kernel.ports)
    if (!liteBundleOf(port).empty())
      ports.insert(port.passing == Port::Passing::Return ? ports.begin() : ports.end(), &port);

  std::map<std::string, AddressMap> maps;
  for (const Port *port : ports)
    if (port->registerOffset)
      maps[liteBundleOf(*port)].reserve(*port, *port->registerOffset);
  for (Port *port : ports) {
    AddressMap &map = maps[liteBundleOf(*port)];
    const bool isOutput = port->protocol == Protocol::AxiLite && port->isWritten &&
                          !isWindow(*port) && port->passing != Port::Passing::Return;
    if (!port->registerOffset) {
      port->registerOffset = map.allocate(*port);
      if (isOutput && !port->isRead)
        map.skipGap();
    }
    if (isOutput && port->isRead)
      port->outputRegisterOffset = map.allocate(*port);
  }
}

} // namespace

void namePorts(Kernel &kernel, PassContext & /*context*/) {
  chooseNames(kernel);
  chooseBundles(kernel);
  placeRegisters(kernel);
}

void settleDirections(Kernel &kernel, PassContext & /*context*/) {
  llvm::DenseSet<const Memory *> loaded;
  walk(kernel.body->top, [&](const Op &op) {
    if (op.is(Opcode::Load))
      loaded.insert(op.memory);
  });
  for (Port &port : kernel.ports)
    if (port.isWritten && !port.isVolatile && port.protocol == Protocol::Memory &&
        port.memory != nullptr && port.memory->isRegisters() && !loaded.contains(port.memory))
      port.isRead = false;
}

bool isReservedWord(std::string_view name) {
  static const llvm::StringSet<> exact = wordsOf(fmt::format("{} {}", verilogWords, takenWords));
  static const llvm::StringSet<> anyCase = wordsOf(vitisWords);
  return exact.contains(name) || anyCase.contains(llvm::StringRef(name).lower());
}

std::string toIdentifier(std::string_view name) {
  std::string identifier;
  for (const char character : name) {
    // Verilator keeps double underscores for itself, and VHDL forbids them.
    if (llvm::isAlnum(character))
      identifier += character;
    else if (!identifier.ends_with('_'))
      identifier += '_';
  }
  if (identifier.empty() || llvm::isDigit(identifier.front()))
    identifier.insert(0, "p");
  return identifier;
}

unsigned liteElementBytes(const Port &port) {
  if (port.protocol == Protocol::AxiMaster)
    return 8;
  const unsigned bytes = llvm::divideCeil(port.element.bits, 8);
  return isWindow(port) ? llvm::PowerOf2Ceil(bytes) : llvm::alignTo(bytes, 4);
}

unsigned liteSpanBytes(const Port &port) {
  if (!isWindow(port))
    return liteElementBytes(port) + 4;
  constexpr double largestWindow = 1 << 24;
  double bytes = liteElementBytes(port);
  for (const uint64_t size : port.shape)
    bytes *= static_cast<double>(size);
  if (bytes == 0 || bytes > largestWindow)
    fail(error("register-window-size", port.location,
               fmt::format("'{}' needs a known size of at most 16 MiB to be an s_axilite array",
                           port.name))
             .help("give the array a size, or make it an m_axi port"));
  return std::max<uint64_t>(8, llvm::PowerOf2Ceil(static_cast<uint64_t>(bytes)));
}

const std::string &liteBundleOf(const Port &port) {
  static const std::string none;
  if (port.protocol == Protocol::AxiMaster)
    return port.offsetBundle;
  return port.protocol == Protocol::AxiLite ? port.bundle : none;
}

} // namespace weir
