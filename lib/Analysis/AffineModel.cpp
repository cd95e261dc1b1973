#include "AffineModel.h"

#include "weir/Analysis/Polynomial.h"

#include <fmt/format.h>
#include <isl/aff.h>
#include <isl/constraint.h>
#include <isl/set.h>
#include <isl/val.h>
#include <llvm/ADT/STLExtras.h>

namespace weir {
namespace {

/// Starts the name of each parameter that may differ from one iteration to the next.
constexpr char unknownMark = '?';
constexpr unsigned widest = 64;
/// Each piece of an extent costs comparators.
constexpr size_t mostPieces = 12;

Wide powerOfTwo(uint64_t exponent) { return Wide{1} << exponent; }

Range point(Wide value) { return Interval{value, value}; }

bool isModelled(const Op *op) { return !op->type.isFloat && op->width() <= widest; }

} // namespace

AffineModel::AffineModel(isl::ctx ctx, unsigned levels)
    : depth(levels), everywhere(isl::space::unit(ctx).add_unnamed_tuple(levels).universe_set()),
      context(everywhere.params()) {}

isl::val AffineModel::number(Wide value) const {
  const Wide magnitude = value < 0 ? -value : value;
  const std::array chunks{static_cast<uint64_t>(magnitude), static_cast<uint64_t>(magnitude >> 64)};
  const isl::val result = isl::manage(
      isl_val_int_from_chunks(everywhere.ctx().get(), 2, sizeof(uint64_t), chunks.data()));
  return value < 0 ? result.neg() : result;
}

isl::pw_aff AffineModel::constant(Wide value) const {
  return isl::manage(isl_pw_aff_val_on_domain(everywhere.copy(), number(value).release()));
}

isl::pw_aff AffineModel::level(unsigned position) const {
  return everywhere.space().identity_multi_aff_on_domain().at(static_cast<int>(position));
}

isl::pw_aff AffineModel::parameter(const std::string &name) const {
  return isl::manage(isl_pw_aff_param_on_domain_id(
      everywhere.copy(), isl_id_alloc(everywhere.ctx().get(), name.c_str(), nullptr)));
}

isl::pw_aff AffineModel::within(const isl::pw_aff &value, const Range &range) const {
  if (!range)
    return value;
  return value.intersect_domain(
      value.ge_set(constant(range->low)).intersect(value.le_set(constant(range->high))));
}

isl::set AffineModel::possibly(isl::set set) {
  for (int i = isl_set_dim(set.get(), isl_dim_param) - 1; i >= 0; --i)
    if (*isl_set_get_dim_name(set.get(), isl_dim_param, i) == unknownMark)
      set = isl::manage(isl_set_project_out(set.release(), isl_dim_param, i, 1));
  return set;
}

isl::set AffineModel::surely(const isl::set &set, const isl::set &within) {
  return possibly(within).subtract(possibly(within.subtract(set)));
}

isl::set AffineModel::iterationsOf(llvm::ArrayRef<Loop *> loops) {
  isl::set set = everywhere;
  for (const auto [position, loop] : llvm::enumerate(loops)) {
    const isl::pw_aff index = level(position);
    set = set.intersect(whereTrue(loop->op->predicate)).intersect(index.ge_set(constant(0)));
    if (loop->count()) {
      set = set.intersect(index.lt_set(read(loop->count(), false).value));
      if (!llvm::is_contained(knownLoops, loop))
        values[loop->index] = {index.intersect_domain(set), loop->index->unsignedRange()};
    }
    if (!loop->isCounted())
      set = set.intersect(index.le_set(parameter(fmt::format("{}{}", unknownMark, loop->op->id))));
    if (!llvm::is_contained(knownLoops, loop))
      knownLoops.push_back(loop);
  }
  for (unsigned position = loops.size(); position < depth; ++position)
    set = set.intersect(level(position).eq_set(constant(0)));
  return set.intersect_params(context).coalesce();
}

std::optional<isl::set> AffineModel::ofLogic(Op &op) {
  const auto operand = [&](size_t index) { return whereTrue(op.operands[index]); };
  switch (op.opcode) {
  case Opcode::Not:
    return operand(0).complement();
  case Opcode::And:
    return operand(0).intersect(operand(1));
  case Opcode::Or:
    return operand(0).unite(operand(1));
  case Opcode::Xor:
    return operand(0).unite(operand(1)).subtract(operand(0).intersect(operand(1)));
  case Opcode::Select:
    return operand(1).intersect(operand(0)).unite(operand(2).subtract(operand(0)));
  default:
    return std::nullopt;
  }
}

isl::set AffineModel::whereTrue(Op *condition) {
  if (const auto found = conditions.find(condition); found != conditions.end())
    return found->second;
  const auto translate = [&]() -> isl::set {
    if (auto set = ofLogic(*condition))
      return *set;
    const bool isComparison =
        condition->is(Opcode::Eq) || condition->is(Opcode::ULt) || condition->is(Opcode::SLt);
    if (!isIndexFunction(condition, knownLoops) || !llvm::all_of(condition->operands, isModelled))
      return parameter(fmt::format("{}{}", unknownMark, condition->id)).gt_set(constant(0));
    if (!isComparison)
      return read(condition, false).value.gt_set(constant(0));
    const bool isSigned = !condition->is(Opcode::ULt);
    const isl::pw_aff a = read(condition->operands[0], isSigned).value;
    const isl::pw_aff b = read(condition->operands[1], isSigned).value;
    return condition->is(Opcode::Eq) ? a.eq_set(b) : a.lt_set(b);
  };
  return conditions[condition] = translate().coalesce();
}

isl::pw_aff AffineModel::valueOf(const Linear &form) {
  isl::pw_aff sum = constant(form.constant);
  for (const Linear::Term &term : form.terms)
    sum = sum.add(read(term.atom, term.isSigned).value.scale(number(term.coefficient)));
  return sum;
}

std::string AffineModel::nameOf(const std::vector<const Port *> &inputs) {
  std::string name;
  for (const Port *input : inputs)
    name += "*" + input->name;
  return name;
}

isl::pw_aff AffineModel::productOf(const std::vector<const Port *> &inputs) {
  const std::string name = nameOf(inputs);
  products[name] = inputs;
  return inputs.empty() ? constant(1) : parameter(name);
}

isl::pw_aff AffineModel::valueOf(const Extent &extent) {
  isl::pw_aff sum = constant(0);
  for (const Extent::Term &term : extent.terms) {
    isl::pw_aff product = productOf(term.factors);
    size_t variables = term.factors.empty() ? 0 : 1;
    for (const Extent &part : term.parts)
      product = part.isTest || ++variables == 1 ? product.mul(valueOf(part))
                                                : parameter(std::to_string(++opaqueProducts));
    sum = sum.add(product.scale(number(term.coefficient)));
  }
  if (extent.isTest)
    return sum.ge_set(constant(0)).indicator_function();
  return sum.scale_down(number(extent.divisor)).floor();
}

std::optional<Extent> AffineModel::roundedDown(const isl::aff &value) const {
  const isl::val divisor = isl::manage(isl_aff_get_denominator_val(value.get()));
  const isl::aff whole = value.scale(divisor);
  Extent extent{.divisor = divisor.get_num_si()};
  bool fits = true;
  const auto add = [&](const isl::val &coefficient, Extent::Term term) {
    fits &= coefficient.abs().le(int64_t{1} << 62);
    term.coefficient = fits ? coefficient.get_num_si() : 0;
    extent.terms.push_back(std::move(term));
  };
  for (const isl_dim_type type : {isl_dim_param, isl_dim_div})
    for (int at = 0; at < isl_aff_dim(whole.get(), type); ++at) {
      const isl::val coefficient = isl::manage(isl_aff_get_coefficient_val(whole.get(), type, at));
      if (coefficient.is_zero())
        continue;
      if (type == isl_dim_param) {
        const auto product = products.find(isl_aff_get_dim_name(whole.get(), type, at));
        if (product == products.end())
          return std::nullopt;
        add(coefficient, {.factors = product->second});
      } else if (const auto part = roundedDown(isl::manage(isl_aff_get_div(whole.get(), at)))) {
        add(coefficient, {.parts = {*part}});
      } else {
        return std::nullopt;
      }
    }
  if (!whole.constant_val().is_zero())
    add(whole.constant_val(), {});
  return fits ? std::optional(extent) : std::nullopt;
}

bool AffineModel::addTests(const isl::basic_set &piece, Extent::Term &term) const {
  std::vector<isl::aff> sums;
  isl_constraint_list *constraints = isl_basic_set_get_constraint_list(piece.get());
  const int count = isl_constraint_list_size(constraints);
  for (int at = 0; at < count; ++at) {
    isl_constraint *constraint = isl_constraint_list_get_at(constraints, at);
    sums.push_back(isl::manage(isl_constraint_get_aff(constraint)));
    if (isl_constraint_is_equality(constraint) == isl_bool_true)
      sums.push_back(sums.back().neg());
    isl_constraint_free(constraint);
  }
  isl_constraint_list_free(constraints);
  // Keep only the tests that the context and the other tests do not imply.
  const auto where = [](const isl::aff &sum, bool isNegative) {
    const isl::set negative = isl::manage(isl_aff_neg_basic_set(sum.copy()));
    return isNegative ? negative : negative.complement();
  };
  for (size_t at = sums.size(); at-- > 0;) {
    isl::set excluded = context;
    for (const auto [other, sum] : llvm::enumerate(sums))
      excluded = excluded.intersect(where(sum, other == at));
    if (excluded.is_empty())
      sums.erase(sums.begin() + static_cast<ptrdiff_t>(at));
  }
  for (const isl::aff &sum : sums) {
    auto test = roundedDown(sum);
    if (!test)
      return false;
    test->isTest = true;
    term.parts.push_back(std::move(*test));
  }
  return count >= 0;
}

std::optional<Extent> AffineModel::extentOf(const isl::pw_aff &value) const {
  std::vector<std::pair<isl::set, isl::aff>> pieces;
  value.intersect_params(context).coalesce().gist(context).foreach_piece(
      [&](const isl::set &where, const isl::multi_aff &each) {
        pieces.emplace_back(where, each.at(0));
      });
  // Sizes are clamped at zero, so one formula often serves for all inputs.
  const isl::pw_aff zero =
      isl::manage(isl_pw_aff_val_on_domain(context.copy(), number(0).release()));
  for (const isl::aff &formula : llvm::make_second_range(pieces))
    if (zero.max(formula).ne_set(value.union_add(zero)).is_empty())
      return roundedDown(formula);
  Extent sum;
  bool isKnown = true;
  for (const auto &[where, formula] : pieces) {
    const auto part = roundedDown(formula);
    if (!part)
      return std::nullopt;
    isl::manage(isl_set_make_disjoint(isl_set_compute_divs(where.copy())))
        .foreach_basic_set([&](const isl::basic_set &piece) {
          if (context.intersect(piece).is_empty())
            return;
          Extent::Term &term = sum.terms.emplace_back(Extent::Term{1});
          isKnown &= addTests(piece, term);
          term.parts.push_back(*part);
        });
  }
  return isKnown && sum.terms.size() <= mostPieces ? std::optional(sum) : std::nullopt;
}

isl::pw_aff AffineModel::valueOf(const Size &size) {
  if (size.isConstant())
    return constant(size.factor);
  return valueOf(*size.extent).min(constant(size.largestExtent)).scale(number(size.factor));
}

AffineModel::Congruent AffineModel::read(Op *op, bool isSigned) {
  const Range type = interpret({}, op->width(), isSigned);
  Congruent bits = congruent(op);
  if (!type || (bits.range && type->contains(*bits.range)))
    return bits;
  const Wide modulus = powerOfTwo(op->width());
  if (!bits.range || bits.range->high - bits.range->low > 2 * modulus) {
    const isl::pw_aff low = constant(type->low);
    return {bits.value.sub(low).mod(number(modulus)).add(low), type};
  }
  // One piece for each wrap. Most are empty, given the loop bounds.
  isl::pw_aff pieces = bits.value.intersect_domain(isl::set::empty(everywhere.space()));
  for (Wide wraps = floorDivide(bits.range->low - type->low, modulus);
       wraps <= floorDivide(bits.range->high - type->low, modulus); ++wraps) {
    const isl::pw_aff piece = within(bits.value.sub(constant(wraps * modulus)), type);
    if (!piece.domain().intersect_params(context).is_empty())
      pieces = pieces.union_add(piece);
  }
  return {pieces, interpret(bits.range, op->width(), isSigned)};
}

AffineModel::Congruent AffineModel::unknown(Op *op) {
  const Range range = op->range ? op->range : op->unsignedRange();
  const isl::pw_aff value = within(parameter(fmt::format("{}v{}", unknownMark, op->id)), range);
  // A subscript that wraps at a size, as `(i + 1) % n` or `(i + 1) & (n - 1)`, stays below it.
  const bool isRemainder = op->is(Opcode::URem) || op->is(Opcode::SRem);
  isl::set possible = everywhere;
  if ((isRemainder || op->is(Opcode::And)) && isModelled(op))
    for (Op *bound : llvm::drop_begin(op->operands, isRemainder ? 1 : 0)) {
      if (bound->is(Opcode::Constant) || !isIndexFunction(bound, {}))
        continue;
      // Nothing is claimed of a bound with its top bit set, or of a division by zero.
      const isl::pw_aff most = read(bound, true).value.sub(constant(isRemainder ? 1 : 0));
      possible = possible.subtract(most.ge_set(constant(0)).intersect(value.gt_set(most)));
    }
  return {value.intersect_domain(possible), range};
}

AffineModel::Congruent AffineModel::ofInput(Op &op) {
  const Range range = interpret(op.range, op.width(), op.port->element.isSigned);
  const isl::pw_aff value = within(productOf({op.port}), range);
  context = context.intersect(value.domain().params());
  return {value, range};
}

AffineModel::Congruent AffineModel::congruent(Op *op) {
  if (const auto found = values.find(op); found != values.end())
    return found->second;
  const auto translate = [&]() -> std::optional<Congruent> {
    if (!isModelled(op) || !llvm::all_of(op->operands, isModelled))
      return std::nullopt;
    if (op->is(Opcode::Constant))
      return Congruent{constant(op->value.getSExtValue()), point(op->value.getSExtValue())};
    if (op->is(Opcode::Input))
      return ofInput(*op);
    if (op->is(Opcode::Eq) || op->is(Opcode::ULt) || op->is(Opcode::SLt) ||
        (op->width() == 1 && ofLogic(*op)))
      return Congruent{whereTrue(op).indicator_function(), Interval{0, 1}};
    if (auto choice = ofChoice(*op))
      return choice;
    if (!isIndexFunction(op, knownLoops))
      return std::nullopt;
    return ofArithmetic(*op);
  };
  const auto result = translate();
  return values[op] = result ? *result : unknown(op);
}

std::optional<AffineModel::Congruent> AffineModel::ofChoice(Op &op) {
  if (op.is(Opcode::Select)) {
    const isl::set chosen = whereTrue(op.operands[0]);
    const Congruent a = congruent(op.operands[1]);
    const Congruent b = congruent(op.operands[2]);
    return Congruent{a.value.intersect_domain(chosen).union_add(b.value.subtract_domain(chosen)),
                     uniteRanges(a.range, b.range)};
  }
  const bool isSigned = op.is(Opcode::SMin) || op.is(Opcode::SMax);
  if (!isSigned && !op.is(Opcode::UMin) && !op.is(Opcode::UMax))
    return std::nullopt;
  const Congruent a = read(op.operands[0], isSigned);
  const Congruent b = read(op.operands[1], isSigned);
  const bool isMin = op.is(Opcode::SMin) || op.is(Opcode::UMin);
  return Congruent{isMin ? a.value.min(b.value) : a.value.max(b.value),
                   interpret(op.range, op.width(), isSigned)};
}

AffineModel::Congruent AffineModel::scaled(const Congruent &value, Wide factor) const {
  return {value.value.scale(number(factor)), multiplyRanges(value.range, point(factor))};
}

AffineModel::Congruent AffineModel::quotient(const Congruent &value, Wide divisor) const {
  Range range;
  if (value.range)
    range = {floorDivide(value.range->low, divisor), floorDivide(value.range->high, divisor)};
  return {value.value.scale_down(number(divisor)).floor(), range};
}

AffineModel::Congruent AffineModel::remainder(const Congruent &value, Wide divisor) const {
  return {value.value.mod(number(divisor)), Interval{0, divisor - 1}};
}

/// Each product of inputs is a parameter of its own.
std::optional<AffineModel::Congruent> AffineModel::ofProduct(Op &op) {
  const auto extent = op.width() >= 32 ? toExtent(expand({0, {{&op, true, 1}}})) : std::nullopt;
  if (!extent)
    return std::nullopt;
  const isl::pw_aff value = within(valueOf(*extent), op.signedRange());
  context = context.intersect(value.domain().params());
  return Congruent{value, op.signedRange()};
}

std::optional<AffineModel::Congruent> AffineModel::ofArithmetic(Op &op) {
  using Reading = QuasiAffine::Reading;
  const auto form = decode(op);
  if (!form)
    return std::nullopt;
  Congruent sum{constant(form->constant), point(form->constant)};
  for (const QuasiAffine::Term &term : form->terms) {
    if (term.factor)
      return ofProduct(op);
    Congruent part = term.reading == Reading::Modular
                         ? congruent(term.operand)
                         : read(term.operand, term.reading == Reading::Signed);
    if (term.truncates)
      return Congruent{term.modulus == 0 ? part.value.tdiv_q(constant(term.divisor))
                                         : part.value.tdiv_r(constant(term.modulus)),
                       op.signedRange()};
    if (term.divisor != 1)
      part = quotient(part, term.divisor);
    if (term.modulus != 0)
      part = remainder(part, term.modulus);
    part = scaled(part, term.coefficient);
    sum = {sum.value.add(part.value), addRanges(sum.range, part.range)};
  }
  return sum;
}

} // namespace weir
