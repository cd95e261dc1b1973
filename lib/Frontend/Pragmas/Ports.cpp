#include "Frontend/Prepare/PortUse.h"
#include "Pragmas.h"
#include "weir/Analysis/VitisRules.h"
#include "weir/Graph/Arguments.h"
#include "weir/Graph/Pragmas.h"

#include <fmt/format.h>
#include <llvm/ADT/StringSwitch.h>

namespace weir::frontend {
namespace {

using Passing = Port::Passing;

/// A scalar by reference starts so, and keeps it only if it is both read and written.
constexpr Protocol undecided = Protocol::OutValid;

constexpr std::pair<const char *, unsigned Port::*> masterOptions[] = {
    {"max_read_burst_length", &Port::maxReadBurst},
    {"max_write_burst_length", &Port::maxWriteBurst},
    {"num_read_outstanding", &Port::readsOutstanding},
    {"num_write_outstanding", &Port::writesOutstanding},
    {"max_widen_bitwidth", &Port::maxBeatBits}};

/// Vitis' default in the kernel flow.
constexpr unsigned kernelBeatBits = 512;

std::optional<Protocol> protocolOf(llvm::StringRef mode) {
  return llvm::StringSwitch<std::optional<Protocol>>(mode)
      .Cases({"ap_none", "ap_stable"}, Protocol::None)
      .Case("ap_vld", Protocol::Valid)
      .Case("ap_ovld", Protocol::OutValid)
      .Case("ap_ack", Protocol::Ack)
      .Case("ap_hs", Protocol::Handshake)
      .Cases({"ap_memory", "bram"}, Protocol::Memory)
      .Case("ap_fifo", Protocol::Fifo)
      .Case("axis", Protocol::Axis)
      .Case("s_axilite", Protocol::AxiLite)
      .Case("m_axi", Protocol::AxiMaster)
      .Default(std::nullopt);
}

bool suits(Protocol protocol, const Port &port, bool isSplitCompletely) {
  const bool isStreaming = protocol == Protocol::Fifo || protocol == Protocol::Axis;
  if (port.passing == Passing::Stream)
    return isStreaming || protocol == Protocol::Handshake;
  if (port.passing == Passing::Value)
    return !isStreaming && protocol != Protocol::Memory && protocol != Protocol::AxiMaster &&
           protocol != Protocol::OutValid;
  if (port.shape.empty())
    return protocol != Protocol::Memory || port.passing == Passing::Pointer;
  return isSplitCompletely || isStreaming || protocol == Protocol::Memory ||
         protocol == Protocol::AxiLite || protocol == Protocol::AxiMaster;
}

bool isStreaming(const Port &port) {
  return port.protocol == Protocol::Axis || port.protocol == Protocol::Fifo;
}

/// Whether each access of a volatile scalar takes part in a handshake.
bool hasHandshake(const Port &port, bool isRead) {
  return port.shape.empty() &&
         (isStreaming(port) || port.protocol == Protocol::Handshake ||
          port.protocol == Protocol::Ack || (port.protocol == Protocol::Valid && isRead));
}

/// Turns the loads and stores of a scalar port into the reads and writes of a stream.
void streamAccesses(Kernel &kernel, Port &port) {
  const Memory &memory = *std::exchange(port.memory, nullptr);
  port.channel = &kernel.channels.emplace_back(memory.name, memory.location, memory.element, &port);
  walk(kernel.body->top, [&](Op &op) {
    if (op.memory != &memory)
      return;
    op.opcode = op.is(Opcode::Load) ? Opcode::Read : Opcode::Write;
    op.memory = nullptr;
    op.channel = port.channel;
  });
}

/// What a kernel finds behind a pointer whose own type does not say.
const Shape *accessedShape(ShapeTable &shapes, const PortUse &use) {
  const uint64_t bytes = std::clamp<uint64_t>(use.unit, 1, 128);
  Shape shape = *shapes.integer(8 * bytes, bytes);
  if (use.isFloat && (bytes == 4 || bytes == 8)) {
    shape.scalarKind = DataType::Kind::Float;
    shape.spelling = bytes == 4 ? "float" : "double";
  } else if (bytes > 8) {
    shape.scalarKind = DataType::Kind::ApInt;
    shape.spelling = fmt::format("ap_uint<{}>", shape.bits);
  } else {
    shape.spelling = fmt::format("uint{}_t", shape.bits);
  }
  return shapes.add(shape);
}

[[noreturn]] void refuseUnknownSize(const Port &port, const char *remedy) {
  fail(error("unknown-size", port.location, fmt::format("the size of '{}' is not known", port.name))
           .help(remedy));
}

/// A part of an argument that holds streams.
struct Member {
  const Shape *shape = nullptr;
  /// What follows the argument's name in C++, and in the names of signals.
  std::string path;
  std::string suffix;
  /// As in `Object`, and the row-major subscript among the streams with that key.
  uint64_t key = 0;
  uint64_t index = 0;
};

void forEachStream(const Member &whole, llvm::function_ref<void(const Member &)> visit) {
  const Shape &shape = *whole.shape;
  if (shape.is(Shape::Kind::Stream))
    return visit(whole);
  for (const Shape::Field &field : shape.fields)
    forEachStream({field.shape, field.name.empty() ? whole.path : whole.path + '.' + field.name,
                   field.name.empty() ? whole.suffix : whole.suffix + '_' + field.name,
                   whole.key + field.byteOffset, whole.index},
                  visit);
  for (uint64_t i = 0; i < shape.count; ++i)
    forEachStream({shape.element, fmt::format("{}[{}]", whole.path, i),
                   fmt::format("{}_{}", whole.suffix, i), whole.key,
                   (whole.index * shape.count) + i},
                  visit);
}

/// Vivado HLS made side channels of such members.
void warnOfLastMember(const Port &port, Diagnostics &diagnostics) {
  if (port.protocol != Protocol::Axis || port.element.isAxisPacket)
    return;
  for (const DataType::Field &field : port.element.fields)
    if (field.type.bits == 1 &&
        llvm::is_contained({"last", "tlast"}, llvm::StringRef(field.name).lower()))
      diagnostics.report(
          warning("last-in-tdata", port.location,
                  fmt::format("as in Vitis, '{}' is a part of TDATA, and '{}' has no TLAST",
                              field.name, port.name))
              .help("use hls::axis or ap_axiu, from ap_axi_sdata.h"));
}

class PortBuilder {
public:
  PortBuilder(Lifting &owner, PragmaLog &target, const PortDefaults &given)
      : lifting(owner), log(target), kernel(target.kernel), defaults(given) {
    if (defaults.isKernelFlow)
      kernel.control = BlockProtocol::Chain;
    kernel.hasLowReset = defaults.hasLowReset;
    kernel.resetsStatics = defaults.resetsStatics;
    for (auto [parameter, use] : llvm::zip(lifting.signature.parameters, findPortUses(lifting))) {
      Port &port = add(parameter);
      Request &request = requests[&port];
      request.use = use;
      // As for `void *`.
      port.isReinterpreted = port.passing != Passing::Value && parameter.element->spelling.empty();
      if (port.isReinterpreted)
        request.element = accessedShape(lifting.program.shapes, use);
      if (port.shape == std::vector<uint64_t>{0} && port.passing != Passing::Array &&
          use.reach != PortUse::Reach::Beyond)
        port.shape.clear();
      else if (port.passing == Passing::Reference && use.reach == PortUse::Reach::Beyond)
        port.shape = {0};
      if (port.passing == Passing::Stream)
        addMembers(port, parameter);
    }
    if (lifting.signature.result)
      add(*lifting.signature.result);
  }

