// Finds the rows and columns of a flat array that is indexed as `y * width + x`.
#include "Pitch.h"
#include "Sizes.h"

namespace weir {

using namespace arrays;

namespace {

/// The most elements of a pixel in a flat array.
constexpr int64_t largestUnit = 4096;

/// Whether a narrow input is read with the other signedness than its port's, and that may matter.
bool changesSign(const Polynomial::Factor &factor) {
  const Op &atom = *factor.atom;
  return atom.is(Opcode::Input) && atom.width() < 32 &&
         factor.isSigned != atom.port->element.isSigned && atom.signedRange()->low < 0;
}

/// Whether a negative row or pitch may lead to an element of the array, as in a bottom-up image.
/// Behind a pointer a negative pitch is left to `rowsStayInside`.
bool mayRunBackwards(IndexSets &sets, llvm::ArrayRef<Access *> accesses, const Extent &pitch) {
  for (const Access *access : accesses)
    if (const Range rows = sets.bounds(access->site, access->subscripts.front());
        rows && rows->low < 0)
      return true;
  if (isOpen(*accesses.front()->op->memory))
    return false;
  for (const Access *access : accesses)
    for (const Linear &row : llvm::drop_end(access->subscripts))
      sets.assumeNotAllNegative(access->site, pitch,
                                {plus({}, row, -1), plus(access->subscripts.back(), row, -1)});
  return llvm::any_of(accesses, [&](const Access *access) {
    return llvm::any_of(llvm::drop_end(access->subscripts), [&](const Linear &row) {
      return sets.mayAllBeNegative(access->site, pitch, plus({}, row, -1));
    });
  });
}

/// Whether rows of `length` that lie `pitch` apart should be fetched one by one.
bool suitsPitch(const Size &length, const Size &pitch) {
  // Rows that run into the next would take the last one past the end.
  if (length.largest() > pitch.largest())
    return false;
  // Reading a few columns too many is better than a burst for each row.
  return !length.extent || !pitch.extent || inputsOf(*length.extent) != inputsOf(*pitch.extent);
}

} // namespace

/// A length that holds a quotient has an extent only if the two round alike.
std::optional<Extent> ArrayUse::extentOfLength(const Polynomial &length) {
  const bool isCast = llvm::any_of(llvm::make_first_range(length.terms), [](const auto &product) {
    return llvm::any_of(product, changesSign);
  });
  if (auto extent = isCast ? std::nullopt : toExtent(length))
    return extent;
  const auto form = toLinear(length);
  auto extent = form ? toExtent(trendOf(*form)) : std::nullopt;
  const Range excess = extent ? sets->bounds({}, *form, {1, extent, unlimited}, -1) : Range();
  return excess && excess->isPoint() && excess->low == 0 ? extent : std::nullopt;
}

/// Gives each access a row and a column, and so on outwards. Returns the length of each dimension
/// but the first, or nothing if that leaves the subscripts unusable.
std::vector<Extent> ArrayUse::takeColumns(Columns allowed) {
  const std::vector<Access *> accesses = allAccesses();
  std::vector<Polynomial> rows;
  for (Access *access : accesses)
    rows.push_back(expand(std::exchange(access->subscripts, {}).front()));
  std::vector<Extent> lengths;
  const auto take = [&](const Pitch &pitch) {
    const auto length = extentOfLength(pitch.length());
    std::vector<Polynomial> outer = rows;
    std::vector<Linear> columns;
    for (auto [access, row] : llvm::zip(accesses, outer)) {
      const auto column = length ? pitch.divide(row) : std::nullopt;
      if (!column)
        return false;
      assumePartInBounds(*sets, access->site, *column,
                         isOpen(memory) ? std::nullopt : toLinear(row), usableSize(memory, 0));
      columns.push_back(*column);
    }
    const std::optional<Linear> wholeRow = toLinear(pitch.length());
    for (auto [access, row, column] : llvm::zip(accesses, outer, columns)) {
      const Extent limit =
          allowed == Columns::OwnPitch && lengths.empty() ? Extent{{{openSize}}} : *length;
      // `y * width + width - 1 - x` comes as column `-1 - x` of the next row.
      if (allowed != Columns::OwnPitch && wholeRow &&
          staysInRow(*access, plus(column, *wholeRow), limit, allowed)) {
        column = plus(column, *wholeRow);
        row.add({{{{}, 1}}}, -1);
      } else if (!staysInRow(*access, column, limit, allowed)) {
        return false;
      }
    }
    for (auto [access, column] : llvm::zip(accesses, columns))
      access->subscripts.insert(access->subscripts.begin(), column);
    rows = std::move(outer);
    lengths.insert(lengths.begin(), *length);
    return true;
  };
  while (auto pitch = findPitch(rows)) {
    // A common factor belongs to the row's length or to a stride: the shortest row that fits wins.
    const int64_t common = std::exchange(pitch->unit, 1);
    while (common % pitch->unit != 0 || !pitch->isWhole() || !take(*pitch))
      if (++pitch->unit > std::min(common, largestUnit))
        return {};
  }
  for (auto [access, row] : llvm::zip(accesses, rows)) {
    const auto first = toLinear(row);
    if (!first)
      return {};
    access->subscripts.insert(access->subscripts.begin(), *first);
  }
  return lengths;
}

bool ArrayUse::foldIntoRows(Columns allowed) {
  const bool hasOwnPitch = allowed == Columns::OwnPitch;
  const uint64_t declared = usableSize(memory, 0);
  const std::vector<Extent> lengths = takeColumns(allowed);
  if (lengths.empty())
    return false;
  // With a pitch of zero, any number of rows fit.
  const Range pitches = sets->bounds({}, {}, {1, lengths.back(), unlimited}, 1);
  const bool mayRepeatRows = hasOwnPitch && (!pitches || pitches->low <= 0);
  if (!mayRepeatRows)
    for (const Access *access : allAccesses())
      assumePartInBounds(*sets, access->site, access->subscripts.front(),
                         isOpen(memory) ? std::nullopt
                         : hasOwnPitch  ? std::optional(access->subscripts.back())
                                        : Linear{},
                         declared + (allowed == Columns::AlsoBefore ? 1 : 0));
  if (hasOwnPitch && mayRunBackwards(*sets, allAccesses(), lengths.back()))
    return false;
  const auto sizeInUse = [&](size_t dimension) {
    const Size size = inferSize(dimension, dimension == 0 && mayRepeatRows ? openSize : declared);
    return size.isConstant() ? reachOf(dimension, declared) : size;
  };
  Frame folded{{sizeInUse(0)}, true};
  for (const Extent &length : lengths)
    folded.sizes.push_back(boundedSize(length, declared));
  if (hasOwnPitch)
    folded.pitch = std::exchange(folded.sizes.back(), sizeInUse(lengths.size()));
  // The beats of a flat stream are one product, which cannot round its factors.
  const auto isUsable = [&](const Size &size) {
    return size.extent ? !isStreamed(memory) || sets->isWhole(*size.extent)
                       : size.factor < declared;
  };
  if (!llvm::all_of(folded.sizes, isUsable) ||
      (folded.pitch && !suitsPitch(folded.sizes.back(), *folded.pitch)))
    return false;
  // A stream cannot move more than its array holds.
  if (isStreamed(memory) && allowed == Columns::InRow && folded.sizes.front().isConstant() &&
      folded.largest() > declared)
    return false;
  frame = std::move(folded);
  return true;
}

bool ArrayUse::staysInRow(const Access &access, const Linear &column, const Extent &length,
                          Columns allowed) {
  const Range start = sets->bounds(access.site, column);
  const Range end = sets->bounds(access.site, column, {1, length, unlimited}, -1);
  return start && end ? (start->low >= 0 || allowed == Columns::AlsoBefore) && end->high < 0
                      : !sets->mayRun(access.site);
}

} // namespace weir
