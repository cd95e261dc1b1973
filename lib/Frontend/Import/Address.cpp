#include "Address.h"

#include "weir/Graph/Pointers.h"

#include <numeric>

namespace weir::frontend {
namespace {

constexpr unsigned subscriptBits = 32;
/// Spans any object in memory, and leaves room for 64-bit sums of subscripts.
constexpr unsigned offsetBits = 56;
/// More targets in one object are merged into one, at the price of their subscripts.
constexpr size_t maxTargets = 8;

Range rangeOf(const Term &term) {
  Range known = term.isSigned ? term.index->signedRange() : term.index->unsignedRange();
  if (known && term.isNeverNegative)
    known = Interval{std::max<Wide>(known->low, 0), std::max<Wide>(known->high, 0)};
  if (!known || !term.promised)
    return known ? known : term.promised;
  const Interval both{std::max(known->low, term.promised->low),
                      std::min(known->high, term.promised->high)};
  return both.low <= both.high ? both : term.promised;
}

Range rangeOf(const Offset &offset) {
  Range range = Interval{offset.constant, offset.constant};
  for (const Term &term : offset.terms)
    range = addRanges(range, multiplyRanges(rangeOf(term), Interval{term.stride, term.stride}));
  return range;
}

/// The one element of `size` bytes that `offset` always falls in, if there is one.
std::optional<int64_t> soleElement(const Offset &offset, int64_t size) {
  const Range range = rangeOf(offset);
  if (!range || range->signedBits() > 64 ||
      floorDivide(range->low, size) != floorDivide(range->high, size))
    return std::nullopt;
  return floorDivide(range->low, size);
}

/// Adds `term` as the sum that its index is, as far as that sum cannot wrap.
void addExpanded(Offset &offset, const Term &term) {
  Op &index = *term.index;
  const Range whole = index.signedRange();
  if (term.promised || index.operands.size() != 2 || !whole || (!term.isSigned && whole->low < 0) ||
      index.width() > 64)
    return offset.add(&index, term.isSigned, term.stride, term.promised);
  Op *a = index.operands[0];
  Op *b = index.operands[1];
  int64_t scale = 1;
  Range exact;
  if (index.is(Opcode::Add) || index.is(Opcode::Sub)) {
    exact =
        (index.is(Opcode::Add) ? addRanges : subtractRanges)(a->signedRange(), b->signedRange());
  } else if (b->asConstant() && b->value.getActiveBits() < (index.is(Opcode::Mul) ? 31 : 6) &&
             (index.is(Opcode::Mul) || index.is(Opcode::Shl))) {
    scale = index.is(Opcode::Mul) ? b->value.getSExtValue() : int64_t{1} << *b->asConstant();
    exact = multiplyRanges(a->signedRange(), Interval{scale, scale});
  }
  if (!exact || exact->signedBits() > index.width())
    return offset.add(&index, term.isSigned, term.stride);
  Offset parts;
  parts.add(a, true, term.stride * scale);
  if (index.is(Opcode::Add) || index.is(Opcode::Sub))
    parts.add(b, true, index.is(Opcode::Add) ? term.stride : -term.stride);
  offset.constant += parts.constant;
  for (const Term &part : parts.terms)
    addExpanded(offset, part);
}

/// Whether `term`, from byte `at` of a member `array`, may go on into the members after it. A
/// pointer to bytes may, and so may a copy, whose length the object bounds.
bool runsPast(const Term &term, int64_t at, const Shape &array, const Object &object) {
  if (term.promised)
    return false;
  const Range reach = multiplyRanges(rangeOf(term), Interval{term.stride, term.stride});
  if (reach && at + reach->high < Wide{array.bytes})
    return false;
  return term.stride == 1 || (reach && reach->high < Wide{object.shape->bytes});
}

/// Whether each term steps through an array on the way to the leaf that the constant is in.
bool staysInMember(const Shape &shape, const Offset &offset, const Object &object) {
  const auto isAbsorbed = [&](const Term &term) {
    const Shape *part = &shape;
    for (int64_t at = offset.constant; !part->isLeaf();) {
      if (part->is(Shape::Kind::Array)) {
        if (term.stride % static_cast<int64_t>(part->element->bytes) == 0)
          return !runsPast(term, at, *part, object);
        part = part->element;
        at = llvm::mod(at, part->bytes);
      } else if (const Shape::Field *field = part->fieldAt(at)) {
        at -= field->byteOffset;
        part = field->shape;
      } else {
        break;
      }
    }
    return false;
  };
  return (offset.terms.empty() || !offset.mayLeaveMember) && llvm::all_of(offset.terms, isAbsorbed);
}

bool hasOneLeaf(const Shape &shape) {
  if (shape.is(Shape::Kind::Struct))
    return shape.fields.size() == 1 && hasOneLeaf(*shape.fields.front().shape);
  return shape.isLeaf() || hasOneLeaf(*shape.element);
}

class PlaceFinder {
public:
  PlaceFinder(Builder &builder, const Object &target) : build(builder), object(target) {}

