// Pragmas about loops and functions, and finding what the others name.
#include "Pragmas.h"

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

/// Whether it only allows something, or asks for what weir does in any case.
bool asksForNothing(const PragmaUse &use) {
  const bool isOff = use.source.has("off");
  return use.is("function_instantiate") || use.is("stable") || use.is("occurrence") ||
         (use.is("top") && use.scope() == TopScope) || (use.is("reset") && isOff) ||
         (use.is("expression_balance") && !isOff);
}

class PragmaApplier {
public:
  PragmaApplier(const Importer &source, Objects &known, PragmaLog &target)
      : importer(source), objects(known), log(target), kernel(target.kernel) {}

  void apply(const PragmaUse &use) {
    if (use.source.name == "interface" || use.source.name == "extent" || use.is("dataflow")) {
      log.admit(use);
      return;
    }
    Pragma *pragma = log.admit(use);
    if (!pragma)
      return;
    const Loop *loop = loopOf(use);
    if (use.is("pipeline") && use.scope() < 0 && use.scope() != LostScope)
      return pipelineFunction(use, *pragma, loop);
    if (use.is("dependence"))
      return promiseIndependence(use, *pragma, loop);
    if (use.is("pipeline") || use.is("unroll") || use.is("loop_flatten") ||
        use.is("loop_tripcount"))
      return applyToLoop(use, *pragma, loop);
    if (use.is("reduce"))
      return requestReduction(use, *pragma);
    if (use.is("alias"))
      return log.reject(*pragma, "unsupported-pragma",
                        "weir does not keep the order of accesses through different ports",
                        "reach that memory through one argument");
    if (use.is("wait"))
      return log.ignore(*pragma,
                        "'ap_wait' ends no cycle, so accesses of different ports may pass it");
    if (asksForNothing(use))
      return;
    if (!use.source.find("variable"))
      return carry(use, *pragma, loop ? &loop->info->carriedPragmas : &kernel.carriedPragmas);
    for (const PragmaOption &option : use.source.options)
      if (option.key == "variable")
        applyToVariable(use, *pragma, subjectOf(use, option));
  }

private:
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
    if (!loop || pragma.status == Pragma::Status::Ignored)
      return;
    LoopInfo &info = *loop->info;
    const bool isOff = use.source.has("off");
    if (use.is("pipeline")) {
      info.pipelinePragma = &pragma;
      info.pipelineOff = isOff;
      info.requestedII = isOff ? std::nullopt : ii;
    } else if (use.is("unroll")) {
      info.unrollPragma = &pragma;
      info.unrollFactor = isOff ? 1 : factor.value_or(0);
    } else if (use.is("loop_flatten")) {
      info.flattenOff = isOff;
    } else if (use.number("max") >= 0) {
      info.maxTripsHint = use.number("max");
    }
  }

  void pipelineFunction(const PragmaUse &use, Pragma &pragma, const Loop *loop) {
    const auto ii = use.number("ii") == -1 ? std::nullopt : log.count(use, "ii");
    if (use.scope() == TopScope && !use.source.has("off")) {
      kernel.pipelinePragma = &pragma;
      kernel.requestedII = ii;
    }
    if (!loop)
      return;
    const Range trips = loop->count() ? loop->count()->unsignedRange() : Range();
    if (trips && (trips->isPoint() || trips->high <= maxVaryingTrips)) {
      loop->info->unrollFactor = 0;
      loop->info->unrollPragma = loop->info->unrollPragma ? loop->info->unrollPragma : &pragma;
    } else {
      PragmaLog::relax(pragma,
                       fmt::format("loop '{}' cannot be unrolled: its trip count is not constant",
                                   loop->info->name));
      log.diagnostics.report(warning("function-not-pipelined", pragma.location, pragma.reason)
                                 .help("pipeline the loop instead, or give it a constant bound"));
    }
  }

  void promiseIndependence(const PragmaUse &use, Pragma &pragma, const Loop *loop) {
    const SourcePragma &source = use.source;
    const auto distance =
        source.word("dependent") == "true" || (source.find("distance") && !source.find("dependent"))
            ? log.count(use, "distance", 0).value_or(1)
            : std::optional<uint64_t>();
    if (source.word("type") == "intra")
      return PragmaLog::relax(pragma, "accesses within one iteration keep their order");
    if (!source.find("variable"))
      return log.ignore(pragma, "it names no variable");
    if (!loop || distance == 0U)
      return;
    using Kind = DependenceFact::Kind;
    const std::pair<llvm::StringRef, Kind> directions[] = {{"raw", Kind::ReadAfterWrite},
                                                           {"war", Kind::WriteAfterRead},
                                                           {"waw", Kind::WriteAfterWrite}};
    for (const PragmaOption &option : source.options)
      for (const Memory *memory : subjectOf(use, option).memories)
        for (const auto &[name, kind] : directions)
          if (!source.find("direction") || source.word("direction") == name)
            loop->info->dependences.push_back({memory, kind, distance, &pragma});
  }

  void requestReduction(const PragmaUse &use, Pragma &pragma) {
    using Order = ReductionRequest::Order;
    const std::string word = use.source.word("order");
    const Order order = word == "any" ? Order::Any : word == "exact" ? Order::Exact : Order::Source;
    for (const PragmaOption &option : use.source.options) {
      std::vector<std::string> names;
      for (const Memory *memory : subjectOf(use, option).memories)
        names.push_back(memory->name);
      if (names.empty() && option.key == "variable")
        names.push_back(option.text);
      for (const std::string &name : names)
        if (llvm::none_of(kernel.reductions, [&](auto &other) {
              return other.variable == name && other.pragma == &pragma;
            }))
          kernel.reductions.push_back({name, order, &pragma});
    }
  }

  void applyToVariable(const PragmaUse &use, Pragma &pragma, const Subject &subject) {
    if (applyStoragePragma(use, subject, pragma, log))
      return;
    carry(use, pragma, nullptr);
    for (Memory *memory : subject.memories)
      carry(use, pragma, &memory->carriedPragmas);
    for (Channel *channel : subject.channels)
      carry(use, pragma, &channel->carriedPragmas);
  }

  void carry(const PragmaUse &use, Pragma &pragma, std::vector<Pragma *> *list) {
    log.ignore(pragma, "weir does not act on it");
    // One that names a function, or belongs to an inlined one, has no place in the emitted C++.
    const bool hasPlace =
        use.source.find("variable") || use.scope() >= 0 || use.scope() == TopScope;
    if (list && hasPlace && use.source.word("type") != "function" &&
        !llvm::is_contained(*list, &pragma))
      list->push_back(&pragma);
  }

  /// A loop whose count varies, as in a triangular nest, is still unrolled up to this size.
  static constexpr Wide maxVaryingTrips = 64;

  const Importer &importer;
  Objects &objects;
  PragmaLog &log;
  Kernel &kernel;
};

} // namespace

void applyPragmas(Lifting &lifting, Importer &importer, Objects &objects, PragmaLog &log) {
  PragmaApplier applier(importer, objects, log);
  for (llvm::CallInst *call : findMarkers(lifting.top, Marker::Pragma))
    applier.apply({lifting.program, *call});
  for (const Directive &directive : lifting.program.directives) {
    const SourcePragma &source = lifting.program.pragmas[directive.pragma];
    if (!directive.isPlaced && source.problem)
      log.diagnostics.report(*source.problem);
    if (!directive.isPlaced)
      log.ignore(log.record(source), "the top function reaches no such function, loop or variable");
  }
  for (const unsigned index : lifting.spentPragmas) {
    const SourcePragma &source = lifting.program.pragmas[index];
    if (source.isInLibrary)
      continue;
    Pragma &pragma = log.record(source);
    if (source.has("off"))
      PragmaLog::relax(pragma, "it is inlined all the same, so each call has hardware of its own");
  }
}

} // namespace weir::frontend
