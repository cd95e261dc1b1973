#include "weir/Frontend/Frontend.h"

#include "Import/Calls.h"
#include "Pragmas/Pragmas.h"
#include "weir/Analysis/Uses.h"
#include "weir/Graph/Rewriter.h"
#include "weir/Support/Progress.h"
#include "Clang/Parse.h"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace weir {
namespace frontend {
namespace {

/// An array that is declared in a loop holds nothing from the iteration before. Where the loop
/// has tasks, that lets two iterations use two copies at once.
void noteFreshArrays(Lifting &lifting, const Importer &importer, const Objects &objects) {
  llvm::DenseSet<const llvm::Loop *> loopsWithTasks;
  for (const llvm::CallInst *start : findMarkers(lifting.top, Marker::BeginRegion))
    loopsWithTasks.insert(importer.irLoops().getLoopFor(start->getParent()));
  for (llvm::Instruction &local : lifting.top.getEntryBlock()) {
    const Object *object = objects.find(local);
    if (!object || llvm::findDVRDeclares(&local).size() != 1)
      continue;
    const llvm::BasicBlock *declared = llvm::findDVRDeclares(&local).front()->getParent();
    if (const Loop *loop = importer.loopAround(*declared);
        loop && loopsWithTasks.contains(importer.irLoops().getLoopFor(declared)))
      for (auto [key, memory] : object->memories)
        loop->info->dependences.push_back({memory, DependenceFact::Kind::ReadAfterWrite});
  }
}

/// Whether the tasks of `region` may leave words in `stream` for the next iteration of `loop`: it
/// leads back to an earlier task, or counters or statics decide how many words move.
bool spansIterations(const Channel &stream, const Op &region, const Loop &loop) {
  llvm::SmallVector<const Op *> counters{loop.index};
  for (const Carried &carried : loop.carried)
    counters.push_back(carried.variable);
  walk(loop.body, [&](const Op &op) {
    if (op.is(Opcode::Load) && op.memory->isStatic)
      counters.push_back(&op);
  });
  const OpSet varying = dependents(loop.body, counters);
  const auto varies = [&](const Loop *inner) {
    return varying.contains(inner->op) || varying.contains(inner->repeat);
  };
  bool spans = false;
  const Task *reader = nullptr;
  for (const Task *task : region.tasks)
    walkNested(task->body, [&](const Op &op, llvm::ArrayRef<Loop *> nest) {
      if (op.channel != &stream)
        return;
      // An array of streams has several readers, and any later task may write to the first.
      if (!reader && op.is(Opcode::Read))
        reader = task;
      spans |= varying.contains(op.predicate) || llvm::any_of(nest, varies) ||
               (op.is(Opcode::Write) && reader && reader != task);
    });
  return spans;
}

/// Sets `Channel::scope`, and returns the streams that are local variables.
llvm::DenseSet<const Channel *> noteStreamScopes(Lifting &lifting, const Importer &importer,
                                                 const Objects &objects) {
  llvm::DenseSet<const Channel *> locals;
  for (llvm::Instruction &local : lifting.top.getEntryBlock())
    if (const Object *object = objects.find(local);
        object && llvm::findDVRDeclares(&local).size() == 1)
      for (auto [key, channel] : object->channels) {
        const Loop *scope =
            importer.loopAround(*llvm::findDVRDeclares(&local).front()->getParent());
        channel->scope = scope ? scope->info : nullptr;
        for (Channel *member : channel->members)
          member->scope = channel->scope;
        locals.insert(channel);
        locals.insert_range(channel->members);
      }
  return locals;
}

/// Later passes take a region to end with its streams empty, unless they are static. One that is
/// declared outside a loop around the region outlives it too.
void noteLastingStreams(const Kernel &kernel, const llvm::DenseSet<const Channel *> &locals) {
  walkNested(kernel.body->top, [&](Op &region, llvm::ArrayRef<Loop *> nest) {
    if (!isRegion(region) || nest.empty())
      return;
    for (Channel *stream : usedChannels({&region})) {
      const auto usesIn = [&](const Region &ops) {
        size_t uses = 0;
        walk(ops, [&](const Op &op) { uses += op.channel == stream ? 1 : 0; });
        return uses;
      };
      // One that is also used outside the region is seen to outlive it.
      if (!locals.contains(stream) || usesIn({&region}) != usesIn(kernel.body->top))
        continue;
      for (const Loop *loop : llvm::reverse(nest)) {
        if (loop->info == stream->scope)
          break;
        stream->isStatic |= spansIterations(*stream, region, *loop);
      }
      for (Channel *member : stream->members)
        member->isStatic |= stream->isStatic;
    }
  });
}

/// A global is constant only as a whole, but each of its members has a memory.
void findRoms(Kernel &kernel) {
  llvm::DenseSet<const Memory *> written;
  walk(kernel.body->top, [&](Op &op) {
    if (op.is(Opcode::Store))
      written.insert(op.memory);
  });
  for (Memory &memory : kernel.memories) {
    if (memory.role == Memory::Role::Rom && written.contains(&memory))
      fail(error("write-to-constant", memory.location,
                 "the constant '" + memory.name + "' is written")
               .help("remove 'const' from its declaration"));
    if (memory.isStatic && !written.contains(&memory)) {
      memory.isStatic = false;
      memory.role = Memory::Role::Rom;
    }
  }
}

/// Whether all its work is in endless loops, and no register has to be set before they start.
bool needsNoCalls(const Kernel &kernel) {
  bool hasOtherWork = false;
  walkNested(kernel.body->top, [&](Op &op, llvm::ArrayRef<Loop *> nest) {
    const auto isEndless = [](const Loop *loop) {
      return !loop->count() && loop->repeat->isAllOnes();
    };
    hasOtherWork |= (op.channel || op.is(Opcode::Store)) && llvm::none_of(nest, isEndless);
  });
  return !hasOtherWork && kernel.controlBundle.empty() &&
         llvm::none_of(kernel.ports, [](const Port &port) {
           return port.protocol == Protocol::AxiLite || !port.offsetBundle.empty();
         });
}

std::unique_ptr<Kernel> lift(Program &program, llvm::Module &module, const Signature &signature,
                             const SourceOptions &options, const Budget &budget,
                             Diagnostics &diagnostics) {
  auto kernel = std::make_unique<Kernel>();
  kernel->name = signature.name;
  kernel->namespaces = signature.namespaces;
  kernel->symbol = signature.symbol;
  kernel->location = progress.location = signature.location;
  kernel->typeDefinitions = signature.typeDefinitions;
  kernel->sourceFiles = program.sourceFiles;

  Lifting lifting{program, signature, *module.getFunction(signature.symbol), budget};
  lifting.keptCalls = options.keptCalls;
  flatten(lifting);
  if (std::getenv("WEIR_PRINT_LLVM"))
    lifting.top.print(llvm::errs());
  if (bool hasBrokenDebugInformation = false;
      llvm::verifyModule(module, &llvm::errs(), &hasBrokenDebugInformation))
    bug(signature.location, "the front end made invalid LLVM IR");

  const std::set<std::string> aliased = orderAliasedAccesses(lifting);
  Objects objects(lifting, *kernel);
  PragmaLog log(*kernel, diagnostics);
  const std::vector<const Shape *> words = createPorts(lifting, objects, log, options.portDefaults);
  Importer importer(lifting, *kernel, objects, words);
  importer.run();
  applyPragmas(lifting, importer, objects, log);
  constrainOperations(lifting, importer, log);
  noteFreshArrays(lifting, importer, objects);
  const auto localStreams = noteStreamScopes(lifting, importer, objects);
  noteOwners(lifting, objects);
  removeDeadCode(*kernel->body);
  formTasks(*kernel, importer.spans, importer.generatedLoops);
  finishCalls(lifting, log);
  findRoms(*kernel);
  noteLastingStreams(*kernel, localStreams);
  finishPorts(*kernel, importer);
  finishAliases(*kernel, aliased);
  if (importer.hasFreeTasks && needsNoCalls(*kernel))
    kernel->control = BlockProtocol::None;
  return kernel;
}

} // namespace
} // namespace frontend

std::vector<std::unique_ptr<Kernel>> readKernels(const SourceOptions &options,
                                                 const std::vector<std::string> &tops,
                                                 const Budget &budget, Diagnostics &diagnostics) {
  const std::unique_ptr<frontend::Program> program = frontend::parse(options, tops, diagnostics);
  std::vector<std::unique_ptr<Kernel>> kernels;
  for (const auto &signature : program->signatures) {
    const std::unique_ptr<llvm::Module> module = kernels.size() + 1 == tops.size()
                                                     ? std::move(program->module)
                                                     : llvm::CloneModule(*program->module);
    kernels.push_back(frontend::lift(*program, *module, *signature, options, budget, diagnostics));
  }
  return kernels;
}

std::unique_ptr<Kernel> readKernel(const SourceOptions &options, const Budget &budget,
                                   Diagnostics &diagnostics) {
  return std::move(readKernels(options, {options.top}, budget, diagnostics).front());
}

} // namespace weir
