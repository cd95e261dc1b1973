#include "weir/Analysis/Uses.h"
#include "weir/Graph/Rewriter.h"
#include "weir/Passes/Integers.h"

#include <map>

namespace weir {
namespace {

/// A shorter chain takes no more levels of LUTs than a multiplexer.
constexpr size_t fewestCases = 6;

/// `guard && selector == value`, where `guard` may be null.
struct Test {
  Op *guard = nullptr;
  Op *selector = nullptr;
  uint64_t value = 0;
};

std::optional<Test> asEquality(const Op &op, Op *guard) {
  const auto value = op.is(Opcode::Eq) ? op.operands[1]->asConstant() : std::nullopt;
  if (!value || *value > INT32_MAX)
    return std::nullopt;
  return Test{guard, op.operands[0], *value};
}

std::optional<Test> testOf(const Op &select) {
  if (!select.is(Opcode::Select) || !select.operands[0]->lanes.empty())
    return std::nullopt;
  const Op &condition = *select.operands[0];
  if (!condition.is(Opcode::And))
    return asEquality(condition, nullptr);
  const auto test = asEquality(*condition.operands[1], condition.operands[0]);
  return test ? test : asEquality(*condition.operands[0], condition.operands[1]);
}

struct Switch {
  Test test;
  std::map<uint64_t, Op *> cases;
  Op *otherwise = nullptr;
};

using Switches = llvm::DenseMap<const Op *, Switch>;

/// By the last select of each chain.
Switches findSwitches(const Body &body) {
  const std::vector<unsigned> uses = countUses(body);
  std::vector<Op *> selects;
  walk(body.top, [&](Op &op) {
    if (testOf(op))
      selects.push_back(&op);
  });
  Switches found;
  OpSet seen;
  for (Op *last : llvm::reverse(selects)) {
    if (seen.contains(last))
      continue;
    Switch chain{testOf(*last).value_or(Test{}), {}, last};
    while (const auto test = testOf(*chain.otherwise)) {
      if (test->guard != chain.test.guard || test->selector != chain.test.selector ||
          (chain.otherwise != last && uses[chain.otherwise->id] != 1))
        break;
      seen.insert(chain.otherwise);
      chain.cases.try_emplace(test->value, chain.otherwise->operands[1]);
      chain.otherwise = chain.otherwise->operands[2];
    }
    if (chain.cases.size() >= fewestCases && chain.cases.rbegin()->first < 2 * chain.cases.size())
      found[last] = std::move(chain);
  }
  return found;
}

class SwitchBuilder : public Rewriter {
public:
  SwitchBuilder(Kernel &target, Switches found) : Rewriter(target), switches(std::move(found)) {}

private:
  Op *rewrite(Op &old) override {
    const auto found = switches.find(&old);
    if (found == switches.end())
      return copy(old);
    const auto &[test, cases, otherwise] = found->second;
    const uint64_t last = cases.rbegin()->first;
    llvm::SmallVector<Op *> values(last + 1, map(otherwise));
    for (const auto &[place, value] : cases)
      values[place] = map(value);
    Op *selector = map(test.selector);
    Op *isListed = build.bitNot(build.compare(
        Opcode::ULt, build.constant(selector->width(), static_cast<int64_t>(last)), selector));
    const Lane *lane = kernel.laneOf(static_cast<unsigned>(values.size()), old.lanes);
    Op *chosen = build.pick(lane, build.bundle(lane, values),
                            build.resize(selector, build.number(last)->width()));
    return build.select(test.guard ? build.bitAnd(map(test.guard), isListed) : isListed, chosen,
                        map(otherwise));
  }

  Switches switches;
};

} // namespace

void buildSwitches(Kernel &kernel, PassContext &) {
  if (Switches found = findSwitches(*kernel.body); !found.empty())
    SwitchBuilder(kernel, std::move(found)).run();
}

} // namespace weir
