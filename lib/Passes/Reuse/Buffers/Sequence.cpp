#include "Sequence.h"

#include <llvm/ADT/STLExtras.h>

#include <cmath>

namespace weir::reuse {
namespace {

/// The proof gives up after so many case splits.
constexpr int mostSplits = 4096;

/// One way through the predicates.
struct Path {
  /// The one-bit values that have been decided.
  llvm::DenseMap<const Op *, bool> known;
  /// The element that the next access must have. Nothing if no access may follow.
  std::optional<Linear> next = Linear();
};

template <typename Value> using Cases = std::vector<std::pair<Path, Value>>;

/// A variable such as `done`: once it differs from `whileActive`, the loop makes no more accesses.
struct Flag {
  const Carried *carried = nullptr;
  bool whileActive = false;
};

/// Forms are compared modulo a power of two above the array's size. An access is in bounds, so
/// that shows equality, and counters of any width above it need no reasoning about overflow.
class Prover {
public:
  explicit Prover(const Demand &wanted)
      : demand(wanted), collapsed(wanted.frame), bits(bitsFor(wanted.frame.largest())),
        isOutput(llvm::any_of(wanted.accesses, std::mem_fn(&Access::isStore))) {
    for (const Access &access : demand.accesses) {
      firstIn.try_emplace(access.op, &access);
      for (const Loop *loop : access.site.loops)
        firstIn.try_emplace(loop->op, &access);
    }
  }

  Sequence run() {
    std::vector<Path> paths(1);
    if (collapsed.sizes.size() != 1 || bits > 62 || !follow(*demand.region, paths) ||
        splits > mostSplits)
      return {.culprit = culprit};
    const std::optional<Linear> &total = paths.front().next;
    const bool agree = llvm::all_of(paths, [&](const Path &path) { return path.next == total; });
    return {true, agree ? total : std::nullopt, bits};
  }

private:
  Cases<bool> decide(const Op *condition, Path path) {
    if (condition->is(Opcode::Constant))
      return {{path, condition->isAllOnes()}};
    if (const auto found = path.known.find(condition); found != path.known.end())
      return {{path, found->second}};
    Cases<bool> cases;
    const llvm::ArrayRef<Op *> operands = condition->operands;
    if (condition->is(Opcode::Not)) {
      cases = decide(operands[0], std::move(path));
      for (bool &value : llvm::make_second_range(cases))
        value = !value;
    } else if (condition->is(Opcode::Select)) {
      for (auto &[each, value] : decide(operands[0], std::move(path)))
        llvm::append_range(cases, decide(operands[value ? 1 : 2], std::move(each)));
    } else if (condition->is(Opcode::And) || condition->is(Opcode::Or)) {
      // The older operand is more often decided already.
      const auto [older, newer] = std::ranges::minmax(operands, {}, &Op::id);
      for (auto &[each, value] : decide(older, std::move(path)))
        if (value == condition->is(Opcode::Or))
          cases.emplace_back(std::move(each), value);
        else
          llvm::append_range(cases, decide(newer, std::move(each)));
    } else {
      cases = {{path, false}};
      if (++splits <= mostSplits)
        cases.emplace_back(path, true);
    }
    for (auto &[each, value] : cases)
      each.known[condition] = value;
    return cases;
  }

  Linear termOf(Op *op, bool isSigned = false) const {
    if (!op->is(Opcode::Constant))
      return {0, {{op, isSigned && op->width() < bits, 1}}};
    const llvm::APInt low = isSigned ? op->value.sextOrTrunc(bits) : op->value.zextOrTrunc(bits);
    return {low.getSExtValue()};
  }

  /// The same value in terms of its operands, if it is a sum.
  std::optional<Linear> sumOf(const Op &op) const {
    if (op.width() < bits)
      return std::nullopt;
    const auto operand = [&](size_t index) { return termOf(op.operands[index]); };
    switch (op.opcode) {
    case Opcode::Add:
    case Opcode::Sub:
      return addScaled(operand(0), operand(1), op.is(Opcode::Add) ? 1 : -1);
    case Opcode::ZExt:
    case Opcode::SExt:
      return termOf(op.operands[0], op.is(Opcode::SExt));
    case Opcode::Extract:
      return op.operands[1]->isZero() && op.operands[0]->width() >= bits ? std::optional(operand(0))
                                                                         : std::nullopt;
    case Opcode::Mul:
      return operand(1).isConstant() ? addScaled({}, operand(0), operand(1).constant)
                                     : std::nullopt;
    case Opcode::Shl:
      if (const auto amount = op.operands[1]->asConstant(); amount && *amount < bits)
        return addScaled({}, operand(0), int64_t{1} << *amount);
      return std::nullopt;
    default:
      return std::nullopt;
    }
  }