  void descend(const Shape &shape, Offset offset, Place place, bool isInWord) {
    isInWord |= &shape == object.word;
    if (shape.isLeaf())
      return finish(shape, offset, std::move(place));
    if (shape.is(Shape::Kind::Struct))
      return descendStruct(shape, offset, place, isInWord);
    if (shape.element->bytes == 0)
      return addPadding(std::move(place), 1);
    Op *subscript = takeSubscript(shape, offset);
    if (isInWord)
      place.leafOffset = build.add(
          place.leafOffset,
          build.withConstant(Opcode::Mul, build.resize(subscript, subscriptBits), shape.bitStride));
    else
      place.subscripts.push_back(subscript);
    descend(*shape.element, std::move(offset), std::move(place), isInWord);
  }

  llvm::SmallVector<Place, 1> places;

private:
  void addPadding(Place place, uint64_t bytes) {
    place.bytes = bytes;
    places.push_back(std::move(place));
  }

  void finish(const Shape &leaf, const Offset &offset, Place place) {
    const auto size = static_cast<int64_t>(leaf.bytes);
    int64_t step = size;
    for (const Term &term : offset.terms)
      step = std::gcd(step, term.stride);
    place.leaf = &leaf;
    place.bytes = step - llvm::mod(offset.constant, step);
    place.innerOffset = build.withConstant(
        Opcode::Shl,
        step == size ? build.constant(subscriptBits, llvm::mod(offset.constant, size))
                     : flatten(build, offset, 1, subscriptBits),
        3);
    places.push_back(std::move(place));
  }

  void descendStruct(const Shape &shape, const Offset &offset, const Place &place, bool isInWord) {
    const auto enter = [&](const Shape::Field &field, Op *guard) {
      Offset inner = offset;
      inner.constant -= field.byteOffset;
      Place member = place;
      member.guard = build.bitAnd(place.guard, guard);
      if (isInWord)
        member.leafOffset = build.withConstant(Opcode::Add, place.leafOffset, field.bitOffset);
      else
        member.key += field.byteOffset;
      if (!member.guard->isZero())
        descend(*field.shape, std::move(inner), std::move(member), isInWord);
    };
    if (shape.fields.size() == 1 && !offset.terms.empty())
      return enter(shape.fields.front(), build.boolean(true));
    if (!staysInMember(shape, offset, object)) {
      Op *byte = flatten(build, offset, 1, subscriptBits);
      for (const Shape::Field &field : shape.fields)
        enter(field, build.withConstant(Opcode::ULt,
                                        build.withConstant(Opcode::Sub, byte, field.byteOffset),
                                        field.shape->bytes));
      return;
    }
    if (const Shape::Field *field = shape.fieldAt(offset.constant))
      return enter(*field, build.boolean(true));
    addPadding(place, 1);
  }