  std::vector<const Shape *> run(Objects &objects) {
    for (llvm::CallInst *call : findMarkers(lifting.top, Marker::Pragma))
      uses.emplace_back(lifting.program, *call);
    chooseUsualBundle();
    // Whether `s_axilite` holds a value or an address depends on the port's other pragma.
    for (const bool isLite : {false, true})
      for (const PragmaUse &use : uses)
        if (use.is("interface") && (use.source.word("mode") == "s_axilite") == isLite)
          applyInterface(use);
    for (const PragmaUse &use : uses)
      if (use.is("aggregate") || use.is("extent") || use.is("sequential"))
        applyToNamedPort(use);
      else if (use.is("alias"))
        applyAlias(use);

    if (defaults.isKernelFlow && kernel.controlBundle.empty() &&
        kernel.control != BlockProtocol::None)
      kernel.controlBundle = usualBundle;

    std::vector<const Shape *> words;
    for (Port &port : kernel.ports)
      if (const Shape *word = finish(port); startsArgument(port))
        words.push_back(word);
    for (auto [index, storage] : llvm::enumerate(lifting.portStorage))
      if (storage)
        addObject(objects, *storage, lifting.signature.parameters[index], *words[index]);
    return words;
  }

private:
  struct Request {
    const Shape *element = nullptr;
    /// For a stream: its leaf of the argument, its place among that leaf's streams, and its word.
    uint64_t key = 0;
    uint64_t member = 0;
    const Shape *word = nullptr;
    PortUse use;
    bool hasProtocol = false;
    std::optional<Packing> packing;
    std::string storageType;
    unsigned readLatency = 0;
    std::string storageImpl;
  };

