#pragma once

#include "weir/Support/Diagnostics.h"

#include <llvm/ADT/StringRef.h>

namespace weir::verify {

/// Numbers as written, since only a port's type says what they mean.
struct DataFile {
  struct Number {
    std::string text;
    /// 0 in a binary file.
    unsigned line = 0;
    unsigned column = 0;
  };

  /// Empty for a value on the command line.
  std::string path;
  /// Row-major.
  std::vector<Number> numbers;
  /// Known only for `.npy`.
  std::vector<uint64_t> shape;

  [[noreturn]] void refuse(const std::string &problem, const Number *where = nullptr) const;
};

bool isNumber(llvm::StringRef text);

/// NumPy's format, or text whose numbers are separated by white space, commas or semicolons.
DataFile parseDataFile(std::string path, llvm::StringRef contents);

} // namespace weir::verify
