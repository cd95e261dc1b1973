#include "weir/Analysis/IndexSets.h"

#include "AffineModel.h"

#include <isl/map.h>
#include <isl/set.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

namespace weir {
namespace {

/// isl's own measure of work. A fixed count, unlike a time limit, keeps output reproducible.
constexpr unsigned long effortPerQuestion = 2'000'000;

isl::map graphOf(const isl::pw_aff &value) {
  return isl::manage(isl_map_from_pw_aff(value.copy()));
}

isl::map join(const isl::map &a, const isl::map &b) {
  return isl::manage(isl_map_flat_range_product(a.copy(), b.copy()));
}

isl::map fromDomain(const isl::set &set) { return isl::manage(isl_map_from_domain(set.copy())); }

isl::map before(const isl::set &set) { return isl::manage(isl_map_lex_lt(set.space().release())); }

/// Of a set of integers. Nothing if it is empty or has no useful bound.
Range rangeOf(const isl::set &set) {
  const auto fits = [](const isl::val &value) {
    return value.is_int() && value.abs().le(int64_t{1} << 62);
  };
  Range range;
  bool isBounded = true;
  // One piece at a time, since isl takes 0 for the extreme of a first piece that holds no integer.
  set.foreach_basic_set([&](const isl::basic_set &piece) {
    if (piece.is_empty())
      return;
    const isl::val low = isl::set(piece).dim_min_val(0);
    const isl::val high = isl::set(piece).dim_max_val(0);
    isBounded &= fits(low) && fits(high);
    if (!isBounded)
      return;
    const Interval own{low.get_num_si(), high.get_num_si()};
    range = range ? uniteRanges(range, own) : own;
  });
  return isBounded ? range : std::nullopt;
}

} // namespace

class IndexSets::Solver {
public:
  explicit Solver(size_t depth) : model(owner.get(), depth) {}

  /// Gives `cautious` if isl gives up.
  template <typename Result> Result ask(Result cautious, llvm::function_ref<Result()> question) {
    isl_ctx_reset_operations(owner.get());
    isl_ctx_set_max_operations(owner.get(), effortPerQuestion);
    try {
      return question();
    } catch (const isl::exception &) {
      return cautious;
    }
  }

  /// Drops the inputs for which some iteration surely is in the set, unless none would remain.
  void ruleOut(llvm::function_ref<isl::set()> findFaults) {
    model.context = ask<isl::set>(model.context, [&] {
      const isl::set faults = findFaults();
      if (faults.is_empty())
        return model.context;
      const isl::set always = AffineModel::surely(faults, AffineModel::possibly(faults));
      const isl::set remaining = model.context.subtract(always.params()).coalesce();
      return remaining.is_empty() ? model.context : remaining;
    });
  }

  isl::set iterationsOf(llvm::ArrayRef<Loop *> loops) {
    const Loop *innermost = loops.empty() ? nullptr : loops.back();
    auto found = nests.find(innermost);
    if (found == nests.end())
      found = nests.emplace(innermost, model.iterationsOf(loops)).first;
    return found->second;
  }

  isl::set where(llvm::ArrayRef<Loop *> loops, llvm::ArrayRef<Op *> conditions) {
    isl::set set = iterationsOf(loops);
    for (Op *condition : conditions)
      set = set.intersect(model.whereTrue(condition));
    return inContext(set);
  }

  isl::set where(const Sweep &sweep) {
    isl::set set = isl::set::empty(model.everywhere.space());
    for (const auto &guard : sweep.guards)
      set = set.unite(where(sweep.loops, guard));
    return set.coalesce();
  }

  isl::set whereNegative(const Site &site, const Extent &extent, llvm::ArrayRef<Linear> forms) {
    isl::set set = where(site.loops, site.conditions);
    set = set.intersect(model.valueOf(extent).lt_set(model.constant(0)));
    for (const Linear &form : forms)
      set = set.intersect(model.valueOf(form).lt_set(model.constant(0)));
    return inContext(set);
  }

