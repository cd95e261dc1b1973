#include "weir/Graph/Evaluate.h"
#include "weir/Graph/Rewriter.h"
#include "weir/Passes/Integers.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/MapVector.h>

#include <map>

namespace weir {
namespace {

using llvm::APInt;

constexpr unsigned widestNetwork = 128;
constexpr unsigned shallowestNetwork = 4;
constexpr size_t mostColumns = 512;

/// A word as `constant` XOR the columns of those input bits that are set.
struct Affine {
  /// By the id of a value, then by its bit.
  std::map<std::pair<unsigned, unsigned>, APInt> columns;
  APInt constant;
  /// XORs on the longest path.
  unsigned depth = 0;

  /// Applies a function that is linear over GF(2).
  Affine mapped(llvm::function_ref<APInt(const APInt &)> function) const {
    Affine result{{}, function(constant), depth};
    for (const auto &[bit, column] : columns)
      if (APInt image = function(column); !image.isZero())
        result.columns.emplace(bit, std::move(image));
    return result;
  }

  Affine operator^(const Affine &other) const {
    Affine sum{columns, constant ^ other.constant, std::max(depth, other.depth) + 1};
    for (const auto &[bit, column] : other.columns)
      if (auto [at, isNew] = sum.columns.emplace(bit, column);
          !isNew && (at->second ^= column).isZero())
        sum.columns.erase(at);
    return sum;
  }

  /// The bits that can be set.
  APInt support() const {
    APInt bits = constant;
    for (const auto &entry : columns)
      bits |= entry.second;
    return bits;
  }

  /// `pattern` where this word's only possible bit is set, else zero.
  Affine spread(const APInt &pattern) const {
    return mapped([&](const APInt &word) {
      return word.isZero() ? APInt::getZero(pattern.getBitWidth()) : pattern;
    });
  }

  /// Whether the word is above `bound`, if one of its bits decides that.
  std::optional<Affine> exceeds(const APInt &bound) const {
    if (!(bound.isZero() || bound.isMask()) || !(support() & ~bound).isPowerOf2())
      return std::nullopt;
    return mapped([&](const APInt &word) { return APInt(1, word.isSubsetOf(bound) ? 0 : 1); });
  }
};

class Networks {
public:
  /// The networks that are worth rebuilding, by the operation that they end in.
  llvm::DenseMap<const Op *, Affine> roots;

  explicit Networks(const Body &body) {
    walk(body.top, [&](Op &op) {
      if (op.is(Opcode::Loop) && llvm::count_if(op.loop->body, [](const Op *inner) {
                                   return inner->is(Opcode::Xor) ||
                                          (inner->is(Opcode::Eq) &&
                                           inner->operands[0]->width() == 1);
                                 }) >= shallowestNetwork)
        analyse(body, *op.loop);
    });
  }

private:
  void analyse(const Body &body, const Loop &loop) {
    forms.clear();
    for (const Op *op : loop.body)
      if (auto form = derive(*op); form && form->columns.size() <= mostColumns)
        forms[op] = std::move(*form);
    const auto consider = [&](Op *op) {
      const auto found = forms.find(op);
      if (found != forms.end() && found->second.depth >= shallowestNetwork &&
          llvm::any_of(found->second.columns, [&](const auto &entry) {
            return body.ops[entry.first.first].is(Opcode::Variable);
          }))
        roots[op] = found->second;
    };
    // Only the ends of a recurrence: where it is carried, perhaps under a condition.
    for (const Carried &carried : loop.carried) {
      consider(carried.next);
      if (!forms.contains(carried.next) && carried.next->is(Opcode::Select))
        llvm::for_each(llvm::drop_begin(carried.next->operands), consider);
    }
  }

  Affine formOf(const Op *op) const {
    if (op->is(Opcode::Constant))
      return {{}, op->value};
    if (const auto found = forms.find(op); found != forms.end())
      return found->second;
    Affine form{{}, APInt::getZero(op->width())};
    for (unsigned bit = 0; bit < op->width(); ++bit)
      form.columns.emplace(std::pair(op->id, bit), APInt::getOneBitSet(op->width(), bit));
    return form;
  }

  Affine inserted(const Op &insert, const Affine &word, const APInt &offset) const {
    const auto put = [&](const APInt &into, const APInt &field) {
      return evaluate(Opcode::Insert, insert.type, {into, field, offset});
    };
    const Op *field = insert.operands[1];
    Affine result = word.mapped([&](const APInt &bits) {
      return put(bits, APInt::getZero(field->width()));
    }) ^ formOf(field).mapped([&](const APInt &bits) {
      return put(APInt::getZero(insert.width()), bits);
    });
    --result.depth;
    return result;
  }

