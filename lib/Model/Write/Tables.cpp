#include "Tables.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/Support/MathExtras.h>

#include <bit>

namespace weir::model {
namespace {

/// So few values read better in the source.
constexpr size_t mostListed = 8;

} // namespace

std::string typeFor(Range range) {
  return fmt::format("ap_{}int<{}>", range.isSigned() ? "" : "u", range.bits());
}

std::string printNpy(llvm::ArrayRef<int64_t> values, const Shape &shape) {
  constexpr size_t prefixBytes = 10;
  constexpr size_t alignment = 64;
  const Range range = Range::of(values);
  const unsigned bytes = std::bit_ceil((range.bits() + 7) / 8);
  std::string header = fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({},), }}",
                                   range.isSigned() ? 'i' : 'u', bytes, fmt::join(shape, ", "));
  header.resize(llvm::alignTo(prefixBytes + header.size() + 1, alignment) - prefixBytes - 1, ' ');
  header += '\n';
  std::string file =
      fmt::format("\x93NUMPY\x01{}{}{}{}", '\0', static_cast<char>(header.size()), '\0', header);
  file.reserve(file.size() + (values.size() * bytes));
  for (const int64_t value : values)
    for (unsigned byte = 0; byte < bytes; ++byte)
      file += static_cast<char>(value >> (8 * byte));
  return file;
}

std::string TableWriter::add(const std::string &name, llvm::ArrayRef<int64_t> values,
                             const Shape &shape, Range least) {
  const std::string type = typeFor(Range::of({Range::of(values), least}));
  const std::string extents = fmt::format("[{}]", fmt::join(shape, "]["));
  if (values.size() <= mostListed) {
    header +=
        fmt::format("\nconst {} {}{} = {{{}}};\n", type, name, extents, fmt::join(values, ", "));
    return name;
  }
  files["tables/" + name + ".npy"] = printNpy(values, shape);
  header += fmt::format("\nconst unsigned char {0}_file[] = {{\n#embed \"{0}.npy\"\n}};\n"
                        "const auto {0} = weir::loadNpy<{1}{2}>({0}_file);\n",
                        name, type, extents);
  return name + ".at";
}

std::string TableWriter::addMatrix(const std::string &name, const Table &table, Range least) {
  return add(name, table.data,
             {static_cast<int64_t>(table.rows()), static_cast<int64_t>(table.columns)}, least);
}

std::string TableWriter::addList(const std::string &name, llvm::ArrayRef<int64_t> values) {
  return add(name, values, {std::ssize(values)});
}

} // namespace weir::model