  /// Where an array has no size, a subscript is signed from `subscriptBits` on, and only then.
  Op *subscriptOf(const Shape &array, const Offset &offset, int64_t unit) const {
    Op *subscript = wrappedSubscriptOf(array, offset, unit);
    if (array.count != 0)
      return subscript;
    const Range range = rangeOf(offset);
    if (!range || range->low < 0)
      return build.resize(subscript, std::max(subscript->width(), subscriptBits), true);
    return subscript->width() < 64 && mayBeNegative(*subscript, 0)
               ? build.resize(subscript, subscript->width() + 1)
               : subscript;
  }

  Op *wrappedSubscriptOf(const Shape &array, const Offset &offset, int64_t unit) const {
    if (offset.terms.size() == 1 && offset.constant == 0 && offset.terms.front().stride == unit)
      return offset.terms.front().index;
    unsigned width = subscriptBits;
    if (array.count == 0 || array.bytes >> (subscriptBits - 1) != 0)
      for (const Term &term : offset.terms)
        width = std::max(width, term.index->width());
    return flatten(build, offset, unit, width);
  }

  /// Leaves in `offset` what lies within one element.
  Op *takeSubscript(const Shape &array, Offset &offset) {
    const auto size = static_cast<int64_t>(array.element->bytes);
    Offset outer;
    const auto moveWholeElements = [&] {
      for (const Term &term : std::exchange(offset.terms, {}))
        (term.stride % size == 0 ? outer : offset).terms.push_back(term);
      return soleElement(offset, size);
    };
    auto element = moveWholeElements();
    if (!element) {
      Offset within = offset;
      within.constant = llvm::mod(offset.constant, size);
      if (!hasOneLeaf(*array.element) && staysInMember(*array.element, within, object))
        element = floorDivide(offset.constant, size);
    }
    if (!element) {
      for (const Term &term : std::exchange(offset.terms, {}))
        addExpanded(offset, term);
      element = moveWholeElements();
    }
    if (!element)
      return divide(array, outer, offset);
    outer.constant = *element * size;
    offset.constant -= outer.constant;
    return subscriptOf(array, outer, size);
  }

  /// For a pointer that walks from one row into the next.
  Op *divide(const Shape &array, Offset whole, Offset &rest) {
    const auto size = static_cast<int64_t>(array.element->bytes);
    int64_t unit = size;
    for (const Term &term : std::exchange(rest.terms, {})) {
      unit = std::gcd(unit, term.stride);
      whole.terms.push_back(term);
    }
    whole.constant = floorDivide(rest.constant, unit) * unit;
    rest.constant -= whole.constant;
    Op *flat = subscriptOf(array, whole, unit);
    // One spare bit keeps a small overrun visible.
    flat = build.resize(flat, array.count != 0 ? llvm::Log2_64(array.bytes / unit) + 2
                                               : std::max(flat->width(), subscriptBits));
    if (mayBeNegative(*flat, array.count))
      flat = build.resize(flat, std::min(flat->width(), offsetBits));
    // The quotient must round down, so a negative number is first raised by whole elements.
    const unsigned width = flat->width();
    llvm::APInt raise(width + 1, 0);
    if (mayBeNegative(*flat, array.count)) {
      raise = llvm::APInt::getOneBitSet(width + 1, width - 1).udiv(size / unit) + 1;
      flat = build.add(build.resize(flat, width + 2, true),
                       build.constant(raise.zext(width + 2) * (size / unit)));
    }
    rest.add(build.withConstant(Opcode::URem, flat, size / unit), false, unit,
             Interval{0, (size / unit) - 1});
    rest.mayLeaveMember = true;
    return build.sub(build.resize(build.withConstant(Opcode::UDiv, flat, size / unit), width),
                     build.constant(raise.trunc(width)));
  }

