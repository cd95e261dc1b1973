#include "Cores.h"

#include "Schedule/Placement.h"
#include "weir/Graph/Builder.h"
#include "weir/Graph/Clone.h"
#include "weir/Graph/Constraints.h"
#include "weir/Graph/Pragmas.h"
#include "weir/Passes/Arithmetic.h"
#include "weir/Passes/LibraryOperators.h"
#include "weir/Passes/Pipeline.h"
#include "weir/Schedule/Schedule.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include <cmath>

namespace weir::schedule {
namespace {

unsigned significandBits(Type type) { return type.width == 32 ? 24 : 53; }

/// The bits that hold `value` as a signed or unsigned number.
Type typeOf(const Op &value, bool isSigned) {
  const Significance used = significanceOf(value);
  const unsigned bits = isSigned ? used.signedBits() : used.isSigned ? value.width() : used.bits;
  return {std::min(bits, value.width())};
}

CoreKind divisionKind(const Op &op) {
  const bool isSigned = op.is(Opcode::SDiv) || op.is(Opcode::SRem);
  Type dividend = typeOf(*op.operands[0], isSigned);
  // The most negative number divided by -1 needs one more bit.
  dividend.width = std::min(dividend.width + (isSigned ? 1 : 0), op.width());
  const Type divisor = typeOf(*op.operands[1], isSigned);
  return {Opcode::UDiv, isSigned, {dividend, divisor}, {std::max(dividend.width, divisor.width)}};
}

CoreKind productKind(const Op &op) {
  CoreKind kind{Opcode::Mul, true, {typeOf(*op.operands[0], true), typeOf(*op.operands[1], true)}};
  kind.result.width = std::min(op.width(), kind.operands[0].width + kind.operands[1].width);
  if (swapsFactors(op))
    std::swap(kind.operands[0], kind.operands[1]);
  return kind;
}

std::string nameOfKind(const CoreKind &kind) {
  std::string name(kind.opcode == Opcode::UDiv ? "div" : nameOf(kind.opcode));
  return name + std::to_string(kind.operands.front().width);
}

/// A kernel that is the operation alone. A divider returns the remainder above the quotient.
std::unique_ptr<Kernel> functionOf(const CoreKind &kind) {
  auto kernel = std::make_unique<Kernel>();
  Builder build(*kernel, *kernel->body);
  std::vector<Constraint> constraints;
  if (kind.request != nullptr)
    constraints.push_back({&kernel->pragmas.emplace_back(*kind.request)});
  build.constraints = constraints;
  const bool isShift = kind.opcode >= Opcode::Shl && kind.opcode <= Opcode::AShr;
  llvm::SmallVector<Op *, 2> operands;
  for (const Type type : kind.operands) {
    Port &port = kernel->ports.emplace_back(Port{.name = operands.empty() ? "a" : "b"});
    port.element.bits = type.width;
    Op *input = build.bitcast(build.input(port), type.isFloat);
    const bool isResized = !type.isFloat && !kind.result.isFloat && !isShift;
    operands.push_back(isResized ? build.resize(input, kind.result.width, kind.isSigned) : input);
  }
  const auto apply = [&](Opcode opcode) {
    return build.bitcast(build.create(opcode, kind.result, operands), false);
  };
  kernel->body->returned = kind.opcode != Opcode::UDiv ? apply(kind.opcode)
                           : kind.isSigned
                               ? build.concat({apply(Opcode::SDiv), apply(Opcode::SRem)})
                               : build.concat({apply(Opcode::UDiv), apply(Opcode::URem)});
  return kernel;
}

std::string iterativeFunctionOf(const CoreKind &kind) {
  const unsigned width = kind.operands.front().width;
  if (kind.opcode == Opcode::UDiv)
    return fmt::format("divideInSteps<{}, {}, {}, {}>", width, kind.operands.back().width,
                       kind.isSigned, kind.step);
  return fmt::format("{}<{}, {}>", kind.opcode == Opcode::FDiv ? "floatDivide" : "floatRoot", width,
                     kind.step);
}

/// From the cycle that registers the operands to the one in which the result is in registers.
unsigned latencyOfIterative(const Kernel &logic) {
  const Schedule &schedule = logic.schedule();
  const llvm::ArrayRef<Op *> top = logic.body->top;
  const auto before = top.take_until([](const Op *op) { return op->is(Opcode::Loop); });
  const LoopInfo &loop = *top[before.size()]->loop->info;
  const Schedule::Pipeline &steps = schedule[loop];
  if (!loop.knownTrips)
    bug(loop.location, "the steps of an iterative operator are not counted");
  return 2 + schedule.lengthOf(before) + ((*loop.knownTrips - 1) * steps.ii) +
         std::max(steps.depth, steps.ii) + schedule.lengthOf(top.drop_front(before.size() + 1));
}

/// As early as can be, since it costs registers to hold the operands.
void schedulePipelined(Kernel &logic, const CoreKind &kind, const Device &device, Core &core) {
  DelayModel delays(device);
  delays.inputDelay = delays.choiceDelay(kind.sharers);
  // A product has a cycle to itself anyway. Others leave time for a variable's bypass.
  if (kind.opcode != Opcode::Mul)
    delays.inputDelay += technologyOf(device.family).lutDelay;
  const Problem problem(logic.body->top, nullptr, delays, false);
  Placement placement(problem, 0, false);
  placeEarly(placement);
  Schedule &table = logic.body->schedule = {std::vector<Schedule::Slot>(logic.body->ops.size())};
  for (const auto &[index, node] : llvm::enumerate(problem.nodes)) {
    table.slots[node.op->id] = placement.slotOf(index);
    if (const Placement::Slot &slot = placement.slots[index]; slot.cycle == 0)
      core.setup = std::max(core.setup, slot.finish - std::min(slot.finish, delays.inputDelay));
  }
  core.latency = std::max(table.lengthOf(logic.body->top), 1U);
  if (kind.request != nullptr)
    core.latency = std::max<uint64_t>(core.latency, numberOf(*kind.request, "latency").value_or(0));
}

} // namespace

bool CoreKind::resembles(const CoreKind &other) const {
  const bool isShift = opcode >= Opcode::Shl && opcode <= Opcode::AShr;
  const auto isNear = [&](Type a, Type b) {
    if (a.isFloat || b.isFloat || isShift)
      return a == b;
    return std::max(a.width, b.width) < 2 * std::min(a.width, b.width);
  };
  return opcode == other.opcode && step == other.step && request == other.request &&
         isNear(result, other.result) && llvm::equal(operands, other.operands, isNear);
}

void CoreKind::widenTo(const CoreKind &other) {
  const unsigned ownSign = other.isSigned && !isSigned ? 1 : 0;
  const unsigned otherSign = isSigned && !other.isSigned ? 1 : 0;
  const auto widen = [&](Type &own, Type needed) {
    own.width = std::max(own.width + ownSign, needed.width + otherSign);
  };
  widen(result, other.result);
  for (auto [own, needed] : llvm::zip(operands, other.operands))
    widen(own, needed);
  isSigned |= other.isSigned;
  sharers = std::max(sharers, other.sharers);
}

unsigned CoreKind::digits() const {
  if (opcode == Opcode::FDiv || opcode == Opcode::FSqrt)
    return significandBits(result) + 2;
  return opcode == Opcode::UDiv ? operands.front().width : 0;
}

double CoreKind::area() const {
  const double first = operands.front().width;
  const double last = operands.back().width;
  switch (opcode) {
  case Opcode::FAdd:
  case Opcode::FMul:
    return 16 * first;
  case Opcode::FDiv:
    return 1.8 * first * first;
  case Opcode::FSqrt:
    return 0.8 * first * first;
  case Opcode::UDiv:
  case Opcode::Mul:
    return 1.3 * first * last;
  case Opcode::Add:
  case Opcode::Sub:
    return first;
  default:
    // Shifts, and the conversions, which are mostly a shift.
    return first * std::log2(first) / (result.isFloat || operands.front().isFloat ? 1 : 2);
  }
}

bool swapsFactors(const Op &op) {
  return op.is(Opcode::Mul) &&
         typeOf(*op.operands[0], true).width < typeOf(*op.operands[1], true).width;
}

static std::optional<CoreKind> shapeOf(const Op &op, const Device &device) {
  if (op.isStatic || op.isEffect() || op.operands.empty())
    return std::nullopt;
  const Op &first = *op.operands.front();
  const Op &last = *op.operands.back();
  switch (op.opcode) {
  case Opcode::FAdd:
  case Opcode::FSub:
    return CoreKind{Opcode::FAdd, false, {op.type, op.type}, op.type};
  case Opcode::FDiv:
    if (exactReciprocal(last))
      return std::nullopt;
    [[fallthrough]];
  case Opcode::FMul:
  case Opcode::Add:
  case Opcode::Sub:
    return CoreKind{op.opcode, false, {op.type, op.type}, op.type};
  case Opcode::FSqrt:
  case Opcode::FConvert:
    return CoreKind{op.opcode, false, {first.type}, op.type};
  case Opcode::SIntToFloat:
  case Opcode::UIntToFloat: {
    const bool isSigned = op.is(Opcode::SIntToFloat);
    return CoreKind{op.opcode, isSigned, {typeOf(first, isSigned)}, op.type};
  }
  case Opcode::FloatToSInt:
  case Opcode::FloatToUInt:
    return CoreKind{op.opcode, false, {first.type}, op.type};
  case Opcode::UDiv:
  case Opcode::SDiv:
  case Opcode::URem:
  case Opcode::SRem:
    return last.is(Opcode::Constant) ? std::nullopt : std::optional(divisionKind(op));
  case Opcode::Mul:
    return needsMultiplier(op, device) ? std::optional(productKind(op)) : std::nullopt;
  case Opcode::Shl:
  case Opcode::LShr:
  case Opcode::AShr:
    // Synthesis makes much less of a shift whose word or steps are known.
    if (first.isStatic || last.isStatic || last.is(Opcode::Shl) || last.is(Opcode::Concat) ||
        significanceOf(first).bits < op.width() ||
        (1ULL << std::min(significanceOf(last).bits, 32U)) < op.width())
      return std::nullopt;
    return CoreKind{op.opcode, false, {op.type, typeOf(last, false)}, op.type};
  default:
    return std::nullopt;
  }
}

std::optional<CoreKind> kindOf(const Op &op, const Device &device) {
  std::optional<CoreKind> kind = shapeOf(op, device);
  if (const Pragma *request = requestOf(op); kind && request && concerns(*request, op))
    kind->request = request;
  return kind;
}

Core buildCore(const CoreKind &kind, PassContext &context) {
  std::unique_ptr<Kernel> logic =
      kind.step == 0 ? functionOf(kind) : clone(context.libraryOperator(iterativeFunctionOf(kind)));
  lowerArithmetic(*logic, context);
  Core core{.name = nameOfKind(kind), .isSigned = kind.isSigned};
  if (kind.step == 0) {
    schedulePipelined(*logic, kind, context.device, core);
  } else {
    scheduleKernel(*logic, context.device, context.diagnostics);
    core.interval = core.latency = latencyOfIterative(*logic);
  }
  core.logic = std::move(logic);
  return core;
}

} // namespace weir::schedule