  Port &add(const Parameter &parameter) {
    Port &port = kernel.ports.emplace_back();
    port.rtlName = port.name = parameter.name;
    port.location = parameter.location;
    port.declaration = parameter.declaration;
    port.passing = parameter.passing;
    port.shape = parameter.dimensions;
    port.maxBeatBits = defaults.isKernelFlow ? kernelBeatBits : 0;
    for (const auto &[option, field] : masterOptions)
      if (const auto given = defaults.masterOptions.find(option);
          given != defaults.masterOptions.end())
        port.*field = given->second;
    requests[&port].element = parameter.element;
    return port;
  }

  /// Makes `first` and the ports after it stand for the streams of an argument.
  void addMembers(Port &first, const Parameter &parameter) {
    constexpr uint64_t maxMembers = 1024;
    uint64_t members = parameter.element->leaves();
    const Shape *whole = parameter.element;
    for (const uint64_t size : llvm::reverse(first.shape)) {
      members = llvm::SaturatingMultiply(members, size);
      whole = lifting.program.shapes.array(whole, size);
    }
    if (members == 0)
      refuseUnknownSize(first, "declare it as an array of fixed size");
    if (members > maxMembers)
      fail(error(
               "size-limit", first.location,
               fmt::format("'{}' has {} streams; the limit is {}", first.name, members, maxMembers))
               .help("use fewer, wider streams"));
    const bool isPointer = first.shape.empty() && !parameter.dimensions.empty();
    Port *unused = &first;
    forEachStream({whole}, [&](const Member &stream) {
      Port &port = unused ? *unused : add(parameter);
      if (!std::exchange(unused, nullptr))
        port.declaration.clear();
      port.shape.clear();
      port.name += !isPointer || stream.path.empty() ? stream.path
                   : stream.path.starts_with('.')    ? "->" + stream.path.substr(1)
                                                     : "[0]" + stream.path;
      port.rtlName += stream.suffix;
      Request &request = requests[&port];
      request.element = stream.shape;
      request.key = stream.key;
      request.member = stream.index;
    });
  }

  /// One port, or all the streams in an argument or in a part of one.
  std::vector<Port *> find(llvm::StringRef name) {
    std::vector<Port *> found;
    for (Port &port : kernel.ports)
      if (llvm::StringRef rest = port.name;
          (rest.consume_front(name) &&
           (rest.empty() || llvm::StringRef("[.-").contains(rest[0]))) ||
          (!port.shape.empty() && port.name == name.split('[').first))
        found.push_back(&port);
    return found;
  }

