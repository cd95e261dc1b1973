// Pragmas about loops and functions, and finding what the others name.
#include "Pragmas.h"

#include "StoragePragmas.h"
#include "weir/Graph/Pragmas.h"

#include <fmt/format.h>
#include <llvm/Analysis/ValueTracking.h>

namespace weir::frontend {
namespace {

/// Adds what lies at `offset` in `object`. `size` is described at `PragmaOption::argument`.
void addSubject(Subject &subject, Object &object, int64_t offset, int64_t size) {
  const Shape *shape = object.shape;
  uint64_t key = 0;
  subject.outerDimensions = 0;
  const auto isNamed = [&] {
    if (size < 0)
      return shape->bytes == static_cast<uint64_t>(-size) && offset == 0 &&
             !shape->is(Shape::Kind::Array);
    return shape->is(Shape::Kind::Array) && shape->element->bytes == static_cast<uint64_t>(size) &&
           offset % size == 0;
  };
  while (!isNamed() && !shape->isLeaf()) {
    subject.isInPortWord |= shape == object.word;
    if (shape->is(Shape::Kind::Array) && shape->element->bytes != 0) {
      shape = shape->element;
      offset = llvm::mod(offset, shape->bytes);
      ++subject.outerDimensions;
    } else if (const Shape::Field *field = shape->fieldAt(offset)) {
      shape = field->shape;
      offset -= field->byteOffset;
      key += field->byteOffset;
    } else {
      return;
    }
  }
  const auto isInside = [&](uint64_t leaf) {
    return object.port || (leaf >= key && leaf < key + shape->bytes);
  };
  for (auto [leaf, memory] : object.memories)
    if (isInside(leaf))
      subject.memories.push_back(memory);
  for (auto [leaf, channel] : object.channels)
    if (isInside(leaf)) {
      subject.channels.push_back(channel);
      llvm::append_range(subject.channels, channel->members);
    }
}

/// Whether it still says something once its function is inlined, or its loop or variable is gone.
bool outlivesItsPlace(const Pragma &pragma) {
  return llvm::is_contained({"dataflow", "dependence", "expression_balance", "function_instantiate",
                             "inline", "loop_flatten", "loop_tripcount", "occurrence", "pipeline",
                             "unroll"},
                            llvm::StringRef(pragma.name)) &&
         !(pragma.name == "expression_balance" && pragma.has("off"));
}

/// Attaches each pragma to the objects that it concerns, and notes on them what it asks.
class PragmaApplier {
public:
  PragmaApplier(Importer &source, Objects &known, PragmaLog &target)
      : importer(source), objects(known), log(target), kernel(target.kernel) {
    findSpans(source.spans);
  }

  void apply(const PragmaUse &use) {
    Pragma *pragma = log.admit(use);
    if (!pragma || use.is("interface") || use.is("extent") || use.is("sequential") ||
        use.is("alias"))
      return;
    const Loop *loop = loopOf(use);
    if (use.is("pipeline") && use.scope() < 0 && use.scope() != LostScope)
      return pipelineFunction(use, *pragma, loop);
    if (use.is("dependence"))
      return promises.push_back({use, pragma});
    if (use.is("pipeline") || use.is("unroll") || use.is("loop_flatten") ||
        use.is("loop_tripcount"))
      return applyToLoop(use, *pragma, loop);
    if (use.is("wait"))
      return log.ignore(*pragma,
                        "'ap_wait' ends no cycle, so accesses of different ports may pass it");
    if (use.is("reduce"))
      requestReduction(*pragma);
    if (pragma->variable.empty())
      return applyToScope(use, *pragma, loop);
    for (const PragmaOption &option : use.source.options)
      if (option.key == "variable")
        applyToVariable(use, *pragma, option);
  }

