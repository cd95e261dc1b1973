#include "Tournament.h"

#include <llvm/ADT/DenseMap.h>

#include <bit>

namespace weir {
namespace {

/// Bounds compile time, since every combination of the guards is tried.
constexpr size_t mostGuards = 6;
constexpr size_t longestChain = 200;

/// How the candidate compares with the best so far.
enum class Outcome { Less, Equal, Greater, Unordered };
enum class Effect { Keeps, Takes, Other };

std::optional<Opcode> orderOf(Opcode opcode) {
  using enum Opcode;
  if (opcode == ULt || opcode == UMin || opcode == UMax)
    return ULt;
  if (opcode == SLt || opcode == SMin || opcode == SMax)
    return SLt;
  if (opcode == FLt || opcode == FLe)
    return FLt;
  return opcode == FMin || opcode == FMax ? std::optional(FMin) : std::nullopt;
}

/// Follows one iteration's chain, given the guards and how the comparison comes out.
class Round {
public:
  Round(const Tournament &played, unsigned guardBits, Outcome result)
      : tournament(played), best(played.members.front()->variable), guards(guardBits),
        outcome(result) {}

  Effect effect() {
    const auto keeps = [&](const Carried *member) {
      return valueOf(member->next).op == member->variable;
    };
    const auto takes = [&](const Carried *member) {
      const Value value = valueOf(member->next);
      if (member->variable == best)
        return value.op == tournament.candidate;
      return value.bit || !tournament.chain.contains(value.op);
    };
    llvm::ArrayRef<const Carried *> members = tournament.members;
    // Equal integers are one value, so only the other members tell which was chosen.
    if (outcome == Outcome::Equal && !best->type.isFloat) {
      if (!keeps(members.front()) && !takes(members.front()))
        return Effect::Other;
      members = members.drop_front();
    }
    return llvm::all_of(members, keeps)   ? Effect::Keeps
           : llvm::all_of(members, takes) ? Effect::Takes
                                          : Effect::Other;
  }

  /// Whether the members that go with the best get the same values after the `other` outcome.
  bool agreesWith(Outcome other) {
    Round round(tournament, guards, other);
    return llvm::all_of(llvm::drop_begin(tournament.members), [&](const Carried *member) {
      return valueOf(member->next) == round.valueOf(member->next);
    });
  }

private:
  /// A known bit, or else the operation that supplies the value.
  struct Value {
    const Op *op = nullptr;
    std::optional<bool> bit;

    bool operator==(const Value &) const = default;
  };

  static Value known(bool bit) { return {nullptr, bit}; }

  Value valueOf(const Op *op) {
    if (const auto found = values.find(op); found != values.end())
      return found->second;
    const Value value = tournament.chain.contains(op) ? compute(*op) : outside(op);
    return values[op] = value;
  }

  Value outside(const Op *op) const {
    const auto *guard = llvm::find(tournament.guards, op);
    if (guard == tournament.guards.end())
      return {op};
    return known(((guards >> (guard - tournament.guards.begin())) & 1) != 0);
  }

  Value contest(const Op &op) const {
    using enum Opcode;
    const Outcome below = op.operands[0] == best ? Outcome::Greater : Outcome::Less;
    if (op.is(ULt) || op.is(SLt) || op.is(FLt) || op.is(FLe))
      return known(outcome == below || (op.is(FLe) && outcome == Outcome::Equal));
    if (op.is(Eq) || op.is(FEq))
      return known(outcome == Outcome::Equal);
    const bool isMinimum = op.is(UMin) || op.is(SMin) || op.is(FMin);
    return {outcome == (isMinimum ? Outcome::Less : Outcome::Greater) ? tournament.candidate
                                                                      : best};
  }

