// Multiplies a vector by a constant matrix with few additions.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace weir::arithmetic {

/// Node k is input k, or for higher k the sum of `adders[k - inputs]`.
struct AdderGraph {
  /// A node, shifted left and perhaps negated.
  struct Multiple {
    unsigned node = 0;
    unsigned shift = 0;
    bool isNegative = false;
  };

  unsigned inputs = 0;
  /// The operands of each come before it.
  std::vector<std::pair<Multiple, Multiple>> adders;
  /// Nothing for a row of zeros.
  std::vector<std::optional<Multiple>> outputs;
};

/// Each output is the sum of the inputs times one row. Entries have at most 48 bits.
using Matrix = std::vector<std::vector<int64_t>>;

/// The canonical signed digits that are not zero.
unsigned digitsOf(int64_t value);
/// Those in the same row. The time of a search grows with this.
uint64_t pairsOfDigits(const Matrix &matrix);

/// Writes each entry in signed digits, then keeps taking out the sum of two that occurs most often
/// (Hosangadi, Fallah and Kastner, 2006). If `mayCancel`, it also tries subtracting rows from
/// similar rows first, and columns from columns. An output may then need inputs that its row lacks.
AdderGraph findAdderGraph(const Matrix &matrix, bool mayCancel);

} // namespace weir::arithmetic