  std::optional<Affine> deriveNonlinear(const Op &op, const Affine &a, const Affine &b) const {
    const Affine one{{}, APInt(1, 1)};
    const auto topBit = [](const APInt &word) { return APInt(1, word.isNegative() ? 1 : 0); };
    switch (op.opcode) {
    case Opcode::Select:
      if (const Affine change = formOf(op.operands[1]) ^ b; change.columns.empty())
        return b ^ a.spread(change.constant);
      return std::nullopt;
    case Opcode::Or:
    case Opcode::Add:
      return a.support().intersects(b.support()) ? std::nullopt : std::optional(a ^ b);
    case Opcode::Eq:
      if (const Affine difference = a ^ b; difference.support().isPowerOf2())
        return difference.spread(one.constant) ^ one;
      return std::nullopt;
    case Opcode::SLt:
      if (op.operands[1]->isZero())
        return a.mapped(topBit);
      if (op.operands[0]->isAllOnes())
        return b.mapped(topBit) ^ one;
      if (a.support().isNegative() || b.support().isNegative())
        return std::nullopt;
      [[fallthrough]];
    case Opcode::ULt:
      if (a.columns.empty())
        return b.exceeds(a.constant);
      if (const auto reaches = a.exceeds(b.constant - 1);
          reaches && b.columns.empty() && !b.constant.isZero())
        return *reaches ^ one;
      return std::nullopt;
    case Opcode::Insert:
      return b.columns.empty() ? std::optional(inserted(op, a, b.constant)) : std::nullopt;
    case Opcode::Sub:
      return op.operands[0]->isZero() && b.support().isOne()
                 ? std::optional(b.spread(APInt::getAllOnes(op.width())))
                 : std::nullopt;
    case Opcode::Mul:
      return a.support().isOne() && b.columns.empty() ? std::optional(a.spread(b.constant))
                                                      : std::nullopt;
    default:
      return std::nullopt;
    }
  }

  std::optional<Affine> derive(const Op &op) const {
    const auto isPlain = [](const Op *each) {
      return each->lanes.empty() && !each->type.isFloat && each->width() <= widestNetwork;
    };
    if (op.isEffect() || !isPlain(&op) || !llvm::all_of(op.operands, isPlain))
      return std::nullopt;
    const Affine a = formOf(op.operands.front());
    const Affine b = formOf(op.operands.back());
    const Op *last = op.operands.back();
    const bool isUnary = op.is(Opcode::ZExt) || op.is(Opcode::SExt);
    if (isUnary ||
        (last->is(Opcode::Constant) &&
         llvm::is_contained({Opcode::And, Opcode::Shl, Opcode::LShr, Opcode::AShr, Opcode::Extract},
                            op.opcode)))
      return a.mapped(
          [&](const APInt &word) { return evaluate(op.opcode, op.type, {word, last->value}); });
    if (op.is(Opcode::Xor) || op.is(Opcode::Not))
      return a ^ (op.is(Opcode::Xor) ? b : Affine{{}, APInt::getAllOnes(op.width())});
    if (!op.is(Opcode::Concat))
      return deriveNonlinear(op, a, b);
    Affine word{{}, APInt::getZero(op.width())};
    unsigned offset = 0;
    for (const Op *part : op.operands) {
      word = word ^ formOf(part).mapped(
                        [&](const APInt &bits) { return bits.zext(op.width()) << offset; });
      --word.depth;
      offset += part->width();
    }
    return word;
  }

  llvm::DenseMap<const Op *, Affine> forms;
};

class Flattener : public Rewriter {
public:
  explicit Flattener(Kernel &target) : Rewriter(target), networks(*target.body) {}

private:
  Op *rewrite(Op &old) override {
    const auto found = networks.roots.find(&old);
    if (found == networks.roots.end())
      return copy(old);
    // Bits that only move are shifted together; bits with one column share its selection.
    std::map<std::pair<unsigned, int>, APInt> moves;
    llvm::MapVector<APInt, Op *> selectors;
    for (const auto &[source, column] : found->second.columns) {
      const auto [id, bit] = source;
      if (column.isPowerOf2()) {
        const int shift = static_cast<int>(column.logBase2()) - static_cast<int>(bit);
        moves.try_emplace({id, shift}, column).first->second |= column;
        continue;
      }
      Op *isSet = build.extract(map(&kernel.body->ops[id]), bit, 1);
      Op *&selector = selectors[column];
      selector = selector ? build.bitXor(selector, isSet) : isSet;
    }
    Op *sum = build.constant(found->second.constant);
    for (const auto &[move, mask] : moves) {
      Op *word = map(&kernel.body->ops[move.first]);
      word = build.resize(word, std::max(word->width(), old.width()));
      word = build.withConstant(move.second < 0 ? Opcode::LShr : Opcode::Shl, word,
                                std::abs(move.second));
      sum = build.bitXor(sum, build.bitAnd(build.resize(word, old.width()), build.constant(mask)));
    }
    for (const auto &[column, selector] : selectors)
      sum = build.bitXor(
          sum, build.bitAnd(build.resize(selector, old.width(), true), build.constant(column)));
    return sum;
  }

  Networks networks;
};

} // namespace

void flattenXorNetworks(Kernel &kernel, PassContext &) { Flattener(kernel).run(); }

} // namespace weir