  isl::set whereSurely(const Sweep &sweep) {
    const isl::set set = where(sweep);
    return AffineModel::surely(set, AffineModel::possibly(set));
  }

  isl::set inContext(const isl::set &set) const { return set.intersect_params(model.context); }

  Range rangeOver(const isl::set &iterations, const isl::pw_aff &value) const {
    return rangeOf(inContext(iterations).apply(graphOf(value)).project_out_all_params());
  }

  /// From each of `iterations` to the elements that it touches.
  isl::map elementsOf(const Sweep &sweep, const isl::set &iterations) {
    isl::map map = fromDomain(iterations);
    for (const Linear &subscript : llvm::drop_end(sweep.address))
      map = join(map, graphOf(model.valueOf(subscript)));
    const isl::pw_aff first = model.valueOf(sweep.address.back());
    return join(map, between(first, first.add(model.constant(sweep.length))));
  }

  /// What the sweeps touch for some data. There must be at least one.
  isl::set possibleElements(llvm::ArrayRef<Sweep> sweeps) {
    isl::set all;
    for (const Sweep &sweep : sweeps) {
      const isl::set own = AffineModel::possibly(elementsOf(sweep, where(sweep)).range());
      all = all.is_null() ? own : all.unite(own).coalesce();
    }
    return all;
  }

  /// From each of `iterations` to a vector that rises in the order of execution.
  isl::map timesOf(const Sweep &sweep, size_t rank, const isl::set &iterations) const {
    isl::map map = fromDomain(iterations);
    for (size_t level = 0; level <= model.depth; ++level) {
      const Op *op = level < sweep.loops.size() ? sweep.loops[level]->op : sweep.position;
      map = join(map, graphOf(model.constant(level <= sweep.loops.size() ? op->id + 1 : 0)));
      map = join(map, graphOf(level < model.depth ? model.level(level) : model.constant(rank)));
    }
    return map;
  }

  isl::set arrayOf(llvm::ArrayRef<Size> sizes) {
    isl::map map = fromDomain(model.everywhere);
    for (const Size &size : sizes)
      map = join(map, between(model.constant(0), model.valueOf(size)));
    return inContext(map.range());
  }

  bool isKnown(const isl::set &set) const {
    return inContext(AffineModel::possibly(set)).is_subset(set);
  }

private:
  static isl::map between(const isl::pw_aff &low, const isl::pw_aff &end) {
    const isl::map from = graphOf(low);
    const isl::map rising = before(from.range());
    return from.unite(from.apply_range(rising))
        .coalesce()
        .intersect(graphOf(end).apply_range(rising.reverse()));
  }