  void applyInterface(const PragmaUse &use) {
    Pragma *pragma = log.admit(use);
    if (!pragma)
      return;
    if (use.scope() == FunctionScope)
      return log.ignore(*pragma, "only the top function has ports");
    const std::string list = use.source.word("port");
    for (const llvm::StringRef name : llvm::split(list, ',')) {
      const std::vector<Port *> ports = find(name.ltrim("&*"));
      const std::string absence = fmt::format("'{}' has no argument '{}'", kernel.name, name.str());
      if (name == "return")
        applyToBlock(use, *pragma);
      else if (ports.empty() && use.source.isDirective)
        log.ignore(*pragma, absence);
      else if (ports.empty())
        log.reject(*pragma, "unknown-port", absence,
                   "name an argument of the top function, or 'return'");
      else
        for (Port *port : ports)
          applyToPort(use, *pragma, *port);
    }
  }

  /// Whether a pragma makes a scalar of each element.
  bool isSplitCompletely(const Port &port) const {
    return !llvm::is_contained(port.shape, 0) && llvm::any_of(uses, [&](const PragmaUse &use) {
      const std::string type = use.source.word("type");
      const int64_t dimension = use.number("dim").value_or(1);
      return (use.is("array_partition") || use.is("array_reshape")) && use.scope() == TopScope &&
             use.source.word("variable") == port.name && !use.source.has("off") &&
             (type.empty() || type == "complete") &&
             (dimension == 0 || (dimension == 1 && port.shape.size() == 1));
    });
  }

  static bool isArrayOfOne(const Port &port) {
    return port.passing == Passing::Array &&
           llvm::all_of(port.shape, [](uint64_t size) { return size == 1; });
  }

  void applyToPort(const PragmaUse &use, Pragma &pragma, Port &port) {
    const std::string mode = use.source.word("mode");
    const auto protocol = protocolOf(mode);
    attach(port.pragmas, &pragma);
    if (protocol == Protocol::AxiLite && port.protocol == Protocol::AxiMaster) {
      port.offsetBundle = use.source.find("bundle") ? use.source.word("bundle") : usualBundle;
      return setRegisterOffset(use, pragma, port);
    }
    if (protocol && protocol < Protocol::Memory && isArrayOfOne(port))
      port.shape.clear();
    if (!mode.empty() && mode != "ap_auto" &&
        (!protocol || !suits(*protocol, port, isSplitCompletely(port))))
      return log.ignore(pragma, fmt::format("'{}' cannot have mode {}", port.name, mode));
    if (protocol) {
      port.protocol = *protocol;
      port.isBram = mode == "bram";
      requests[&port].hasProtocol = true;
    }
    applyOptions(use, pragma, port);
  }

  void applyToBlock(const PragmaUse &use, Pragma &pragma) {
    const std::string mode = use.source.word("mode");
    attach(kernel.topPragmas, &pragma);
    if (mode == "s_axilite")
      kernel.controlBundle = use.source.find("bundle") ? use.source.word("bundle") : usualBundle;
    else if (mode == "ap_ctrl_chain")
      kernel.control = BlockProtocol::Chain;
    else if (mode == "ap_ctrl_none")
      kernel.control = BlockProtocol::None;
    else if (mode == "ap_ctrl_hs")
      kernel.control = BlockProtocol::Handshake;
    else if (!mode.empty())
      log.ignore(pragma, fmt::format("'return' cannot have mode {}", mode));
  }

  void setRegisterOffset(const PragmaUse &use, Pragma &pragma, Port &port) {
    const std::string text = use.source.word("offset");
    if (unsigned offset = 0; !llvm::StringRef(text).getAsInteger(0, offset))
      port.registerOffset = offset;
    else if (!text.empty() && text != "slave")
      log.reject(pragma, "malformed-pragma", fmt::format("'{}' is not an address", text),
                 "write a number, such as offset=0x20");
  }