  /// `a + scale * b`, with each number reduced.
  Linear reduced(const Linear &a, const Linear &b, int64_t scale) const {
    const auto times = [&](int64_t value) {
      return llvm::SignExtend64(static_cast<uint64_t>(value) * static_cast<uint64_t>(scale), bits);
    };
    Linear sum = plus(a, {times(b.constant)});
    for (const Linear::Term &term : b.terms)
      sum = plus(sum, termOf(term.atom, term.isSigned), times(term.coefficient));
    sum.constant = llvm::SignExtend64(sum.constant, bits);
    for (Linear::Term &term : sum.terms)
      term.coefficient = llvm::SignExtend64(term.coefficient, bits);
    llvm::erase_if(sum.terms, [](const Linear::Term &term) { return term.coefficient == 0; });
    return sum;
  }

  /// `form` without sums, selects and single bits among its atoms.
  Cases<Linear> resolve(const Linear &form, Path path) {
    // From the newest, so that each atom is taken apart once.
    for (const Linear::Term &term : llvm::reverse(form.terms)) {
      Op &atom = *term.atom;
      const auto with = [&](const Linear &value) {
        return reduced(plus(form, {0, {term}}, -1), value, term.coefficient);
      };
      if (const auto sum = sumOf(atom))
        return resolve(with(*sum), std::move(path));
      const bool isSelect = atom.is(Opcode::Select);
      if (!isSelect && (atom.width() != 1 || atom.isLeaf()))
        continue;
      Cases<Linear> cases;
      for (auto &[each, holds] : decide(isSelect ? atom.operands[0] : &atom, std::move(path))) {
        const Linear value = isSelect ? termOf(atom.operands[holds ? 1 : 2], term.isSigned)
                                      : Linear{(term.isSigned ? -1 : 1) * int64_t{holds}};
        llvm::append_range(cases, resolve(with(value), std::move(each)));
      }
      return cases;
    }
    return {{path, form}};
  }

  bool isNext(const Linear &element, const Path &path) {
    return path.next &&
           llvm::all_of(resolve(reduced(reduced({}, element, 1), *path.next, -1), path),
                        [](const auto &each) { return each.second == Linear(); });
  }

  /// `form` with the loop's index replaced, and each of its variables by that `member`.
  Linear at(const Linear &form, const Loop &loop, const Linear &index, Op *Carried::*member) const {
    Linear result = reduced({}, {form.constant}, 1);
    for (const Linear::Term &term : form.terms) {
      const bool isVariable = term.atom->is(Opcode::Variable) && term.atom->loop == &loop;
      Op *atom = isVariable ? carriedOf(term.atom).*member : term.atom;
      result = reduced(result, term.atom == loop.index ? index : termOf(atom, term.isSigned),
                       term.coefficient);
    }
    return result;
  }

  Linear addressOf(const Access &access) const {
    Linear address = collapsed.addressOf(access.subscripts).front();
    const auto isPlain = [](const Linear::Term &term) { return term.atom->isLeaf(); };
    const auto isKnown = [&](const Linear::Term &term) {
      return isIndexFunction(term.atom, access.site.loops);
    };
    if (llvm::all_of(address.terms, isPlain) || !llvm::all_of(address.terms, isKnown))
      return address;
    // A quotient may be exact, as in `out[i / 2]` with `i += 2`.
    Linear affine;
    for (const auto [loop, slope] :
         llvm::zip(access.site.loops, slopesOf(address, access.site.loops)))
      if (slope != 0)
        affine = plus(affine, formOf(loop->index), std::llround(slope));
    const Range rest = demand.sets->bounds(access.site, plus(address, affine, -1));
    return rest && rest->isPoint() ? plus(affine, {static_cast<int64_t>(rest->low)}) : address;
  }

  /// The element of the loop's first access, from what is known at the top of an iteration.
  std::optional<Linear> guessInvariant(const Loop &loop) {
    const Access &access = *firstIn.at(loop.op);
    Linear form = resolve(reduced({}, addressOf(access), 1), Path()).front().second;
    for (const Loop *inner : llvm::reverse(access.site.loops)) {
      if (inner == &loop)
        break;
      form = resolve(at(form, *inner, {}, &Carried::initial), Path()).front().second;
    }
    const auto isKnown = [&](const Linear::Term &term) {
      const Op &atom = *term.atom;
      return (atom.loop == &loop && atom.isLeaf()) || isOutside(&atom, loop);
    };
    return llvm::all_of(form.terms, isKnown) ? std::optional(form) : std::nullopt;
  }

  /// Adds the paths that go on after the loop. Of the loop's own decisions they keep only the
  /// results of its one-bit variables, which are that `member` on `path`.
  void leave(const Loop &loop, const Path &around, const Path &path, Op *Carried::*member,
             const std::optional<Linear> &next, std::vector<Path> &exits) {
    Cases<Path> cases{{path, {around.known, next}}};
    for (const Carried &carried : loop.carried) {
      if (carried.variable->width() != 1 || !carried.variable->lanes.empty())
        continue;
      for (auto &[inside, after] : std::exchange(cases, {}))
        for (auto &[each, value] : decide(carried.*member, std::move(inside)))
          cases.emplace_back(std::move(each), after).second.known[carried.result] = value;
    }
    for (Path &after : llvm::make_second_range(cases))
      if (llvm::none_of(exits, [&](const Path &other) {
            return other.next == after.next && other.known == after.known;
          }))
        exits.push_back(std::move(after));
  }