  /// Only now is it known which functions are pipelined.
  void finish() {
    for (const auto &[use, pragma] : promises)
      promiseIndependence(use, *pragma);
  }

private:
  void findSpans(std::vector<Span> &spans) {
    for (Span &span : spans) {
      for (const llvm::CallInst *marker : span.markers)
        spanOf[marker] = &span;
      findSpans(span.children);
    }
  }

  /// Null if the loop that the pragma was written in is gone, or runs just once.
  const Loop *loopOf(const PragmaUse &use) const {
    const llvm::Loop *around = importer.irLoops().getLoopFor(use.call.getParent());
    const llvm::CallInst *marker = around ? loopMarkerOf(*around->getHeader()) : nullptr;
    const bool isOwn =
        use.scope() == InheritedScope || (marker && constantArgument(*marker, 0) == use.scope());
    return isOwn ? importer.loopAround(*use.call.getParent()) : nullptr;
  }

  Subject subjectOf(const PragmaUse &use, const PragmaOption &option) const {
    Subject subject;
    if (option.kind != PragmaOption::Kind::Variable)
      return subject;
    const StaticPlace place =
        placeOf(use.call.getArgOperand(option.argument), use.call.getDataLayout());
    llvm::SmallVector<const llvm::Value *> roots;
    llvm::getUnderlyingObjects(place.root, roots, nullptr, 0);
    for (const llvm::Value *root : roots)
      if (Object *object = objects.find(*root))
        addSubject(subject, *object, place.offset, constantArgument(use.call, option.argument + 1));
    return subject;
  }

  void applyToLoop(const PragmaUse &use, Pragma &pragma, const Loop *loop) {
    if (!use.source.loop)
      return log.ignore(pragma, "it is not inside the braces of a loop");
    const auto ii = use.number("ii") == -1 ? std::nullopt : log.count(use, "ii");
    const auto factor = log.count(use, "factor");
    if (!pragma.problem.empty())
      return;
    if (!loop)
      return attach(kernel.topPragmas, &pragma);
    LoopInfo &info = *loop->info;
    const bool isOff = use.source.has("off");
    if (use.is("pipeline")) {
      if (info.pipelinePragma && info.pipelinePragma != &pragma)
        log.ignore(log.recordOf(*info.pipelinePragma), "a later one takes its place");
      info.pipelinePragma = &pragma;
      info.pipelineOff = isOff;
      info.requestedII = isOff ? std::nullopt : ii;
      return;
    }
    attach(info.pragmas, &pragma);
    if (use.is("unroll")) {
      info.unrollPragma = &pragma;
      info.unrollFactor = isOff ? 1 : factor.value_or(0);
    } else if (use.is("loop_flatten")) {
      info.flattenOff = isOff;
    } else if (use.number("max") >= 0) {
      info.maxTripsHint = use.number("max");
    }
  }

  /// Where the record of the calls of the pragma's function belongs; null in a loop of the source.
  LoopInfo **callsOf(const PragmaUse &use) {
    if (use.scope() == TopScope)
      return &kernel.calls;
    if (Span *span = spanOf.lookup(&use.call))
      return &span->calls;
    return importer.irLoops().getLoopFor(use.call.getParent()) ? nullptr : &kernel.calls;
  }

  /// The loop in which an `hls::task` calls the pragma's function, or null.
  LoopInfo *taskLoopOf(const PragmaUse &use) const {
    const llvm::Loop *around = importer.irLoops().getLoopFor(use.call.getParent());
    const Loop *loop = importer.loopAround(*use.call.getParent());
    return loop && !loopMarkerOf(*around->getHeader()) && !loop->count() &&
                   loop->repeat->isAllOnes()
               ? loop->info
               : nullptr;
  }