  void applyOptions(const PragmaUse &use, Pragma &pragma, Port &port) {
    const SourcePragma &source = use.source;
    // The members of an array of streams that is renamed as a whole keep their numbers.
    if (source.find("name") && source.word("port") == argumentName(port) &&
        port.name != argumentName(port))
      port.rtlName.replace(0, argumentName(port).size(), source.word("name"));
    else if (source.find("name"))
      port.rtlName = source.word("name");
    if (port.protocol == Protocol::AxiLite || port.protocol == Protocol::AxiMaster)
      port.bundle = source.word("bundle");
    if (port.protocol == Protocol::AxiLite && port.bundle.empty())
      port.bundle = usualBundle;
    port.isRegistered = source.find("register_mode") ? source.word("register_mode") != "off"
                                                     : source.has("register");
    requests[&port].storageType = llvm::StringRef(source.word("storage_type")).lower();
    requests[&port].storageImpl = llvm::StringRef(source.word("storage_impl")).lower();
    if (port.protocol != Protocol::AxiMaster)
      requests[&port].readLatency = log.readLatency(use);
    const bool isAddressed =
        port.protocol == Protocol::AxiMaster || port.protocol == Protocol::Memory;
    const bool mayLeaveElement = port.passing == Passing::Pointer && requests[&port].use.stray &&
                                 (isStreaming(port) || port.protocol == Protocol::AxiLite);
    if ((isAddressed || mayLeaveElement) && port.shape.empty())
      port.shape = {port.passing == Passing::Pointer ? 0U : 1U};
    if (!port.shape.empty() && port.shape.front() == 0)
      port.shape.front() = log.count(use, "depth", 0).value_or(0);
    if (port.protocol == Protocol::AxiLite)
      setRegisterOffset(use, pragma, port);
    if (port.protocol != Protocol::AxiMaster)
      return;
    const std::string offset = llvm::StringRef(source.word("offset")).lower();
    port.offsetBundle = offset == "direct" || offset == "off" ? "" : usualBundle;
    for (const auto &[option, field] : masterOptions)
      port.*field =
          log.count(use, option, field == &Port::maxBeatBits ? 0 : 1).value_or(port.*field);
  }

  void applyAlias(const PragmaUse &use) {
    Pragma *pragma = log.admit(use);
    if (!pragma)
      return;
    if (use.scope() != TopScope)
      return log.ignore(*pragma, "only the top function has ports");
    const std::string list = use.source.word("ports");
    const unsigned group = ++aliasGroups;
    for (const llvm::StringRef name : llvm::split(list, ',')) {
      const std::vector<Port *> ports = find(name);
      if (ports.empty() || ports.front()->protocol != Protocol::AxiMaster)
        return log.reject(*pragma, "unknown-port",
                          fmt::format("'{}' has no m_axi port '{}'", kernel.name, name.str()),
                          "name arguments whose interface pragmas say m_axi");
      const unsigned earlier = std::exchange(ports.front()->aliasGroup, group);
      for (Port &port : kernel.ports)
        if (earlier != 0 && port.aliasGroup == earlier)
          port.aliasGroup = group;
    }
    attach(kernel.topPragmas, pragma);
  }

  void applyToNamedPort(const PragmaUse &use) {
    const std::vector<Port *> ports =
        find(use.scope() == TopScope ? use.source.word("variable") : "");
    const std::string compact = use.source.word("compact");
    if (use.is("extent"))
      setExtent(use, ports.empty() ? nullptr : ports.front(), log);
    else if (use.is("sequential"))
      promiseOrder(use, ports.empty() ? nullptr : ports.front());
    else if (!compact.empty() && compact != "auto")
      for (const Port *port : ports)
        requests[port].packing = compact == "bit"    ? Packing::Bit
                                 : compact == "byte" ? Packing::Byte
                                                     : Packing::Memory;
  }

  void promiseOrder(const PragmaUse &use, Port *port) {
    Pragma *pragma = log.admit(use);
    if (!pragma)
      return;
    if (!port || port->shape.empty())
      return log.reject(*pragma, "malformed-pragma", "this names no array argument",
                        "put it in the top function, and name an axis or ap_fifo array");
    attach(port->pragmas, pragma);
    port->isSequential = true;
  }

  /// The `s_axilite` bundle of whatever names none.
  void chooseUsualBundle() {
    for (const PragmaUse &use : uses) {
      const std::string named = use.source.word("bundle");
      if (!use.is("interface") || use.source.word("mode") != "s_axilite" || named.empty())
        continue;
      if (defaults.isKernelFlow)
        usualBundle = named;
      else if (defaults.keepsNamedBundleApart && named == "control")
        usualBundle = "control_r";
    }
  }

