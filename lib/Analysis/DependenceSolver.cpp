#include "DependenceSolver.h"

#include <isl/map.h>
#include <isl/set.h>
#include <llvm/ADT/STLExtras.h>

namespace weir {
namespace {

/// isl's own measure of work, for all questions to one solver. A fixed count, unlike a time
/// limit, keeps output reproducible.
constexpr unsigned long effortPerNest = 400'000;

llvm::SmallVector<Linear> addressOf(const Op &access) {
  llvm::SmallVector<Linear> forms;
  for (const auto [subscript, dimension] :
       llvm::zip(access.subscripts(), access.memory->dimensions))
    forms.push_back(linearizeSubscript(subscript, dimension.size));
  return forms;
}

} // namespace

DependenceSolver::DependenceSolver(llvm::ArrayRef<Loop *> loops)
    : nest(loops), model(owner.get(), loops.size()) {
  isl_ctx_set_max_operations(owner.get(), effortPerNest);
}

/// From each iteration in which the access may happen to its subscripts, followed by `shared`.
isl::map DependenceSolver::wordsOf(Access access, llvm::ArrayRef<Linear> shared) {
  const llvm::ArrayRef<Loop *> loops = nest.take_front(access.depth);
  isl::set where = model.iterationsOf(loops);
  where = where.intersect(model.whereTrue(access.op->predicate));
  // The model takes a count that data decide as a whole. Its parts relate it to the subscripts.
  for (const auto [level, loop] : llvm::enumerate(loops))
    if (loop->count())
      where = where.intersect(model.level(level).lt_set(model.valueOf(linearize(loop->count()))));
  llvm::SmallVector<Linear> forms = addressOf(*access.op);
  llvm::append_range(forms, shared);
  isl::map result = isl::manage(isl_map_from_domain(where.release()));
  for (const Linear &form : forms)
    result = isl::manage(isl_map_flat_range_product(
        result.release(), isl_map_from_pw_aff(model.valueOf(form).release())));
  return AffineModel::possibly(result.wrap()).unwrap();
}

bool DependenceSolver::narrow(Access earlier, Access later,
                              llvm::MutableArrayRef<Interval> advances) {
  // An unknown value is free to differ between the two accesses. One that is set before the nest
  // cannot, which a further subscript of both expresses.
  llvm::SmallVector<Linear> shared;
  for (const Op *access : {earlier.op, later.op})
    for (const Linear &form : addressOf(*access))
      for (const Linear::Term &term : form.terms)
        if (const Linear atom{0, {{term.atom, term.isSigned, 1}}};
            term.atom->lanes.empty() && isOutside(term.atom, *nest.front()) &&
            !llvm::is_contained(shared, atom))
          shared.push_back(atom);
  const size_t levels = std::min(earlier.depth, later.depth);
  try {
    const isl::map first = wordsOf(earlier, shared);
    isl::set moves = first.apply_range(wordsOf(later, shared).reverse())
                         .intersect_params(model.context)
                         .deltas()
                         .project_out_all_params();
    for (size_t level = 0; level < levels; ++level)
      moves = moves.intersect(model.level(level).ge_set(model.constant(advances[level].low)))
                  .intersect(model.level(level).le_set(model.constant(advances[level].high)));
    llvm::SmallVector<Range> found(levels);
    // One piece at a time, since isl takes 0 for the extreme of a piece that holds no integer.
    moves.foreach_basic_set([&](const isl::basic_set &piece) {
      for (size_t level = 0; level < levels && !piece.is_empty(); ++level) {
        const Interval own{isl::set(piece).dim_min_val(static_cast<int>(level)).get_num_si(),
                           isl::set(piece).dim_max_val(static_cast<int>(level)).get_num_si()};
        found[level] = found[level] ? uniteRanges(found[level], own) : own;
      }
    });
    if (!found.front())
      return false;
    for (const auto [advance, range] : llvm::zip(advances, found))
      advance = *range;
  } catch (const isl::exception &) {
    return true;
  }
  return true;
}

} // namespace weir
