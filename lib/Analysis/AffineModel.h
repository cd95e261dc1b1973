#pragma once

#include "weir/Analysis/IndexSets.h"

#include <isl/cpp.h>

#include <map>

namespace weir {

/// Turns values of the graph into piecewise affine functions of loop indices, with one dimension
/// for each level of nesting. Inputs, their products and unknown values are parameters.
class AffineModel {
public:
  AffineModel(isl::ctx ctx, unsigned levels);

  /// Levels below the innermost loop are 0.
  isl::set iterationsOf(llvm::ArrayRef<Loop *> loops);
  isl::set whereTrue(Op *condition);
  /// Defined where the loops of its indices have been given to `iterationsOf`.
  isl::pw_aff valueOf(const Linear &form);
  isl::pw_aff valueOf(const Extent &extent);
  isl::pw_aff valueOf(const Size &size);
  /// The inverse of `valueOf`, for a function of inputs that is 0 outside its domain. Nothing if it
  /// has too many pieces.
  std::optional<Extent> extentOf(const isl::pw_aff &value) const;
  isl::pw_aff constant(Wide value) const;
  isl::pw_aff level(unsigned position) const;
  isl::pw_aff parameter(const std::string &name) const;
  /// Of the parameter that is the product of `inputs`.
  static std::string nameOf(const std::vector<const Port *> &inputs);

  /// The points that are in `set` for some values of the unknowns.
  static isl::set possibly(isl::set set);
  /// The points of `within` that are in `set` whatever the unknowns are.
  static isl::set surely(const isl::set &set, const isl::set &within);

  const unsigned depth;
  const isl::set everywhere;
  /// What is known of the inputs.
  isl::set context;
  /// The inputs that each parameter is the product of, by its name.
  std::map<std::string, std::vector<const Port *>> products;

private:
  /// Equal to an operation's bits modulo 2^width.
  struct Congruent {
    isl::pw_aff value;
    Range range;
  };

  isl::val number(Wide value) const;
  isl::pw_aff productOf(const std::vector<const Port *> &inputs);
  std::optional<Extent> roundedDown(const isl::aff &value) const;
  bool addTests(const isl::basic_set &piece, Extent::Term &term) const;
  isl::pw_aff within(const isl::pw_aff &value, const Range &range) const;
  Congruent read(Op *op, bool isSigned);
  Congruent congruent(Op *op);
  Congruent unknown(Op *op);
  Congruent ofInput(Op &op);
  std::optional<Congruent> ofArithmetic(Op &op);
  std::optional<Congruent> ofChoice(Op &op);
  std::optional<Congruent> ofProduct(Op &op);
  std::optional<isl::set> ofLogic(Op &op);
  Congruent scaled(const Congruent &value, Wide factor) const;
  Congruent quotient(const Congruent &value, Wide divisor) const;
  Congruent remainder(const Congruent &value, Wide divisor) const;

  std::vector<Loop *> knownLoops;
  unsigned opaqueProducts = 0;
  std::map<const Op *, Congruent> values;
  std::map<const Op *, isl::set> conditions;
};

} // namespace weir