  // First, so that it outlives every isl object.
  std::unique_ptr<isl_ctx, void (*)(isl_ctx *)> owner{isl_ctx_alloc(), isl_ctx_free};
  std::map<const Loop *, isl::set> nests;

public:
  AffineModel model;
};

IndexSets::IndexSets(size_t depth) : solver(std::make_unique<Solver>(depth)) {}

IndexSets::~IndexSets() = default;

void IndexSets::assumeInBounds(const Site &site, const Linear &subscript, uint64_t size,
                               const Linear &whereZero) {
  solver->ruleOut([&] {
    AffineModel &model = solver->model;
    isl::set runs = solver->where(site.loops, site.conditions);
    runs = runs.intersect(model.valueOf(whereZero).eq_set(model.constant(0)));
    const isl::pw_aff value = model.valueOf(subscript);
    return runs.intersect(
        value.lt_set(model.constant(0)).unite(value.ge_set(model.constant(size))));
  });
}

void IndexSets::assume(Op *condition) {
  solver->ruleOut(
      [&] { return solver->inContext(solver->model.whereTrue(condition).complement()); });
}

void IndexSets::assumeNotAllNegative(const Site &site, const Extent &extent,
                                     llvm::ArrayRef<Linear> forms) {
  solver->ruleOut([&] { return solver->whereNegative(site, extent, forms); });
}

bool IndexSets::mayAllBeNegative(const Site &site, const Extent &extent,
                                 llvm::ArrayRef<Linear> forms) {
  return solver->ask<bool>(true,
                           [&] { return !solver->whereNegative(site, extent, forms).is_empty(); });
}

bool IndexSets::isWhole(const Extent &extent) {
  return solver->ask<bool>(false, [&] {
    AffineModel &model = solver->model;
    const isl::pw_aff rest = model.valueOf(Extent{extent.terms}).mod(extent.divisor);
    return solver->inContext(rest.gt_set(model.constant(0))).is_empty();
  });
}

bool IndexSets::mayRun(const Site &site) {
  return solver->ask<bool>(true,
                           [&] { return !solver->where(site.loops, site.conditions).is_empty(); });
}

Range IndexSets::bounds(const Site &site, const Linear &form, const Size &size, int64_t scale) {
  return solver->ask<Range>({}, [&] {
    AffineModel &model = solver->model;
    const isl::set runs = solver->where(site.loops, site.conditions);
    isl::pw_aff value = model.valueOf(form);
    if (scale != 0)
      value = value.add(model.valueOf(size).scale(scale));
    return solver->rangeOver(runs, value);
  });
}

Range IndexSets::excessOf(const Size &a, const Size &b, const Site &site) {
  return solver->ask<Range>({}, [&] {
    return solver->rangeOver(solver->where(site.loops, site.conditions),
                             solver->model.valueOf(a).sub(solver->model.valueOf(b)));
  });
}

std::optional<std::vector<int64_t>> IndexSets::values(const Site &site, const Linear &form,
                                                      size_t limit) {
  using Values = std::optional<std::vector<int64_t>>;
  return solver->ask<Values>({}, [&]() -> Values {
    const isl::set runs = solver->where(site.loops, site.conditions);
    const isl::map graph = graphOf(solver->model.valueOf(form));
    const isl::set image = solver->inContext(runs).apply(graph).project_out_all_params().coalesce();
    if (image.is_empty())
      return std::vector<int64_t>{};
    if (!rangeOf(image))
      return std::nullopt;
    std::vector<int64_t> found;
    struct TooMany {};
    try {
      image.foreach_point([&](const isl::point &point) {
        if (found.size() == limit)
          throw TooMany{};
        found.push_back(point.multi_val().at(0).get_num_si());
      });
    } catch (const TooMany &) {
      return std::nullopt;
    }
    llvm::sort(found);
    return found;
  });
}

std::optional<std::vector<Extent>> IndexSets::endOf(llvm::ArrayRef<Sweep> sweeps,
                                                    const std::optional<Size> &least,
                                                    llvm::ArrayRef<Op *> ignoredIfZero) {
  using Extents = std::optional<std::vector<Extent>>;
  return solver->ask<Extents>({}, [&]() -> Extents {
    isl::set touched = solver->possibleElements(sweeps);
    if (least)
      touched = touched.unite(solver->arrayOf(*least));
    AffineModel &model = solver->model;
    const llvm::SaveAndRestore restored(model.context);
    for (Op *count : ignoredIfZero) {
      const isl::set runs = model.valueOf(Linear{0, {{count, false, 1}}}).gt_set(model.constant(0));
      model.context = model.context.intersect(AffineModel::possibly(runs).params()).coalesce();
    }
    const isl::multi_pw_aff last(solver->inContext(touched).coalesce().lexmax_pw_multi_aff());
    std::vector<Extent> ends;
    for (int dimension = 0; std::cmp_less(dimension, last.size()); ++dimension) {
      auto end = model.extentOf(last.at(dimension).add_constant(1));
      if (!end)
        return std::nullopt;
      ends.push_back(std::move(*end));
    }
    return ends;
  });
}

bool IndexSets::reach(llvm::ArrayRef<Sweep> sweeps, llvm::ArrayRef<Size> sizes) {
  return solver->ask<bool>(false, [&] {
    AffineModel &model = solver->model;
    isl::set missed = solver->possibleElements(sweeps).params();
    for (const Sweep &sweep : sweeps) {
      isl::set hits = solver->where(sweep);
      for (const auto [subscript, size] : llvm::zip(sweep.address, sizes))
        hits = hits.intersect(model.valueOf(subscript).add_constant(1).eq_set(model.valueOf(size)));
      missed = missed.subtract(AffineModel::surely(hits, AffineModel::possibly(hits)).params());
    }
    return missed.intersect(model.context).is_empty();
  });
}

bool IndexSets::approach(llvm::ArrayRef<Sweep> sweeps, const Size &size, int64_t distance,
                         const Size &least) {
  return solver->ask<bool>(false, [&] {
    AffineModel &model = solver->model;
    const isl::pw_aff end = model.valueOf(size);
    isl::set missed = solver->inContext(end.gt_set(model.valueOf(least))).params();
    missed = missed.intersect(solver->possibleElements(sweeps).params());
    for (const Sweep &sweep : sweeps) {
      const isl::set runs = AffineModel::possibly(solver->where(sweep));
      const isl::pw_aff subscript = model.valueOf(sweep.address.front());
      const isl::set hits = runs.intersect(subscript.add_constant(distance).ge_set(end));
      missed = missed.subtract(AffineModel::surely(hits, AffineModel::possibly(hits)).params());
    }
    return missed.intersect(model.context).is_empty();
  });
}

bool IndexSets::areEqual(const Size &a, const Size &b) {
  return solver->ask<bool>(false, [&] { return solver->arrayOf(a).is_equal(solver->arrayOf(b)); });
}

bool IndexSets::alwaysRuns(const Sweep &sweep) {
  return solver->ask<bool>(false, [&] {
    const isl::set runs = solver->where(sweep);
    return solver->where(sweep.loops, {}).is_subset(runs);
  });
}

bool IndexSets::coverInOrder(llvm::ArrayRef<Sweep> sweeps, llvm::ArrayRef<Size> sizes) {
  return solver->ask<bool>(false, [&] {
    isl::map byTime;
    for (const auto [rank, sweep] : llvm::enumerate(sweeps)) {
      const isl::set runs = solver->where(sweep);
      const isl::map elements = solver->elementsOf(sweep, runs);
      if (!solver->isKnown(elements.wrap()))
        return false;
      const isl::map part = elements.apply_domain(solver->timesOf(sweep, rank, runs));
      byTime = byTime.is_null() ? part : byTime.unite(part);
    }
    byTime = byTime.intersect_params(solver->model.context).coalesce();
    const isl::set touched = byTime.range();
    if (!touched.is_equal(solver->arrayOf(sizes)))
      return false;
    return before(byTime.domain())
        .apply_domain(byTime)
        .apply_range(byTime)
        .is_subset(before(touched));
  });
}

bool IndexSets::cover(llvm::ArrayRef<Sweep> sweeps, llvm::ArrayRef<Size> sizes) {
  return solver->ask<bool>(false, [&] {
    isl::set left = solver->arrayOf(sizes);
    for (const Sweep &sweep : sweeps) {
      const isl::map elements = solver->elementsOf(sweep, solver->whereSurely(sweep));
      if (solver->isKnown(elements.wrap()))
        left = left.subtract(elements.range());
    }
    return solver->inContext(left).is_empty();
  });
}

bool IndexSets::precede(llvm::ArrayRef<Sweep> earlier, const Sweep &later) {
  return solver->ask<bool>(false, [&] {
    isl::map left = solver->elementsOf(later, solver->where(later));
    for (const Sweep &sweep : earlier) {
      const size_t shared =
          std::ranges::mismatch(sweep.loops, later.loops).in1 - sweep.loops.begin();
      // Within one iteration, a value that depends on data is the same for both.
      const bool isBeside = shared == sweep.loops.size();
      const isl::map elements =
          solver->elementsOf(sweep, isBeside ? solver->where(sweep) : solver->whereSurely(sweep));
      if (isBeside || solver->isKnown(elements.wrap()))
        left = left.subtract(isl::manage(
            isl_map_eliminate(elements.copy(), isl_dim_in, shared, solver->model.depth - shared)));
    }
    return left.intersect_params(solver->model.context).is_empty();
  });
}

} // namespace weir