  void pipelineFunction(const PragmaUse &use, Pragma &pragma, const Loop *loop) {
    const auto ii = use.number("ii") == -1 ? std::nullopt : log.count(use, "ii");
    if (use.scope() == InheritedScope)
      return loop ? unrollInFunction(pragma, *loop) : void();
    if (use.source.has("off"))
      return attach(kernel.topPragmas, &pragma);
    if (use.scope() == TopScope) {
      kernel.pipelinePragma = &pragma;
      kernel.requestedII = ii;
    }
    for (const llvm::Loop *around = importer.irLoops().getLoopFor(use.call.getParent()); around;
         around = around->getParentLoop())
      if (const Loop *caller = importer.loopAround(*around->getHeader()))
        attach(caller->info->pragmas, &pragma);
    LoopInfo *calls = taskLoopOf(use);
    if (LoopInfo **slot = callsOf(use)) {
      const Span *span = spanOf.lookup(&use.call);
      if (!*slot)
        *slot = &kernel.loopInfos.emplace_back(
            LoopInfo{.name = span && !span->callee.empty() ? span->callee : kernel.name,
                     .location = pragma.location,
                     .repeatsCall = true});
      calls = *slot;
    }
    if (!calls)
      return;
    attach(calls->pragmas, &pragma);
    // A caller's comes first, and counts.
    if (!calls->pipelinePragma) {
      calls->pipelinePragma = &pragma;
      calls->requestedII = ii;
    }
  }

  void unrollInFunction(Pragma &pragma, const Loop &loop) {
    const Range trips = loop.count() ? loop.count()->unsignedRange() : Range();
    if (trips && (trips->isPoint() || trips->high <= maxVaryingTrips)) {
      loop.info->unrollFactor = 0;
      loop.info->unrollPragma = loop.info->unrollPragma ? loop.info->unrollPragma : &pragma;
      return;
    }
    log.diagnostics.report(
        warning("function-not-pipelined", pragma.location,
                fmt::format("loop '{}' cannot be unrolled: its trip count is not constant",
                            loop.info->name))
            .help(loop.info->pipelinePragma
                      ? "give it a constant bound, or remove this pragma"
                      : "pipeline the loop instead, or give it a constant bound"));
  }

  /// The loop, or the calls of a pipelined function, that a `dependence` pragma speaks of.
  LoopInfo *promisedLoop(const PragmaUse &use) {
    if (use.scope() == FunctionScope || use.scope() == TopScope) {
      LoopInfo **calls = callsOf(use);
      return calls ? *calls : taskLoopOf(use);
    }
    const Loop *loop = loopOf(use);
    return loop ? loop->info : nullptr;
  }

  void promiseIndependence(const PragmaUse &use, const Pragma &pragma) {
    const SourcePragma &source = use.source;
    const auto distance =
        source.word("dependent") == "true" || (source.find("distance") && !source.find("dependent"))
            ? log.count(use, "distance", 0).value_or(1)
            : std::optional<uint64_t>();
    LoopInfo *info = promisedLoop(use);
    attach(info ? info->pragmas : kernel.topPragmas, &pragma);
    if (!info || source.word("type") == "intra" || distance == 0U)
      return;
    using Kind = DependenceFact::Kind;
    const std::pair<llvm::StringRef, Kind> directions[] = {{"raw", Kind::ReadAfterWrite},
                                                           {"war", Kind::WriteAfterRead},
                                                           {"waw", Kind::WriteAfterWrite}};
    for (const PragmaOption &option : source.options)
      for (Memory *memory : subjectOf(use, option).memories) {
        attach(memory->pragmas, &pragma);
        for (const auto &[name, kind] : directions)
          if (!source.find("direction") || source.word("direction") == name)
            info->dependences.push_back({memory, kind, distance, &pragma});
      }
  }

  void requestReduction(Pragma &pragma) {
    using Order = ReductionRequest::Order;
    const std::string word = wordOf(pragma, "order");
    const Order order = word == "any" ? Order::Any : word == "exact" ? Order::Exact : Order::Source;
    if (llvm::none_of(kernel.reductions, [&](auto &other) { return other.pragma == &pragma; }))
      kernel.reductions.push_back({pragma.variable, order, &pragma});
  }

