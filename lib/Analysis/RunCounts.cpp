// Counts iterations as piecewise polynomials of the inputs. isl cannot count a set, so each is cut
// into boxes, whose sides are multiplied.

#include "RunCounts.h"

#include "AffineModel.h"

#include <isl/options.h>
#include <isl/polynomial.h>
#include <isl/set.h>
#include <llvm/ADT/STLExtras.h>

namespace weir {
namespace {

constexpr unsigned long effort = 2'000'000;

/// isl's C++ interface has no polynomials. Null once isl has given up.
using Formula =
    std::unique_ptr<isl_qpolynomial, decltype([](auto *p) { isl_qpolynomial_free(p); })>;
using Count =
    std::unique_ptr<isl_pw_qpolynomial, decltype([](auto *p) { isl_pw_qpolynomial_free(p); })>;

Count countOf(const isl::pw_aff &value) {
  return Count(isl_pw_qpolynomial_from_pw_aff(value.copy()));
}

Count constantOn(const isl::set &inputs, long value) {
  return countOf(inputs.pw_aff_on_domain(isl::val(inputs.ctx(), value)));
}

/// Null unless `piece` is a box.
Count volumeOf(const isl::set &piece, const AffineModel &model) {
  Count volume = constantOn(piece.params(), 1);
  isl::set box = model.everywhere.intersect_params(piece.params());
  for (int level = 0; std::cmp_less(level, model.depth); ++level) {
    const isl::pw_aff first = isl::manage(isl_set_dim_min(piece.copy(), level));
    const isl::pw_aff span = isl::manage(isl_set_dim_max(piece.copy(), level)).sub(first);
    const isl::val stride = piece.stride(level);
    const isl::space space = model.everywhere.space();
    const isl::pw_aff offset = model.level(level).sub(first.insert_domain(space));
    box = box.intersect(offset.ge_set(model.constant(0)))
              .intersect(offset.le_set(span.insert_domain(space)))
              .intersect(offset.mod(stride).eq_set(model.constant(0)));
    Count side = countOf(span.scale_down(stride).add_constant(1));
    volume.reset(isl_pw_qpolynomial_mul(volume.release(), side.release()));
  }
  return box.is_subset(piece) ? std::move(volume) : nullptr;
}

class Difference {
public:
  explicit Difference(isl::ctx ctx, unsigned depth)
      : model(ctx, depth), total(constantOn(model.context, 0)),
        whereAdded(isl::set::empty(model.context.space())) {}

  void add(const Site &site, int sign) {
    isl::set runs = model.iterationsOf(site.loops);
    for (Op *condition : site.conditions)
      runs = runs.intersect(model.whereTrue(condition));
    if (!AffineModel::possibly(runs).is_equal(runs))
      return total.reset();
    runs = AffineModel::possibly(runs).intersect_params(model.context).coalesce();
    if (sign > 0)
      whereAdded = whereAdded.unite(runs.params());
    isl::manage(isl_set_make_disjoint(isl_set_compute_divs(runs.release())))
        .foreach_basic_set([&](const isl::basic_set &piece) {
          if (!piece.is_empty())
            total.reset((sign > 0 ? isl_pw_qpolynomial_add : isl_pw_qpolynomial_sub)(
                total.release(), volumeOf(piece.detect_equalities(), model).release()));
        });
  }

  bool mayBePositive() const {
    if (!total)
      return true;
    std::vector<std::pair<isl::set, Formula>> pieces;
    const auto collect = [](isl_set *where, isl_qpolynomial *formula, void *list) {
      static_cast<decltype(pieces) *>(list)->emplace_back(isl::manage(where), Formula(formula));
      return isl_stat_ok;
    };
    bool may = isl_pw_qpolynomial_foreach_piece(total.get(), collect, &pieces) != isl_stat_ok;
    const isl::set inputs = whereAdded.intersect(model.context).intersect(productBounds());
    for (const auto &[where, formula] : pieces)
      where.intersect(inputs).foreach_basic_set([&](const isl::basic_set &part) {
        may = may || (!part.is_empty() && mayBePositive(*formula, part));
      });
    return may;
  }

private:
  /// The model has a parameter for each product of inputs, and knows nothing of it.
  isl::set productBounds() const {
    const auto isPositive = [&](const std::string &name) {
      return model.parameter(name).gt_set(model.constant(0)).params();
    };
    isl::set bounds = model.context;
    for (const auto &[name, factors] : model.products) {
      isl::set faults = isPositive(name).complement();
      for (const Port *factor : factors)
        faults = faults.intersect(isPositive(AffineModel::nameOf({factor})));
      bounds = bounds.subtract(faults);
    }
    return bounds;
  }

  Formula multipliedOut(Formula formula) const {
    const isl::space space = isl::manage(isl_qpolynomial_get_domain_space(formula.get()));
    const auto placeOf = [&](const std::string &name) {
      return isl_space_find_dim_by_name(space.get(), isl_dim_param, name.c_str());
    };
    for (const auto &[name, factors] : model.products) {
      Formula product(isl_qpolynomial_one_on_domain(space.copy()));
      for (const Port *factor : factors) {
        const int place = placeOf(AffineModel::nameOf({factor}));
        product.reset(isl_qpolynomial_mul(
            product.release(),
            place < 0 ? nullptr
                      : isl_qpolynomial_var_on_domain(space.copy(), isl_dim_param, place)));
      }
      if (isl_qpolynomial *value = product.get(); value && factors.size() > 1 && placeOf(name) >= 0)
        formula.reset(
            isl_qpolynomial_substitute(formula.release(), isl_dim_param, placeOf(name), 1, &value));
    }
    return formula;
  }

  bool mayBePositive(isl_qpolynomial &given, const isl::set &where) const {
    // `where` has all the parameters, but maybe in another order.
    Formula formula = multipliedOut(Formula(
        isl_qpolynomial_align_params(isl_qpolynomial_copy(&given), where.space().release())));
    formula.reset(isl_qpolynomial_gist(formula.release(), where.copy()));
    const isl::val constant = isl::manage(isl_qpolynomial_get_constant_val(formula.get()));
    const Formula plain(isl_qpolynomial_val_on_domain(
        isl_qpolynomial_get_domain_space(formula.get()), constant.copy()));
    return constant.is_pos() ||
           isl_qpolynomial_plain_is_equal(formula.get(), plain.get()) != isl_bool_true;
  }

  AffineModel model;
  Count total;
  isl::set whereAdded;
};

} // namespace

bool mayRunMoreOften(llvm::ArrayRef<Site> a, llvm::ArrayRef<Site> b) {
  const std::unique_ptr<isl_ctx, decltype(&isl_ctx_free)> owner(isl_ctx_alloc(), isl_ctx_free);
  isl_options_set_on_error(owner.get(), ISL_ON_ERROR_CONTINUE);
  isl_ctx_set_max_operations(owner.get(), effort);
  size_t depth = 1;
  for (const Site &site : llvm::concat<const Site>(a, b))
    depth = std::max(depth, site.loops.size());
  try {
    Difference difference(owner.get(), depth);
    for (const Site &site : a)
      difference.add(site, 1);
    for (const Site &site : b)
      difference.add(site, -1);
    return difference.mayBePositive();
  } catch (const isl::exception &) {
    return true;
  }
}

} // namespace weir
