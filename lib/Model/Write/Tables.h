#pragma once

#include "Model/Network.h"

namespace weir::model {

/// The narrowest `ap_int` or `ap_uint` that holds the range.
std::string typeFor(Range range);

/// A NumPy file of the narrowest integers that hold the values.
std::string printNpy(llvm::ArrayRef<int64_t> values, const Shape &shape);

/// Collects the constants of a kernel: a header, and a file of data for each larger table.
class TableWriter {
public:
  explicit TableWriter(Files &target) : files(target) {}

  /// Returns the expression for the array. Its type also holds `least`.
  std::string add(const std::string &name, llvm::ArrayRef<int64_t> values, const Shape &shape,
                  Range least = {});
  std::string addMatrix(const std::string &name, const Table &table, Range least = {});
  std::string addList(const std::string &name, llvm::ArrayRef<int64_t> values);

  std::string header;

private:
  Files &files;
};

} // namespace weir::model