  Builder &build;
  const Object &object;
};

/// One target for all that share an object.
Pointer mergeByObject(Builder &build, const Pointer &pointer) {
  Pointer merged;
  for (const Target &target : pointer) {
    auto *same =
        llvm::find_if(merged, [&](Target &other) { return other.object == target.object; });
    if (same == merged.end()) {
      merged.push_back(target);
      continue;
    }
    const auto unit = static_cast<int64_t>(
        std::max<uint64_t>(std::gcd(same->offset.granule(), target.offset.granule()), 1));
    Offset offset{.mayLeaveMember = true};
    offset.add(build.select(target.guard, flatten(build, target.offset, unit, subscriptBits),
                            flatten(build, same->offset, unit, subscriptBits)),
               true, unit);
    *same = {build.bitOr(same->guard, target.guard), target.object, offset};
  }
  return merged;
}

} // namespace

void Offset::add(Op *index, bool isSigned, int64_t stride, Range promised) {
  if (index->is(Opcode::ZExt) || (index->is(Opcode::SExt) && isSigned))
    return add(index->operands[0], index->is(Opcode::SExt), stride, promised);
  if (index->is(Opcode::Constant))
    constant +=
        stride *
        (isSigned ? index->value.sextOrTrunc(64) : index->value.zextOrTrunc(64)).getSExtValue();
  else if (stride != 0)
    terms.push_back({index, isSigned, stride, promised});
}

void Offset::walk(Op *index, bool isSigned, int64_t stride, bool isNeverNegative) {
  if (index->isZero() || stride == 0)
    return;
  // The subscript before may have been one past the end.
  for (Term &term : terms)
    if (term.promised && stride % term.stride == 0)
      term.promised->high += 1;
  const Range range = rangeOf({index, isSigned});
  mayLeaveMember |= stride < 0 || (range && range->high <= 0);
  const size_t earlier = terms.size();
  add(index, isSigned, stride);
  if (terms.size() > earlier)
    terms.back().isNeverNegative = isNeverNegative;
}

uint64_t Offset::granule() const {
  int64_t result = std::abs(constant);
  for (const Term &term : terms)
    result = std::gcd(result, term.stride);
  return result;
}

Op *flatten(Builder &build, const Offset &offset, int64_t unit, unsigned width) {
  Op *sum = build.constant(width, 0);
  for (const Term &term : offset.terms) {
    Op *product = build.withConstant(Opcode::Mul, build.resize(term.index, width, term.isSigned),
                                     std::abs(term.stride) / unit);
    sum = term.stride < 0 ? build.sub(sum, product) : build.add(sum, product);
  }
  return build.withConstant(Opcode::Add, sum, offset.constant / unit);
}

Pointer choose(Builder &build, Op *condition, const Pointer &ifTrue, const Pointer &ifFalse) {
  Pointer result;
  const auto addAll = [&](const Pointer &targets, Op *when) {
    for (Target target : targets) {
      target.guard = build.bitAnd(when, target.guard);
      auto *same = llvm::find_if(result, [&](const Target &other) {
        return other.object == target.object && other.offset == target.offset;
      });
      if (same != result.end())
        same->guard = build.bitOr(same->guard, target.guard);
      else if (!target.guard->isZero())
        result.push_back(std::move(target));
    }
  };
  addAll(ifTrue, condition);
  addAll(ifFalse, build.bitNot(condition));
  if (result.size() > maxTargets)
    result = mergeByObject(build, result);
  if (result.empty())
    return ifTrue;
  if (result.size() == 1)
    result.front().guard = build.boolean(true);
  return result;
}

llvm::SmallVector<Place, 1> findPlaces(Builder &build, const Object &object, Offset offset) {
  PlaceFinder finder(build, object);
  finder.descend(*object.shape, std::move(offset),
                 {.guard = build.boolean(true), .leafOffset = build.constant(subscriptBits, 0)},
                 false);
  return finder.places;
}

} // namespace weir::frontend
