#include "Placement.h"

#include "weir/Analysis/Linear.h"
#include "weir/Graph/Constraints.h"
#include "weir/Graph/Pointers.h"
#include "weir/Graph/Pragmas.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>

#include <set>

namespace weir::schedule {
namespace {

constexpr size_t maxLines = 6;

/// " (lines 4, 7)", for those in the loop's own file.
std::string linesOf(const Problem &problem, llvm::ArrayRef<const Op *> ops) {
  std::set<unsigned> lines;
  for (const Op *op : ops)
    if (op->location && op->location.file == problem.loop->info->location.file &&
        lines.size() < maxLines)
      lines.insert(op->location.line);
  if (lines.empty())
    return "";
  return fmt::format(" (line{} {})", lines.size() > 1 ? "s" : "", fmt::join(lines, ", "));
}

std::vector<const Op *> operationsOn(const Problem &problem, llvm::ArrayRef<unsigned> path) {
  std::vector<const Op *> ops;
  for (const unsigned edge : path)
    if (const Op *op = problem.nodes[problem.edges[edge].to].op; !op->is(Opcode::Variable))
      ops.push_back(op);
  return ops;
}

Linear subscriptOf(const Op &access, size_t dimension) {
  return linearizeSubscript(access.subscripts()[dimension],
                            access.memory->dimensions[dimension].size);
}

/// Whether, in some dimension, the accesses lie at fixed distances that are not all zero.
bool areSeparable(llvm::ArrayRef<const Op *> accesses) {
  return llvm::any_of(llvm::seq(accesses.front()->subscripts().size()), [&](size_t dimension) {
    const Linear first = subscriptOf(*accesses.front(), dimension);
    const auto rest = llvm::map_range(
        accesses, [&](const Op *access) { return subscriptOf(*access, dimension); });
    return llvm::all_of(rest, [&](const Linear &other) { return other.terms == first.terms; }) &&
           llvm::any_of(rest, [&](const Linear &other) { return other != first; });
  });
}

/// Names a pragma only if it is not there yet, and would give these accesses ports of their own.
std::string remedyForPorts(const Memory &memory, llvm::ArrayRef<const Op *> accesses) {
  constexpr uint64_t mostRegisters = 64;
  const bool isOnBus = memory.port != nullptr && memory.port->protocol != Protocol::Memory;
  const std::string reuse = "keep words that are used again in variables";
  if (isOnBus)
    return "copy it into a local array first, or " + reuse;
  if (accesses.size() == 2 && memory.storage != StorageType::Automatic)
    return fmt::format("ask for ram_t2p instead of {}, or {}", nameOf(memory.storage), reuse);
  if (memory.role != Memory::Role::Array || !memory.requestedSplits.empty() ||
      !(areSeparable(accesses) || memory.elements() <= mostRegisters))
    return "give some of the accesses a copy of the array, or " + reuse;
  return fmt::format("split '{}' {}with '#pragma HLS array_partition', or {}", memory.name,
                     areSeparable(accesses) ? "" : "completely ", reuse);
}

Explanation explainPort(const Problem &problem, const Op &access) {
  const Memory &memory = *access.memory;
  std::vector<const Op *> accesses;
  for (const Node &node : problem.nodes)
    if (node.op->isAccess() && node.op->memory == &memory)
      accesses.push_back(node.op);
  return {fmt::format("{} accesses of '{}'{} share {}", accesses.size(), memory.name,
                      linesOf(problem, accesses),
                      ramPortsOf(memory).value_or(RamPorts{}).count == 1 ? "its one port"
                                                                         : "its two ports"),
          {{access.location, "this access finds no free port"}},
          remedyForPorts(memory, accesses)};
}

Explanation explainUnit(const Op &op) {
  const Constraint *allocation = allocationOf(op);
  if (allocation == nullptr)
    return {fmt::format("its '{}' is iterative", nameOf(op.opcode)),
            {{op.location, "computed here"}},
            "ask for an II with '#pragma HLS pipeline'"};
  return {fmt::format("its '{}' operations take turns on the {} that 'allocation' allows",
                      operatorOf(*allocation->pragma), limitOf(*allocation)),
          {{allocation->pragma->location, "limited here"}},
          "raise the limit"};
}

/// Whether `access` writes in more iterations than it has words to choose from.
bool mustRevisit(const LoopInfo &loop, const Op &access) {
  uint64_t words = 1;
  for (const auto [subscript, dimension] :
       llvm::zip(access.subscripts(), access.memory->dimensions)) {
    const Range range = subscript->unsignedRange();
    const Wide reach = range ? range->high - range->low + 1 : Wide{dimension.size};
    words = llvm::SaturatingMultiply(
        words, dimension.size == 0 ? UINT64_MAX
                                   : static_cast<uint64_t>(std::min<Wide>(reach, dimension.size)));
  }
  return access.is(Opcode::Store) && access.predicate->isAllOnes() && loop.knownTrips > words;
}

/// Whether the user may know better than the subscripts show. Those that differ by constants at
/// most, as in `a[i] = a[i - 1]` or `++count[x]`, do come back to the same word.
bool mayBePromised(const LoopInfo &loop, const Op &from, const Op &to) {
  const Memory &memory = *from.memory;
  const auto isPromise = [&](const Pragma *pragma) {
    return pragma->name == "dependence" && llvm::is_contained(loop.pragmas, pragma);
  };
  return memory.role == Memory::Role::Array && !memory.isVolatile() &&
         llvm::none_of(memory.pragmas, isPromise) && !mustRevisit(loop, from) &&
         !mustRevisit(loop, to) &&
         llvm::any_of(llvm::seq(memory.dimensions.size()), [&](size_t dimension) {
           return subscriptOf(from, dimension).terms != subscriptOf(to, dimension).terms;
         });
}

Explanation explainMemory(const LoopInfo &loop, const Op &from, const Op &to,
                          const std::string &lines) {
  auto verb = [](const Op &op) { return op.is(Opcode::Store) ? "written" : "read"; };
  const std::string &name = from.memory->name;
  return {fmt::format("a word of '{}' may be {} in one iteration and {} in a later one{}", name,
                      verb(from), verb(to), lines),
          {{from.location, fmt::format("{} here", verb(from))},
           {to.location, fmt::format("then {} here", verb(to))}},
          mayBePromised(loop, from, to)
              ? fmt::format("if iterations never touch the same word, say so with '#pragma HLS "
                            "dependence variable={} inter false'",
                            name)
              : "shorten the computation from the read to the write, or lengthen the clock period"};
}

Explanation explainOrder(const Op &from, const Op &to, const std::string &lines) {
  Explanation result{.notes = {{to.location, "the first of an iteration"},
                               {from.location, "the last of the iteration before"}}};
  if (const Port *bus = busPortOf(from);
      bus != nullptr && from.memory == to.memory && beatsPerElement(*bus) > 1) {
    result.cause = fmt::format("an element of '{}' takes {} transfers of {} bytes{}", bus->name,
                               beatsPerElement(*bus), beatBytes(*bus), lines);
    result.remedy = "pad its type to a power of two, with 'alignas'";
  } else if (from.isVolatile() && to.isVolatile() &&
             (from.memory != nullptr || to.memory != nullptr)) {
    result.cause = fmt::format("volatile accesses keep their order{}", lines);
    result.remedy = "remove 'volatile' where the order does not matter";
  } else if (from.channel != nullptr) {
    result.cause = fmt::format("stream '{}' moves one word a cycle, and an iteration uses it "
                               "several times{}",
                               from.channel->name, lines);
    result.remedy = "pack the words into one wider word, or move one in each iteration";
  } else if (const Port *port = busPortOf(from)) {
    result.cause = fmt::format("port '{}' moves one word a cycle each way, and an iteration "
                               "uses it several times{}",
                               port->name, lines);
    result.remedy = "use wider words, or copy what is used again into a local array";
  } else {
    result.cause = fmt::format("prints and assertions keep their order{}", lines);
    result.remedy = "bring them together, or remove one";
  }
  return result;
}

Explanation explainVariable(const LoopInfo &loop, const Op &variable, const Op &next,
                            const std::string &lines) {
  const std::string name = variable.name.empty() ? "a value" : fmt::format("'{}'", variable.name);
  Explanation result{fmt::format("{} depends on its value in the iteration before{}", name, lines),
                     {{next.location, "the new value is computed here"}},
                     "shorten that computation, or lengthen the clock period"};
  for (const std::string &sum : loop.plainSums)
    if (variable.name == sum || variable.name.starts_with(sum + "_"))
      result.remedy = fmt::format("if the sum may be reordered, '#pragma weir reduce "
                                  "variable={} order=any' (or 'order=exact') gives II=1",
                                  sum);
  return result;
}

/// Blames the carried edge that says most to the user.
Explanation explainRecurrence(const Problem &problem, llvm::ArrayRef<unsigned> path) {
  auto rank = [&](unsigned index) {
    const Edge &edge = problem.edges[index];
    const Op &to = *problem.nodes[edge.to].op;
    return std::tuple(edge.distance != 0, edge.kind != Edge::Kind::Next, to.type.isFloat,
                      !to.name.empty());
  };
  const Edge &edge = problem.edges[*llvm::max_element(
      path, [&](unsigned a, unsigned b) { return rank(a) < rank(b); })];
  const Op &from = *problem.nodes[edge.from].op;
  const Op &to = *problem.nodes[edge.to].op;
  const std::string lines = linesOf(problem, operationsOn(problem, path));
  if (edge.kind == Edge::Kind::Memory)
    return explainMemory(*problem.loop->info, from, to, lines);
  if (edge.kind == Edge::Kind::Order)
    return explainOrder(from, to, lines);
  return explainVariable(*problem.loop->info, to, from, lines);
}

} // namespace

Explanation explain(const Problem &problem, const Obstacle &obstacle) {
  if (obstacle.kind == Obstacle::Kind::Recurrence)
    return explainRecurrence(problem, obstacle.path);
  const Op &op = *problem.nodes[obstacle.node].op;
  if (obstacle.kind == Obstacle::Kind::Port)
    return op.isAccess() ? explainPort(problem, op) : explainUnit(op);
  return {fmt::format("the test that ends the loop{} must finish before the next iteration starts",
                      linesOf(problem, operationsOn(problem, obstacle.path))),
          {{op.location, "tested here"}},
          "run the loop to a bound that is known at its start, and guard its body instead"};
}

} // namespace weir::schedule