  void chooseKernelDefault(Port &port) {
    if (port.passing == Passing::Stream) {
      port.protocol = Protocol::Axis;
    } else if (!port.shape.empty()) {
      port.protocol = Protocol::AxiMaster;
      port.offsetBundle = usualBundle;
    } else if (port.passing != Passing::Return) {
      port.protocol = Protocol::AxiLite;
      port.bundle = usualBundle;
    }
  }

  void chooseDefault(Port &port) {
    const PortUse &use = requests[&port].use;
    if (isArrayOfOne(port) && (isSplitCompletely(port) || !defaults.isKernelFlow))
      port.shape.clear();
    if (port.passing == Passing::Pointer && port.shape.empty() &&
        (use.stray || use.identityTest || use.addressUse ||
         (port.isReinterpreted && use.unit != 0)))
      port.shape = {0};
    if (isDirectIo(kernel, port)) {
      port.protocol = Protocol::Handshake;
    } else if (defaults.isKernelFlow) {
      chooseKernelDefault(port);
    } else if (port.passing == Passing::Stream) {
      port.protocol = Protocol::Fifo;
    } else if (!port.shape.empty() && port.shape.front() != 0) {
      port.protocol = Protocol::Memory;
    } else if (!port.shape.empty()) {
      port.protocol = Protocol::AxiMaster;
      port.offsetBundle = usualBundle;
      const llvm::Instruction *test = use.addressUse ? use.addressUse : use.identityTest;
      Diagnostic choice = remark(
          "pointer-as-m-axi", port.location,
          fmt::format("'{}' {}, so it becomes an m_axi port", port.name,
                      test && !use.stray ? "is used as an address" : "is indexed and has no size"));
      if (use.reach == PortUse::Reach::Members)
        choice.notes.emplace_back(lifting.program.locate(*use.stray),
                                  "this may leave its first element");
      log.diagnostics.report(
          std::move(choice).help("declare it as an array, or give it an interface pragma"));
    } else if (port.passing != Passing::Value && port.passing != Passing::Return) {
      port.protocol = undecided;
    }
  }

  /// Only `m_axi` has a base address, and any number of elements.
  void checkAddress(Port &port, const PortUse &use) {
    const Program &program = lifting.program;
    const char *remedy = "make it an m_axi port";
    if (port.protocol == Protocol::AxiMaster) {
      port.isAddressUsed = use.identityTest || use.addressUse;
      return;
    }
    if (use.addressUse)
      program.refuse(
          *use.addressUse, "port-address",
          fmt::format("this needs the address of '{}', and its port has none", port.name), remedy);
    if (use.identityTest && port.passing != Passing::Reference)
      log.diagnostics.report(
          warning("pointer-test", program.locate(*use.identityTest),
                  fmt::format("the port of '{}' has no address: it is never null, and never the "
                              "same as another",
                              port.name))
              .help(remedy));
    if (use.stray && port.shape.empty() && port.passing == Passing::Pointer)
      log.diagnostics.report(
          warning(
              "pointer-reach", program.locate(*use.stray),
              fmt::format("the pragma makes one element of '{}', and this may leave it", port.name))
              .help("declare it as a reference if it is one element, and else as an array"));
  }

