#include "weir/Passes/FloatReductions.h"

#include "SumChain.h"
#include "Summation.h"
#include "weir/Graph/Rewriter.h"

#include <fmt/format.h>
#include <llvm/ADT/DenseMap.h>

namespace weir {
namespace {

using Order = ReductionRequest::Order;
using State = Summation::State;

/// A value of the variable: what loops have gathered, if any has, and the partials added since.
struct Sum {
  State state;
  std::vector<Op *> terms;
};

/// Follows a chain with one way of summing.
class Track {
public:
  using Map = std::function<Op *(Op *)>;

  Track(std::unique_ptr<Summation> way, const SumChain &found, Builder &builder, Map mapOld)
      : method(std::move(way)), chain(found), build(builder), map(std::move(mapOld)) {}

  /// For an addition or a selection.
  void follow(const Op &old) {
    Sum sum = old.is(Opcode::Select) ? selected(old) : extended(old);
    sums[&old] = std::move(sum);
  }

  Op *numberAt(const Op &old) {
    const Sum &sum = sums.at(&old);
    Op *gathered = sum.state.empty() ? method->nothing() : method->total(sum.state);
    return method->numberOf(method->add(gathered, tree(sum.terms)));
  }

  void beforeLoop(const Carried &old) {
    State initial = stateOf(sumOf(old.initial));
    sums[old.variable].state = std::move(initial);
  }
  void openLoop(const Carried &old, Loop &loop) {
    for (auto [member, value] : llvm::enumerate(sums[old.variable].state))
      value = Builder::named(build.addVariable(loop, value, old.variable->lanes),
                             std::string(old.variable->name) + method->suffixOf(member));
  }
  void closeLoop(const Carried &old) {
    const State next = stateOf(sumOf(old.next));
    State state = sums.at(old.variable).state;
    for (auto [variable, value] : llvm::zip(state, next)) {
      Builder::setNext(variable, value);
      variable = Builder::resultOf(variable);
    }
    sums[old.result].state = std::move(state);
  }

private:
  Op *tree(llvm::ArrayRef<Op *> terms) {
    if (terms.size() <= 1)
      return terms.empty() ? method->nothing() : terms.front();
    Op *left = tree(terms.drop_back(terms.size() / 2));
    return method->add(left, tree(terms.take_back(terms.size() / 2)));
  }

  State stateOf(const Sum &sum) {
    if (sum.state.empty())
      return method->start(tree(sum.terms));
    return sum.terms.empty() ? sum.state : method->step(sum.state, tree(sum.terms));
  }

  Sum sumOf(Op *old) {
    return chain.holds(old) ? sums.at(old)
                            : Sum{.state = {}, .terms = {method->partialOf(map(old))}};
  }

  Sum extended(const Op &addition) {
    const auto links = chain.linksOf(addition);
    const bool isSwapped = !links.empty() && links.front() != addition.operands[0];
    Sum sum = sumOf(addition.operands[isSwapped ? 1 : 0]);
    Op *term = map(addition.operands[isSwapped ? 0 : 1]);
    sum.terms.push_back(method->partialOf(
        addition.is(Opcode::FSub) ? build.create(Opcode::FNeg, term->type, {term}) : term));
    return sum;
  }

  /// Selects among the terms where it can, which keeps the choice out of the recurrence.
  Sum selected(const Op &selection) {
    Op *condition = map(selection.operands[0]);
    const Sum a = sumOf(selection.operands[1]);
    const Sum b = sumOf(selection.operands[2]);
    Sum sum;
    if (a.state != b.state) {
      const State ifTrue = stateOf(a);
      for (auto [x, y] : llvm::zip(ifTrue, stateOf(b)))
        sum.state.push_back(build.select(condition, x, y));
      return sum;
    }
    const size_t common = llvm::mismatch(a.terms, b.terms).first - a.terms.begin();
    sum = {.state = a.state, .terms = llvm::ArrayRef(a.terms).take_front(common)};
    Op *ifTrue = tree(llvm::ArrayRef(a.terms).drop_front(common));
    sum.terms.push_back(
        build.select(condition, ifTrue, tree(llvm::ArrayRef(b.terms).drop_front(common))));
    return sum;
  }

  std::unique_ptr<Summation> method;
  const SumChain &chain;
  Builder &build;
  Map map;
  llvm::DenseMap<const Op *, Sum> sums;
};

/// The chain's own operations are copied too. Unless this is an audit, they die unused.
class Reorderer : public Rewriter {
public:
  Reorderer(Kernel &target, const SumChain &found, const ReductionRequest &wanted, bool audits,
            PassContext &context)
      : Rewriter(target), chain(found), request(wanted) {
    const auto mapOld = [this](Op *old) { return map(old); };
    tracks.emplace_back(makeSummation(request.order, *chain.type(), build, context), chain, build,
                        mapOld);
    if (audits)
      for (const Measure measure : {Measure::Value, Measure::Magnitude, Measure::Count})
        tracks.emplace_back(makeReference(measure, *chain.type(), build), chain, build, mapOld);
  }

private:
  /// What the users of a member see, given its value in the written order.
  Op *reading(const Op &old, Op *asWritten) {
    if (!chain.isRead(&old))
      return asWritten;
    llvm::SmallVector<Op *, 4> numbers;
    for (Track &track : tracks)
      numbers.push_back(track.numberAt(old));
    if (tracks.size() == 1)
      return numbers[0];

    Op *holds = isWithinBound(build, request.order, numbers[0], numbers[1], numbers[2], numbers[3]);
    while (!holds->lanes.empty())
      holds = build.reduce(Opcode::And, holds->lanes.back(), holds);
    Op check;
    check.opcode = Opcode::Assert;
    check.operands = {holds};
    check.predicate = build.boolean(true);
    check.text =
        intern(fmt::format("the reordered sum '{}' is within its error bound", request.variable));
    build.create(std::move(check));
    return asWritten;
  }

