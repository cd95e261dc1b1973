#include "Importer.h"

#include <fmt/format.h>
#include <llvm/Analysis/ValueTracking.h>

namespace weir::frontend {
namespace {

/// The length of the conversion that starts `format`, such as `%-8.3f`.
size_t conversionLength(llvm::StringRef format) {
  return std::min(format.find_first_not_of("0123456789.-+ #*hlzjtL", 1), format.size() - 1) + 1;
}

/// `text` as a format that prints what `conversion`, a `%s`, would.
std::string formatString(llvm::StringRef conversion, llvm::StringRef text) {
  llvm::StringRef options = conversion.drop_front().drop_back();
  const bool isLeft = options.consume_front("-");
  size_t width = 0;
  size_t limit = text.size();
  options.consumeInteger(10, width);
  if (options.consume_front("."))
    options.consumeInteger(10, limit);
  text = text.take_front(limit);
  const std::string padding(
      std::min<size_t>(width, 1024) - std::min({width, text.size(), size_t{1024}}), ' ');
  const std::string escaped = llvm::join(llvm::split(text, '%'), "%%");
  return isLeft ? escaped + padding : padding + escaped;
}

} // namespace

void Importer::importPrint(llvm::CallInst &call) {
  unsigned next = 0;
  const auto takeArgument = [&] {
    if (next == call.arg_size())
      refuse("unsupported-print", "this format has more conversions than arguments",
             "add the missing ones");
    return call.getArgOperand(next++);
  };
  const auto takeString = [&] {
    llvm::StringRef text;
    if (!llvm::getConstantStringInfo(takeArgument(), text))
      refuse("unsupported-print", "hardware can print only strings that are fixed at compile time",
             "print each string literal with a call of its own");
    return text;
  };
  std::string format;
  llvm::SmallVector<Op *> operands;
  for (llvm::StringRef rest = takeString(); !rest.empty();) {
    const llvm::StringRef piece =
        rest.take_front(rest.front() == '%' ? conversionLength(rest) : rest.find('%'));
    rest = rest.drop_front(piece.size());
    const bool converts = piece.front() == '%' && piece.back() != '%';
    if (converts &&
        (piece.contains('*') || !llvm::StringRef("diuoxXcsfFeEgGaA").contains(piece.back())))
      refuse("unsupported-print", fmt::format("hardware cannot print with '{}'", piece.str()),
             "use a conversion for a number, with a fixed width");
    format += converts && piece.back() == 's' ? formatString(piece, takeString()) : piece.str();
    if (converts && piece.back() != 's') {
      llvm::Value *argument = takeArgument();
      operands.push_back(argument->getType()->isPointerTy() ? addressOf(pointerOf(argument))
                                                            : valueOf(argument));
    }
  }
  addEffect(Opcode::Print, operands, format);
}

} // namespace weir::frontend
