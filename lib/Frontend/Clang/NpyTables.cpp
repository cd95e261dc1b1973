// Reads the files of `weir::loadNpy` here: Clang would take microseconds for each element.

#include "Annotate.h"

#include <clang/AST/ASTContext.h>
#include <llvm/Support/Regex.h>

#include <cmath>

namespace weir::frontend {
namespace {

/// The bytes of `#embed`, or of a string.
const clang::StringLiteral *findBytes(const clang::Stmt *start) {
  if (const auto *embed = llvm::dyn_cast_or_null<clang::EmbedExpr>(start))
    return embed->getDataStringLiteral();
  if (!start || llvm::isa<clang::StringLiteral>(start))
    return llvm::cast_or_null<clang::StringLiteral>(start);
  return llvm::hasSingleElement(start->children()) ? findBytes(*start->child_begin()) : nullptr;
}

class NpyFile {
public:
  /// Returns what is wrong with it, or nothing.
  llvm::StringRef read(llvm::StringRef file, const Shape &array) {
    const size_t start = file.size() > 6 && file[6] == 1 ? 10 : 12;
    if (file.size() < 12 || !file.starts_with("\x93NUMPY"))
      return "it is not in NumPy's format";
    const uint64_t length = wordAt(file.slice(8, start), false);
    const llvm::StringRef header = file.substr(start, length);
    data = file.substr(start + length);
    llvm::SmallVector<llvm::StringRef> type;
    llvm::SmallVector<llvm::StringRef> extents;
    if (!llvm::Regex("descr['\"]: *['\"](.)([iub][1248]|f[48])['\"]").match(header, &type) ||
        !llvm::Regex("shape['\"]: *\\(([0-9L, ]*)\\)").match(header, &extents))
      return "it holds neither integers nor floats";
    isBigEndian = type[1] == ">";
    kind = type[2][0];
    itemBytes = type[2][1] - '0';
    isColumnMajor = llvm::Regex("fortran_order['\"]: *True").match(header);

    llvm::StringRef rest = extents[1];
    uint64_t count = 1;
    for (const Shape *level = &array; level->is(Shape::Kind::Array); level = level->element) {
      uint64_t extent = 0;
      if (rest.consumeInteger(10, extent) || extent != level->count)
        return "its shape differs from the type's";
      rest = rest.ltrim("L, ");
      count *= extent;
    }
    if (!rest.empty())
      return "its shape differs from the type's";
    if (data.size() / itemBytes < count)
      return "it is cut short";
    table.structure = "{";
    table.values.reserve(count);
    if (!append(array, 0, 1))
      return "a number in it does not fit the type";
    table.structure += '}';
    return "";
  }

  ScannedTable table;
  FixedFormats formats;

private:
  static uint64_t wordAt(llvm::StringRef bytes, bool isBig) {
    uint64_t word = 0;
    for (size_t index = 0; index < bytes.size(); ++index)
      word = word << 8 | bytes.bytes_begin()[isBig ? index : bytes.size() - 1 - index];
    return word;
  }

  /// `index` and `stride` are those of the dimensions already passed.
  bool append(const Shape &shape, uint64_t index, uint64_t stride) {
    for (uint64_t i = 0; shape.is(Shape::Kind::Array) && i < shape.count; ++i)
      if (!append(*shape.element, isColumnMajor ? index + (i * stride) : (index * shape.count) + i,
                  stride * shape.count))
        return false;
    if (shape.is(Shape::Kind::Array))
      return true;
    const uint64_t bits = wordAt(data.substr(index * itemBytes, itemBytes), isBigEndian);
    if (kind == 'f') {
      const double real = itemBytes == 8 ? std::bit_cast<double>(bits)
                                         : std::bit_cast<float>(static_cast<uint32_t>(bits));
      const bool staysReal = shape.isFloat() || formats.contains(shape.spelling);
      table.structure += staysReal ? 'r' : 'v';
      table.values.emplace_back(staysReal ? llvm::APInt::doubleToBits(real)
                                          : llvm::APIntOps::RoundDoubleToAPInt(real, 64),
                                false);
      return staysReal || (real == std::trunc(real) && std::abs(real) < 0x1p62);
    }
    table.structure += 'v';
    const auto value =
        kind == 'i' ? llvm::SignExtend64(bits, 8 * itemBytes) : static_cast<int64_t>(bits);
    table.values.emplace_back(llvm::APInt(64, value), kind != 'i');
    const auto format = formats.find(shape.spelling);
    const int64_t whole =
        format != formats.end() ? format->second.wholeBits : static_cast<int64_t>(shape.bits);
    return shape.isFloat() || value == 0 ||
           (whole > 0 &&
            (shape.isSigned ? llvm::isIntN(whole, value) : llvm::isUIntN(whole, value)));
  }

  llvm::StringRef data;
  char kind = 0;
  unsigned itemBytes = 0;
  bool isBigEndian = false;
  bool isColumnMajor = false;
};

} // namespace

void Annotator::takeNpy(clang::VarDecl &variable) {
  const auto *call =
      variable.hasInit()
          ? llvm::dyn_cast<clang::CallExpr>(variable.getInit()->IgnoreUnlessSpelledInSource())
          : nullptr;
  const clang::FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
  if (!callee || !callee->getIdentifier() || callee->getName() != "loadNpy" ||
      callee->getQualifiedNameAsString() != "weir::loadNpy")
    return;
  const auto *source =
      llvm::dyn_cast_or_null<clang::VarDecl>(call->getArg(0)->getReferencedDeclOfCallee());
  const clang::StringLiteral *bytes =
      source && source->getType().isConstant(types.ast) ? findBytes(source->getInit()) : nullptr;
  Variable &record = program.variables[describe(variable)];
  NpyFile file;
  llvm::StringRef problem =
      "it is not a constant array that one #embed fills, for a table of numbers";
  if (bytes && holdsOnlyNumbers(variable.getType(), file.formats))
    problem = file.read(bytes->getBytes(), *record.shape->fields.front().shape);
  auto contents = problem.empty() ? file.table.layOut(*record.shape, file.formats) : std::nullopt;
  if (contents) {
    record.contents = std::move(*contents);
    variable.setInit(nullptr);
    return;
  }
  clang::DiagnosticsEngine &messages = types.ast.getDiagnostics();
  messages.Report(call->getExprLoc(), messages.getCustomDiagID(clang::DiagnosticsEngine::Error,
                                                               "cannot load this file: %0"))
      << (problem.empty() ? "its numbers do not convert to the type" : problem);
}

} // namespace weir::frontend