  Op *rewrite(Op &old) override {
    if (!chain.holds(&old))
      return copy(old);
    for (Track &track : tracks)
      track.follow(old);
    return reading(old, copy(old));
  }

  void rewriteLoop(Loop &old) override {
    const auto summed = llvm::make_filter_range(
        old.carried, [&](const Carried &carried) { return chain.holds(carried.variable); });
    const auto onEachTrack = [&](auto action) {
      for (const Carried &carried : summed)
        for (Track &track : tracks)
          action(track, carried);
    };
    onEachTrack([](Track &track, const Carried &carried) { track.beforeLoop(carried); });
    Loop &loop = openLoop(old);
    onEachTrack([&](Track &track, const Carried &carried) { track.openLoop(carried, loop); });
    llvm::SmallVector<Op *> copies;
    for (const Carried &carried : summed) {
      copies.push_back(map(carried.variable));
      bind(carried.variable, reading(*carried.variable, copies.back()));
    }

    rewriteRegion(old.body);
    onEachTrack([](Track &track, const Carried &carried) { track.closeLoop(carried); });
    for (auto [carried, variable] : llvm::zip(summed, copies))
      bind(carried.variable, variable);
    closeLoop(old);
    for (const Carried &carried : summed)
      bind(carried.result, reading(*carried.result, map(carried.result)));
  }

  const SumChain &chain;
  const ReductionRequest &request;
  std::vector<Track> tracks;
};

/// An access by which the sum passes through memory from one trip of a loop to the next.
const Op *findSumInMemory(const Kernel &kernel, const Pragma *pragma) {
  const Op *found = nullptr;
  walkNested(kernel.body->top, [&](const Op &op, llvm::ArrayRef<Loop *> loops) {
    if (found || !op.is(Opcode::Load) || !llvm::is_contained(op.memory->pragmas, pragma))
      return;
    const auto revisits = [&](const Loop *loop) {
      const OpSet moving = dependents(loop->body, {loop->index ? loop->index : loop->op});
      const OpSet fed = dependents(loop->body, {&op});
      return llvm::none_of(op.subscripts(), [&](const Op *x) { return moving.contains(x); }) &&
             llvm::any_of(accessesOf(loop->body, *op.memory), [&](const Op *access) {
               return access->is(Opcode::Store) && fed.contains(access->storedValue());
             });
    };
    if (llvm::any_of(loops, revisits))
      found = &op;
  });
  return found;
}

void decline(const ReductionRequest &request, const std::string &reason, PassContext &context) {
  const bool isExact = request.order == Order::Exact;
  const auto make = isExact ? error : warning;
  context.diagnostics.report(
      make("reduce-not-applied", request.pragma->location,
           fmt::format("'{}' keeps the written order: {}", request.variable, reason))
          .help("sum into a scalar with '+=' or '-=', and name that in the pragma"));
}

/// Once additions are lowered, the scheduler could no longer tell where a pragma would help.
void notePlainSums(Kernel &kernel) {
  walk(kernel.body->top, [&](const Op &op) {
    if (!op.is(Opcode::Loop))
      return;
    for (const Carried &carried : op.loop->carried) {
      const Op &variable = *carried.variable;
      const auto reorders = [&](const ReductionRequest &request) {
        return request.pragma == variable.pragma && request.order != Order::Source;
      };
      if (variable.name.empty() || llvm::any_of(kernel.reductions, reorders) ||
          !accumulates(carried))
        continue;
      // The pragma would name the array whose element this was.
      const auto array = llvm::find_if(kernel.memories, [&](const Memory &memory) {
        return memory.isPromoted && memory.location == variable.location;
      });
      op.loop->info->plainSums.emplace_back(array != kernel.memories.end() ? array->name
                                                                           : variable.name);
    }
  });
}

void applyRequests(Kernel &kernel, PassContext &context, bool audits) {
  notePlainSums(kernel);
  for (ReductionRequest &request : kernel.reductions) {
    if (request.order == Order::Source)
      continue;
    const SumChain chain(kernel, request);
    const Op *access =
        request.order == Order::Exact ? findSumInMemory(kernel, request.pragma) : nullptr;
    request.isApplied = !access && chain.type();
    if (access)
      decline(request,
              fmt::format("it is rounded into memory between the additions of line {}",
                          access->location.line),
              context);
    else if (!chain.type())
      decline(request, "no loop or run of additions sums it in a register", context);
    else
      Reorderer(kernel, chain, request, audits, context).run();
  }
}

} // namespace

void reorderFloatReductions(Kernel &kernel, PassContext &context) {
  applyRequests(kernel, context, false);
}

void auditFloatReductions(Kernel &kernel, PassContext &context) {
  applyRequests(kernel, context, true);
}

} // namespace weir
