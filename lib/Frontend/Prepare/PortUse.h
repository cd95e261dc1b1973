#pragma once

#include "Steps.h"

namespace weir::frontend {

/// What the flattened function does with an argument that is a pointer, array or reference.
struct PortUse {
  /// How far its accesses go from where it points.
  enum class Reach {
    /// Proved to stay in that element.
    Element,
    /// They step through the members of an element, with no bound that can be proved.
    Members,
    Beyond
  };

  Reach reach = Reach::Element;
  /// The first access that is not proved to stay in the element.
  const llvm::Instruction *stray = nullptr;

  /// A test of the pointer itself for null, or for being equal to another argument.
  const llvm::Instruction *identityTest = nullptr;
  /// Any other use of its address as a number, or of its distance from another argument.
  const llvm::Instruction *addressUse = nullptr;
  /// An earlier argument that such a distance shows to lead into the same array.
  std::optional<unsigned> begin;

  bool isVolatile = false;
  /// A volatile access of a member, or through a cast to a type of another size.
  const llvm::Instruction *partialAccess = nullptr;
  bool isLoaded = false;
  bool isStored = false;
  /// Whether a call may make two volatile loads of it, or two volatile stores.
  bool isRepeated = false;
  /// The largest power of two that divides the size and offset of every access; 0 without any.
  uint64_t unit = 0;
  /// Whether each access is of one floating-point number of `unit` bytes.
  bool isFloat = false;
};

/// One for each argument. Where two are ends of one array that is written, as in
/// `std::sort(begin, end)`, this first makes all accesses go through one, to keep their order.
std::vector<PortUse> findPortUses(Lifting &lifting);

} // namespace weir::frontend