  Value compute(const Op &op) {
    if ((orderOf(op.opcode) || op.is(Opcode::Eq) || op.is(Opcode::FEq)) &&
        llvm::is_contained(op.operands, best) &&
        llvm::is_contained(op.operands, tournament.candidate))
      return contest(op);
    if (op.is(Opcode::Select) || op.is(Opcode::Not))
      if (const std::optional<bool> bit = valueOf(op.operands[0]).bit)
        return op.is(Opcode::Not) ? known(!*bit) : valueOf(op.operands[*bit ? 1 : 2]);
    if (op.is(Opcode::And) || op.is(Opcode::Or))
      for (const size_t side : {0, 1})
        if (const std::optional<bool> bit = valueOf(op.operands[side]).bit)
          return *bit == op.is(Opcode::Or) ? known(*bit) : valueOf(op.operands[1 - side]);
    return {&op};
  }

  const Tournament &tournament;
  const Op *best;
  unsigned guards;
  Outcome outcome;
  llvm::DenseMap<const Op *, Value> values;
};

bool findMembers(const Loop &loop, const Carried &best, Tournament &tournament) {
  const OpSet reached = dependents(loop.body, best.variable);
  llvm::SmallVector<const Op *> variables{best.variable};
  tournament.members = {&best};
  for (const Carried &other : loop.carried)
    if (&other != &best && reached.contains(other.next)) {
      tournament.members.push_back(&other);
      variables.push_back(other.variable);
    }
  tournament.chain = dependents(loop.body, variables);
  return tournament.chain.size() <= longestChain &&
         llvm::none_of(tournament.chain, std::mem_fn(&Op::isEffect)) &&
         llvm::all_of(loop.carried, [&](const Carried &other) {
           return tournament.chain.contains(other.next) ==
                  llvm::is_contained(tournament.members, &other);
         });
}

bool findContest(const Loop &loop, const Op *best, Tournament &tournament) {
  for (const Op *op : loop.body) {
    if (!tournament.chain.contains(op))
      continue;
    const std::optional<Opcode> order =
        llvm::is_contained(op->operands, best) ? orderOf(op->opcode) : std::nullopt;
    for (Op *operand : op->operands) {
      if (tournament.chain.contains(operand))
        continue;
      if (order) {
        if (tournament.candidate && (tournament.candidate != operand || tournament.order != *order))
          return false;
        tournament.candidate = operand;
        tournament.order = *order;
      } else if (operand->width() == 1 && !llvm::is_contained(tournament.guards, operand)) {
        tournament.guards.push_back(operand);
      }
    }
  }
  return tournament.candidate != nullptr && tournament.guards.size() <= mostGuards;
}

/// Under each setting of the guards an iteration must do nothing, or follow the one rule.
bool findRule(Tournament &tournament) {
  for (unsigned guards = 0; guards < 1U << tournament.guards.size(); ++guards) {
    const auto on = [&](Outcome outcome) { return Round(tournament, guards, outcome).effect(); };
    const std::array effects{on(Outcome::Less), on(Outcome::Equal), on(Outcome::Greater)};
    const auto [less, equal, greater] = effects;
    if (llvm::is_contained(effects, Effect::Other) ||
        (tournament.candidate->type.isFloat && on(Outcome::Unordered) != Effect::Keeps))
      return false;
    if (!llvm::is_contained(effects, Effect::Takes))
      continue;
    const std::pair rule(greater == Effect::Takes, equal == Effect::Takes);
    if (less == greater || (!tournament.entries.empty() &&
                            rule != std::pair(tournament.largerWins, tournament.laterWinsTie)))
      return false;
    // The winner is replayed against the initial best, and so cannot tell that it won a tie.
    const Outcome win = greater == Effect::Takes ? Outcome::Greater : Outcome::Less;
    if (equal == Effect::Takes && !Round(tournament, guards, Outcome::Equal).agreesWith(win))
      return false;
    std::tie(tournament.largerWins, tournament.laterWinsTie) = rule;
    tournament.entries.push_back(guards);
  }
  return !tournament.entries.empty();
}

Op *flipSign(Builder &build, Op *bits) {
  return build.bitXor(bits, build.constant(llvm::APInt::getSignMask(bits->width())));
}

/// Bits whose unsigned order is that of the floats. Clears `competes` for a NaN.
Op *rankOfFloat(Builder &build, Op *number, bool splitsZeros, Op *&competes) {
  const unsigned width = number->width();
  Op *bits = build.bitcast(number, false);
  Op *magnitude = build.extract(bits, 0U, width - 1);
  const unsigned mantissa = width == 32 ? 23 : 52;
  Op *infinity = build.constant(llvm::APInt::getBitsSetFrom(width - 1, mantissa));
  competes = build.bitAnd(competes, build.bitNot(build.compare(Opcode::ULt, infinity, magnitude)));
  Op *isNegative = build.extract(bits, width - 1, 1);
  if (!splitsZeros)
    isNegative = build.bitAnd(isNegative, build.bitNot(build.equals(magnitude, 0)));
  return build.concat(
      {build.select(isNegative, build.bitNot(magnitude), magnitude), build.bitNot(isNegative)});
}

Op *takesPart(const Tournament &tournament, Builder &build, llvm::function_ref<Op *(Op *)> map) {
  Op *any = build.boolean(tournament.entries.size() == 1U << tournament.guards.size());
  for (const unsigned entry : tournament.entries) {
    Op *all = build.boolean(true);
    for (const auto [place, guard] : llvm::enumerate(tournament.guards))
      all = build.bitAnd(all, ((entry >> place) & 1) != 0 ? map(guard) : build.bitNot(map(guard)));
    any = build.bitOr(any, all);
  }
  return any;
}

} // namespace

std::optional<Tournament> findTournament(const Loop &loop, const Carried &best) {
  Tournament tournament;
  if (best.variable->width() > 1 && findMembers(loop, best, tournament) &&
      findContest(loop, best.variable, tournament) && findRule(tournament))
    return tournament;
  return std::nullopt;
}

llvm::SmallVector<Op *> playTournament(const Tournament &tournament, const Lane *lane,
                                       Builder &build, llvm::function_ref<Op *(Op *)> map) {
  Op *candidate = map(tournament.candidate);
  Op *competes = takesPart(tournament, build, map);
  const bool isFloat = candidate->type.isFloat;
  const auto reversed = [&](Op *bits, bool reverses) {
    return reverses ? build.bitNot(bits) : bits;
  };
  // Each of these undoes itself, so it serves both to encode a key and to decode it.
  const auto ranked = [&](Op *bits) {
    return reversed(tournament.order == Opcode::SLt ? flipSign(build, bits) : bits,
                    !tournament.largerWins);
  };
  const auto seeded = [&](Op *index) { return reversed(index, !tournament.laterWinsTie); };

  // The largest key wins, and its low bits say whose it is.
  const unsigned indexBits = std::bit_width(lane->count - 1);
  Op *rank =
      ranked(isFloat ? rankOfFloat(build, candidate, tournament.order == Opcode::FMin, competes)
                     : candidate);
  llvm::SmallVector<Op *> parts{seeded(build.laneIndex(lane, indexBits)), rank};
  if (!competes->isAllOnes())
    parts.push_back(competes);
  Op *key = Builder::named(build.reduce(Opcode::UMax, lane, build.concat(parts)), "best_key");
  Op *winner = Builder::named(seeded(build.extract(key, 0U, indexBits)), "winner");

  llvm::DenseMap<const Op *, Op *> replayed;
  for (const Carried *member : tournament.members)
    replayed[member->variable] = map(member->initial);
  if (!isFloat)
    replayed[tournament.candidate] = ranked(build.extract(key, indexBits, rank->width()));
  const std::function<Op *(Op *)> replay = [&](Op *old) {
    if (Op *known = replayed.lookup(old))
      return known;
    if (!tournament.chain.contains(old))
      return build.pick(lane, map(old), winner);
    Op op = *old;
    llvm::transform(old->operands, op.operands.begin(), replay);
    return replayed[old] = build.create(std::move(op));
  };
  llvm::SmallVector<Op *> results;
  for (const Carried *member : tournament.members)
    results.push_back(replay(member->next));
  return results;
}

} // namespace weir