  void applyToScope(const PragmaUse &use, const Pragma &pragma, const Loop *loop) {
    Span *span = spanOf.lookup(&use.call);
    // Functions are inlined, so no name of one is left for the emitted C++ to use.
    if (wordOf(pragma, "type") == "function")
      return;
    if (span && (use.is("dataflow") || use.scope() == InheritedScope))
      attach(span->pragmas, &pragma);
    if (use.is("dataflow") && loop && use.scope() >= 0)
      attach(loop->info->pragmas, &pragma);
    if (outlivesItsPlace(pragma) || use.scope() == TopScope)
      attach(kernel.topPragmas, &pragma);
    else if (loop && use.scope() >= 0)
      attach(loop->info->pragmas, &pragma);
  }

  /// Only an array that is outside the design can show in which order it is used.
  void fence(const Subject &subject, const Pragma &pragma) {
    attach(kernel.topPragmas, &pragma);
    for (const Memory *memory : subject.memories)
      if (Port *port = memory->port; port && !port->shape.empty() &&
                                     port->protocol != Protocol::Axis &&
                                     port->protocol != Protocol::Fifo)
        port->isVolatile = true;
  }

  void applyToVariable(const PragmaUse &use, Pragma &pragma, const PragmaOption &option) {
    const Subject subject = subjectOf(use, option);
    applyStoragePragma(use, subject, pragma, log);
    if (!pragma.problem.empty())
      return;
    for (Memory *memory : subject.memories)
      attach(memory->pragmas, &pragma);
    for (Channel *channel : subject.channels)
      attach(channel->pragmas, &pragma);
    if (use.is("fence"))
      return fence(subject, pragma);
    if (!subject.memories.empty() || !subject.channels.empty())
      return;
    const llvm::DILocalVariable *scalar = localVariableOf(use.call, option.argument);
    if (use.is("reduce") || use.is("bind_op")) {
      for (Op *version : importer.versions.lookup(scalar))
        if (!version->pragma || use.is("reduce"))
          version->pragma = &pragma;
      return;
    }
    // A directive has only the name of an argument to go by.
    const auto port = llvm::find_if(kernel.ports, [&](const Port &each) {
      return use.scope() == TopScope &&
             (use.source.isDirective ? each.name == option.text
                                     : each.location == option.declaration);
    });
    attach(port != kernel.ports.end() ? port->pragmas : kernel.topPragmas, &pragma);
  }

  /// A loop whose count varies, as in a triangular nest, is still unrolled up to this size.
  static constexpr Wide maxVaryingTrips = 64;

  const Importer &importer;
  Objects &objects;
  PragmaLog &log;
  Kernel &kernel;
  llvm::DenseMap<const llvm::CallInst *, Span *> spanOf;
  std::vector<std::pair<PragmaUse, const Pragma *>> promises;
};

} // namespace

void applyPragmas(Lifting &lifting, Importer &importer, Objects &objects, PragmaLog &log) {
  PragmaApplier applier(importer, objects, log);
  for (llvm::CallInst *call : findMarkers(lifting.top, Marker::Pragma))
    applier.apply({lifting.program, *call});
  applier.finish();
  if (log.kernel.resetsStatics)
    resetStatics(log);
  for (const Directive &directive : lifting.program.directives) {
    const SourcePragma &source = lifting.program.pragmas[directive.pragma];
    if (!directive.isPlaced && source.problem)
      log.diagnostics.report(*source.problem);
    if (!directive.isPlaced)
      log.ignore(log.record(source), "the top function reaches no such function, loop or variable");
  }
  for (const unsigned index : lifting.spentPragmas) {
    const SourcePragma &source = lifting.program.pragmas[index];
    if (!source.isInLibrary)
      attach(log.kernel.topPragmas, &log.record(source));
  }
}

} // namespace weir::frontend