  /// A streamed array moves each element once, whatever the kernel does with it.
  void keepVolatile(Port &port, Request &request) {
    const PortUse &use = request.use;
    port.isVolatile = use.isVolatile && (port.shape.empty() || !isStreaming(port));
    if (!port.isVolatile)
      return;
    if (hasHandshake(port, use.isLoaded) && use.partialAccess && !port.isReinterpreted)
      lifting.program.refuse(
          *use.partialAccess, "volatile-member",
          fmt::format(
              "each access of the volatile '{}' moves a whole word, and this uses only part "
              "of one",
              port.name),
          "pass it as an hls::stream, and read or write whole elements");
    if (hasHandshake(port, use.isLoaded) && use.isLoaded && use.isStored && use.isRepeated)
      fail(error("stream-direction", port.location,
                 fmt::format("the volatile '{}' has a handshake, and is both read and written",
                             port.name))
               .help("use one argument for each direction"));
    // Moving whole elements would touch the registers beside the one that is meant.
    if (port.protocol != Protocol::AxiMaster || !use.partialAccess || port.isReinterpreted)
      return;
    uint64_t bytes = request.element->bytes;
    for (const uint64_t size : port.shape)
      bytes *= size;
    request.element = accessedShape(lifting.program.shapes, use);
    port.shape = {bytes / request.element->bytes};
    port.isReinterpreted = true;
  }

  /// Makes one word of each row that `array_reshape` joins completely, as Vitis does. Other forms,
  /// and arrays that are written, get banks, whose parts can be reached one by one.
  void reshape(Port &port, Request &request) {
    const auto splits = llvm::make_filter_range(uses, [&](const PragmaUse &use) {
      return (use.is("array_reshape") || use.is("array_partition")) && use.scope() == TopScope &&
             use.source.word("variable") == port.name;
    });
    if (!llvm::hasSingleElement(splits) || port.passing != Passing::Array || port.shape.empty() ||
        llvm::is_contained(port.shape, 0) || port.protocol > Protocol::Memory ||
        request.use.isStored || request.use.isVolatile)
      return;
    const PragmaUse &use = *splits.begin();
    const std::string type = use.source.word("type");
    const auto dimension = static_cast<uint64_t>(use.number("dim").value_or(1));
    if (!use.is("array_reshape") || use.source.has("off") ||
        (!type.empty() && type != "complete") || (dimension != 0 && dimension != port.shape.size()))
      return;
    std::vector<uint64_t> shape = port.shape;
    const Shape *word = request.element;
    ShapeTable &shapes = lifting.program.shapes;
    do {
      word = shapes.array(word, shape.back());
      shape.pop_back();
    } while (dimension == 0 && !shape.empty());
    const Pragma *pragma = log.admit(use);
    if (!pragma || word->leaves() > widestVitisWord ||
        shapes.pack(word, Packing::Bit)->bits > widestVitisWord)
      return;
    attach(port.pragmas, pragma);
    port.shape = shape;
    request.element = word;
    request.hasProtocol &= !shape.empty() || port.protocol != Protocol::Memory;
  }

  const Shape *finish(Port &port) {
    Request &request = requests[&port];
    if (request.hasProtocol || !defaults.isKernelFlow)
      reshape(port, request);
    if (!request.hasProtocol)
      chooseDefault(port);
    checkAddress(port, request.use);
    keepVolatile(port, request);
    if (!port.shape.empty() && port.shape.front() == 0 && port.protocol != Protocol::AxiMaster)
      refuseUnknownSize(port,
                        request.use.reach == PortUse::Reach::Members
                            ? "declare it as a reference if it is one element, and else add "
                              "depth= to its interface pragma"
                            : "declare it as an array, or add depth= to its interface pragma");
    const bool isAxi = port.protocol == Protocol::Axis || port.protocol == Protocol::AxiLite ||
                       (port.passing == Passing::Return && !kernel.controlBundle.empty());
    const Packing packing = port.protocol == Protocol::AxiMaster
                                ? Packing::Memory
                                : request.packing.value_or(isAxi ? Packing::Memory : Packing::Bit);
    ShapeTable &shapes = lifting.program.shapes;
    const bool isStream = port.passing == Passing::Stream;
    const Shape *word = shapes.pack(isStream ? request.element->element : request.element, packing);
    port.element = toDataType(*word);
    warnOfLastMember(port, log.diagnostics);
    return request.word = word;
  }