  Cases<bool> isActive(const Flag &flag, Op *Carried::*member, const Path &path) {
    if (!flag.carried)
      return {{path, true}};
    Cases<bool> cases = decide(flag.carried->*member, path);
    for (bool &value : llvm::make_second_range(cases))
      value = value == flag.whileActive;
    return cases;
  }

  /// The induction step: one iteration, from where `invariant` holds or else the flag has fallen.
  bool iterate(const Loop &loop, const Linear &invariant, const Flag &flag, bool startsActive,
               const Path &around, std::vector<Path> &exits) {
    std::vector<Path> paths{{around.known, startsActive ? std::optional(invariant) : std::nullopt}};
    if (flag.carried)
      paths.front().known[flag.carried->variable] = flag.whileActive == startsActive;
    if (!follow(loop.body, paths))
      return false;
    const bool usesIndex = loop.index && invariant.coefficientOf(loop.index) != 0;
    const Linear following =
        at(invariant, loop, usesIndex ? plus(termOf(loop.index), {1}) : Linear(), &Carried::next);
    const Linear last =
        at(invariant, loop, usesIndex ? termOf(loop.count()) : Linear(), &Carried::result);
    for (const Path &path : paths)
      for (const auto &[ended, repeats] : decide(loop.repeat, path))
        for (const auto &[each, staysActive] : isActive(flag, &Carried::next, ended)) {
          const bool holds = staysActive && isNext(following, each);
          if (repeats && staysActive && !holds)
            return false;
          // After a `break`, the index is lost.
          if (!repeats || loop.count())
            leave(loop, around, each, &Carried::next,
                  holds && (repeats || !usesIndex) ? std::optional(last) : std::nullopt, exits);
        }
    return true;
  }

  bool induct(const Loop &loop, const Linear &invariant, const Flag &flag, const Path &path,
              std::vector<Path> &exits) {
    const Range trips = loop.count() ? loop.count()->unsignedRange() : Interval{1, 1};
    const auto isOwn = [&](const Linear::Term &term) {
      return term.atom->is(Opcode::Variable) && term.atom->loop == &loop;
    };
    for (const auto &[entered, runs] : decide(loop.op->predicate, path))
      for (const auto &[each, startsActive] : isActive(flag, &Carried::initial, entered)) {
        const bool holds = startsActive && isNext(at(invariant, loop, {}, &Carried::initial), each);
        const Linear count = runs && loop.count() ? termOf(loop.count()) : Linear();
        // Later subscripts are in terms of the loop's results, even if it does not run.
        const bool isRestated = holds && (runs || llvm::any_of(invariant.terms, isOwn));
        if (!runs || !trips || trips->low == 0)
          leave(loop, each, each, &Carried::initial,
                isRestated ? at(invariant, loop, count, &Carried::result) : each.next, exits);
        if (runs &&
            ((startsActive && !(holds && iterate(loop, invariant, flag, true, each, exits))) ||
             (flag.carried && !iterate(loop, invariant, flag, false, each, exits))))
          return false;
      }
    return true;
  }

  bool followLoop(const Loop &loop, const Path &path, std::vector<Path> &after) {
    std::vector<Flag> flags(1);
    for (const Carried &carried : loop.carried)
      if (carried.variable->width() == 1 && carried.variable->lanes.empty())
        llvm::append_values(flags, Flag{&carried, false}, Flag{&carried, true});
    const auto invariant = guessInvariant(loop);
    for (const Flag &flag : flags)
      if (std::vector<Path> exits; invariant && induct(loop, *invariant, flag, path, exits)) {
        llvm::append_range(after, exits);
        return true;
      }
    return false;
  }

  bool followAccess(const Access &access, const Path &path, std::vector<Path> &after) {
    for (auto &[each, happens] : decide(access.op->predicate, path)) {
      if (happens && !isNext(addressOf(access), each))
        return false;
      if (happens && access.isStore() == isOutput)
        each.next = reduced(*each.next, {1}, 1);
      after.push_back(std::move(each));
    }
    return true;
  }

  bool follow(const Region &region, std::vector<Path> &paths) {
    for (Op *op : region) {
      if (op->is(Opcode::Dataflow) && llvm::is_contained(usedMemories({op}), demand.memory))
        return false;
      const Access *access = firstIn.lookup(op);
      if (!access)
        continue;
      for (const Path &path : std::exchange(paths, {}))
        if (splits > mostSplits || !(op->is(Opcode::Loop) ? followLoop(*op->loop, path, paths)
                                                          : followAccess(*access, path, paths))) {
          culprit = culprit ? culprit : access->op->location;
          return false;
        }
    }
    return !paths.empty();
  }

  const Demand &demand;
  const CollapsedDimensions collapsed;
  const unsigned bits;
  const bool isOutput;
  /// For each access, and each loop around one.
  llvm::DenseMap<const Op *, const Access *> firstIn;
  int splits = 0;
  Location culprit;
};

} // namespace

Sequence proveSequence(const Demand &demand) { return Prover(demand).run(); }

} // namespace weir::reuse
