// Constant tables from NumPy's .npy files, read while the kernel compiles:
//
//     constexpr unsigned char file[] = {
//     #embed "weights.npy"
//     };
//     constexpr auto weights = weir::fromNpy<ap_int<4>[16][72]>(file);    // use `weights.at`
#pragma once

#include <weir/detail/hide_macros.h>

#include "beat.h"

namespace weir {

template <class Array> struct Table {
  Array at;
};

namespace detail {

inline void refuseNpy(const char *reason) {
  fprintf(stderr, "cannot load a .npy file: %s\n", reason);
  abort();
}

// These are not constexpr. A bad file stops the compiler at a call, whose name says why.
inline void theFileIsNotInNpyFormat() { refuseNpy(__func__); }
inline void theFileHoldsNeitherIntegersNorFloats() { refuseNpy(__func__); }
inline void theShapeInTheFileDiffersFromTheType() { refuseNpy(__func__); }
inline void theFileIsCutShort() { refuseNpy(__func__); }
inline void anIntegerInTheFileDoesNotFitTheType() { refuseNpy(__func__); }

class NpyReader {
public:
  constexpr NpyReader(const unsigned char *file, long length) : bytes(file), size(length) {
    if (size < 12 || !matches(0, "\x93NUMPY"))
      theFileIsNotInNpyFormat();
    data = bytes[6] == 1 ? 10 + long(word(8, 2)) : 12 + long(word(8, 4));
    if (data > size)
      theFileIsCutShort();
    const long type = valueOf("descr") + 1;
    kind = char(bytes[type + 1]);
    itemBytes = bytes[type + 2] - '0';
    const bool isWhole = kind == 'i' || kind == 'u' || kind == 'b';
    if (digitValue(char(bytes[type + 3])) < 10 || !(isWhole || (kind == 'f' && itemBytes >= 4)))
      theFileHoldsNeitherIntegersNorFloats();
    isBigEndian = bytes[type] == '>';
    isColumnMajor = matches(valueOf("fortran_order"), "True");
  }

  template <class Array> constexpr void read(Array &array) const {
    if (data + itemBytes * checkShape(array, valueOf("shape")) > size)
      theFileIsCutShort();
    fill(array, 0, 1);
  }

private:
  constexpr bool matches(long at, const char *text) const {
    while (*text != '\0' && at < size && bytes[at] == static_cast<unsigned char>(*text))
      ++at, ++text;
    return *text == '\0';
  }

  /// Where the value of a key of the header starts.
  constexpr long valueOf(const char *key) const {
    long at = 10;
    while (at < data && !matches(at, key))
      ++at;
    while (at < data && bytes[at] != ':')
      ++at;
    while (at < data && (bytes[at] == ':' || bytes[at] == ' '))
      ++at;
    if (at + 4 > data)
      theFileIsNotInNpyFormat();
    return at;
  }

  /// Reads the next extent of the shape, which is -1 at its end.
  constexpr long takeExtent(long &at) const {
    while (at < data && bytes[at] != ')' && digitValue(char(bytes[at])) >= 10)
      ++at;
    long extent = -1;
    for (; at < data && digitValue(char(bytes[at])) < 10; ++at)
      extent = (extent < 0 ? 0 : 10 * extent) + (bytes[at] - '0');
    return extent;
  }

  /// Returns the number of elements.
  template <class T, long N> constexpr long checkShape(T (&array)[N], long at) const {
    if (takeExtent(at) != N)
      theShapeInTheFileDiffersFromTheType();
    return N * checkShape(array[0], at);
  }
  template <class T> constexpr long checkShape(T &, long at) const {
    if (takeExtent(at) != -1)
      theShapeInTheFileDiffersFromTheType();
    return 1;
  }

  constexpr ap_ulong word(long at, int count) const {
    ap_ulong value = 0;
    for (int i = 0; i < count; ++i)
      value = value << 8 | bytes[at + (isBigEndian ? i : count - 1 - i)];
    return value;
  }

  /// `index` and `stride` are those of the dimensions already passed.
  template <class T, long N> constexpr void fill(T (&array)[N], long index, long stride) const {
    for (long i = 0; i < N; ++i)
      fill(array[i], isColumnMajor ? index + i * stride : index * N + i, stride * N);
  }
  template <class T> constexpr void fill(T &element, long index, long) const {
    const ap_ulong bits = word(data + index * itemBytes, itemBytes);
    if (kind == 'f') {
      element = T(itemBytes == 4 ? __builtin_bit_cast(float, unsigned(bits))
                                 : __builtin_bit_cast(double, bits));
      return;
    }
    const int spare = kind == 'i' ? 64 - 8 * itemBytes : 0;
    const ap_slong value = ap_slong(bits << spare) >> spare;
    element = T(value);
    if (ap_slong(element) != value)
      anIntegerInTheFileDoesNotFitTheType();
  }

  const unsigned char *bytes;
  long size, data = 0;
  char kind = 0;
  int itemBytes = 0;
  bool isBigEndian = false, isColumnMajor = false;
};

} // namespace detail

/// Integers must fit the element type. Floats are converted as by its constructor.
template <class Array, long Bytes>
constexpr Table<Array> fromNpy(const unsigned char (&file)[Bytes]) {
  Table<Array> table{};
  detail::NpyReader(file, Bytes).read(table.at);
  return table;
}

/// The same for a `const` at namespace scope, of any size. weir reads the file itself, and other
/// compilers leave that to the start of the program.
template <class Array, long Bytes> Table<Array> loadNpy(const unsigned char (&file)[Bytes]) {
  Table<Array> table;
  detail::NpyReader(file, Bytes).read(table.at);
  return table;
}

} // namespace weir

#include <weir/detail/restore_macros.h>