  /// `shape`, which lies at `key` in the argument of `ports`, with each stream's word packed.
  const Shape *withWords(Shape shape, uint64_t key, llvm::ArrayRef<Port *> ports) {
    const auto isHere = [&](const Port *port) { return requests[port].key == key; };
    if (shape.is(Shape::Kind::Stream))
      shape.element = requests[*llvm::find_if(ports, isHere)].word;
    else if (shape.is(Shape::Kind::Array))
      shape.element = withWords(*shape.element, key, ports);
    for (Shape::Field &field : shape.fields)
      field.shape = withWords(*field.shape, key + field.byteOffset, ports);
    return lifting.program.shapes.add(std::move(shape));
  }

  void addObject(Objects &objects, llvm::Value &storage, const Parameter &parameter,
                 const Shape &word) {
    const std::vector<Port *> ports = find(parameter.name);
    Port &port = *ports.front();
    if (port.passing != Passing::Stream) {
      // On a bus, `depth=` sizes only a simulation.
      std::vector<uint64_t> dimensions = port.shape;
      if (port.protocol == Protocol::AxiMaster &&
          (llvm::is_contained(parameter.dimensions, 0U) ||
           requests[&port].use.reach == PortUse::Reach::Beyond))
        dimensions.front() = 0;
      port.memory = &objects.memoryAt(objects.addPort(storage, port, dimensions, word), 0);
      port.memory->storage = storageTypeNamed(requests[&port].storageType);
      if (port.protocol == Protocol::Memory)
        port.memory->readLatency = requests[&port].readLatency;
      port.memory->storageImpl = requests[&port].storageImpl;
      return;
    }
    const bool isArray = !llvm::is_contained(parameter.dimensions, 0U);
    Object &object = objects.addPort(storage, port, isArray ? parameter.dimensions : port.shape,
                                     *withWords(*parameter.element, 0, ports));
    object.word = nullptr;
    for (Port *member : ports) {
      Channel &all = objects.channelAt(object, requests[member].key);
      if (requests[member].member == 0)
        all.port = member;
      member->channel = all.members.empty() ? &all : all.members[requests[member].member];
      member->channel->port = member;
    }
  }

  Lifting &lifting;
  PragmaLog &log;
  Kernel &kernel;
  const PortDefaults &defaults;
  std::vector<PragmaUse> uses;
  std::string usualBundle = "control";
  unsigned aliasGroups = 0;
  llvm::DenseMap<const Port *, Request> requests;
};

} // namespace

std::vector<const Shape *> createPorts(Lifting &lifting, Objects &objects, PragmaLog &log,
                                       const PortDefaults &defaults) {
  return PortBuilder(lifting, log, defaults).run(objects);
}

Port &portAt(Kernel &kernel, size_t index) {
  return *std::next(llvm::make_filter_range(kernel.ports, startsArgument).begin(), index);
}

void finishPorts(Kernel &kernel, const Importer &importer) {
  walk(kernel.body->top, [](Op &op) {
    const bool writes = op.is(Opcode::Store) || op.is(Opcode::Write) || op.is(Opcode::CanWrite);
    const auto note = [&](Port *port) {
      if (port)
        (writes ? port->isWritten : port->isRead) = true;
    };
    if (op.memory || op.channel)
      note(op.memory ? op.memory->port : op.channel->port);
    if (op.channel)
      for (const Channel *member : op.channel->members)
        note(member->port);
  });
  for (Port &port : kernel.ports) {
    port.isRead |= port.passing == Passing::Value;
    port.isWritten |= port.passing == Passing::Return;
    if (isStreaming(port) && port.memory)
      port.isRead &= importer.isReadBySource(*port.memory);
    // One that is read once and written once needs no more than any scalar has.
    if (port.isVolatile && port.protocol != undecided && hasHandshake(port, port.isRead) &&
        (isStreaming(port) || port.isRead != port.isWritten))
      streamAccesses(kernel, port);
    if (port.channel && port.isRead && port.isWritten)
      fail(error("stream-direction", port.location,
                 fmt::format("the stream '{}' is both read and written", port.name))
               .help("a port has one direction: use two streams"));
    if (port.protocol == undecided && !(port.isRead && port.isWritten))
      port.protocol = port.isWritten ? Protocol::Valid : Protocol::None;
  }
}

} // namespace weir::frontend
