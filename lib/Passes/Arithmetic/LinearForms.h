// Reads sums of constant multiples out of the graph, one instance of their lanes at a time.
#pragma once

#include "weir/Analysis/Uses.h"
#include "weir/Target/Technology.h"

#include <map>

namespace weir::arithmetic {

/// An index along each of some lanes, by their ids.
using Point = std::map<unsigned, unsigned>;

/// Whether each instance is known: a function of lane indices, or a table's word at one.
bool isKnown(const Op &op);
/// One of them. `point` covers its lanes.
llvm::APInt knownValue(const Op &op, const Point &point);

/// One instance of a value that is not taken apart, read as a number of so many bits. It still
/// varies along the lanes that `point` leaves out.
struct Atom {
  unsigned id = 0;
  Point point;
  unsigned bits = 0;
  bool isSigned = false;
  /// Its least and greatest value.
  Wide low = 0;
  Wide high = 0;

  auto operator<=>(const Atom &) const = default;
};

/// The coefficient of each atom.
using LinearForm = std::map<Atom, int64_t>;

/// An addition or a sum across a lane, with all that only it uses.
struct LinearSum {
  Op *root = nullptr;
  /// Those of the root along which coefficients vary.
  Lanes lanes;
  /// For each instance of those, row-major: a form that is congruent to the root.
  std::vector<LinearForm> rows;
  /// The adders that each instance of an operation in it takes as it stands. A product on DSP
  /// blocks counts as the adders that those are worth.
  std::map<std::pair<unsigned, Point>, double> costs;
};

/// The sums of a region, in order. `uses` is from `countUses`.
std::vector<LinearSum> findLinearSums(const Region &region, llvm::ArrayRef<unsigned> uses,
                                      const Technology &technology);

} // namespace weir::arithmetic
