// `printf` and `assert`, for simulation only.

#include "Parts.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace weir::rtl {
namespace {

/// Pads digits as C does; Verilog's own formats know only some of its flags.
constexpr const char *padFunction =
    R"(  function automatic string weir_pad(string weir_prefix, string weir_digits, int weir_least,
                                     int weir_width, bit weir_is_left, bit weir_has_zeros);
    while (weir_digits.len() < weir_least ||
           (weir_has_zeros && weir_prefix.len() + weir_digits.len() < weir_width))
      weir_digits = {"0", weir_digits};
    weir_pad = {weir_prefix, weir_digits};
    while (weir_pad.len() < weir_width)
      if (weir_is_left) weir_pad = {weir_pad, " "};
      else weir_pad = {" ", weir_pad};
  endfunction
  function automatic string weir_upper(string weir_text);
    weir_upper = weir_text.toupper();
  endfunction)";

/// A Verilog format that prints `text` as it is.
std::string quoted(llvm::StringRef text) {
  std::string result = "\"";
  for (const char c : text) {
    if (c == '\n')
      result += "\\n";
    else if (c == '%')
      result += "%%";
    else if (llvm::isPrint(c) && !llvm::StringRef("\"\\`").contains(c))
      result += c;
    else
      result += fmt::format("\\{:03o}", static_cast<unsigned char>(c));
  }
  return result + '"';
}

/// One `%` of a printf format.
struct Conversion {
  llvm::StringRef flags;
  unsigned width = 0;
  std::optional<unsigned> precision;
  llvm::StringRef length;
  char letter = '%';

  bool has(char flag) const { return flags.contains(flag); }

  /// Takes it from the front of `text`, which is past the `%`.
  static Conversion take(llvm::StringRef &text) {
    Conversion result;
    const auto takeAny = [&](llvm::StringRef letters) {
      const llvm::StringRef taken = text.take_while([&](char c) { return letters.contains(c); });
      text = text.drop_front(taken.size());
      return taken;
    };
    result.flags = takeAny("-+ #0");
    takeAny("0123456789").getAsInteger(10, result.width);
    if (text.consume_front("."))
      takeAny("0123456789").getAsInteger(10, result.precision.emplace(0));
    result.length = takeAny("hljztL");
    if (!text.empty())
      result.letter = text.front();
    text = text.substr(1);
    return result;
  }
};

/// The sign and digits of a number, as Verilog strings.
struct Number {
  std::string prefix = "\"\"";
  std::string digits;
};

std::string signOf(const Conversion &conversion, const std::string &isNegative) {
  const char *plus = conversion.has('+') ? "+" : conversion.has(' ') ? " " : "";
  return fmt::format("{} ? string'(\"-\") : string'(\"{}\")", isNegative, plus);
}

Number floatText(const Conversion &conversion, const std::string &bits, unsigned width) {
  const char lower = llvm::toLower(conversion.letter);
  // Widens a normal binary32; `printf` itself only ever gets doubles.
  const std::string magnitude =
      width == 64
          ? fmt::format("{{1'b0, 63'({})}}", bits)
          : fmt::format("31'({0}) == 0 ? 64'd0 : {{4'd0, 31'({0}), 29'd0}} + (64'd896 << 52)",
                        bits);
  return {signOf(conversion, fmt::format("$signed({}) < 0", bits)),
          fmt::format("$sformatf(\"%.{}{}\", $bitstoreal({}))", conversion.precision.value_or(6),
                      lower == 'a' ? 'e' : lower, magnitude)};
}

Number integerText(const Conversion &conversion, std::string bits) {
  if (conversion.letter == 'c' || conversion.length.starts_with("h"))
    bits = fmt::format("{}'({})", conversion.length == "h" ? 16 : 8, bits);
  const auto digits = [](const char *format, const std::string &value) {
    return fmt::format("$sformatf(\"{}\", {})", format, value);
  };
  const auto marked = [&](const char *mark) {
    return conversion.has('#')
               ? fmt::format("{} != 0 ? string'(\"{}\") : string'(\"\")", bits, mark)
               : "\"\"";
  };
  switch (conversion.letter) {
  case 'c':
    return {.digits = digits("%c", bits)};
  case 'u':
    return {.digits = digits("%0d", bits)};
  case 'o':
    return {marked("0"), digits("%0o", bits)};
  case 'd':
  case 'i':
    return {signOf(conversion, fmt::format("$signed({}) < 0", bits)),
            digits("%0d", fmt::format("$signed({0}) < 0 ? -{0} : {0}", bits))};
  default:
    return {marked(conversion.letter == 'X' ? "0X" : "0x"), digits("%0h", bits)};
  }
}

std::string writeOf(const Conversion &conversion, const std::string &bits, unsigned width) {
  const bool isPlain = conversion.flags.empty() && conversion.width == 0 && !conversion.precision &&
                       !conversion.length.starts_with("h");
  if (isPlain && (conversion.letter == 'd' || conversion.letter == 'i'))
    return fmt::format("$write(\"%0d\", $signed({}));", bits);
  if (isPlain && conversion.letter == 'c')
    return fmt::format("$write(\"%c\", 8'({}));", bits);
  const bool isFloat = llvm::StringRef("fFeEgGaA").contains(conversion.letter);
  Number number = isFloat ? floatText(conversion, bits, width) : integerText(conversion, bits);
  if (llvm::isUpper(conversion.letter))
    number.digits = "weir_upper(" + number.digits + ")";
  const bool hasZeros =
      conversion.has('0') && !conversion.has('-') && (isFloat || !conversion.precision);
  return fmt::format("$write(\"%s\", weir_pad({}, {}, {}, {}, 1'b{:d}, 1'b{:d}));", number.prefix,
                     number.digits, isFloat ? 0 : conversion.precision.value_or(0),
                     conversion.width, conversion.has('-'), hasZeros);
}

std::vector<std::string> statementsOf(const Message &message, const Expressions &expressions) {
  const Op &op = *message.op;
  const auto write = [](llvm::StringRef text) { return "$write(" + quoted(text) + ");"; };
  if (op.is(Opcode::Assert))
    return {write(fmt::format("{}:{}: assertion failed: {}\n", op.location.file, op.location.line,
                              op.text)),
            "$stop;"};
  std::vector<std::string> statements;
  llvm::ArrayRef<Bits> arguments = message.arguments;
  for (llvm::StringRef rest = op.text; !rest.empty();) {
    if (!rest.consume_front("%")) {
      const llvm::StringRef plain = rest.substr(0, rest.find('%'));
      statements.push_back(write(plain));
      rest = rest.drop_front(plain.size());
      continue;
    }
    const Conversion conversion = Conversion::take(rest);
    if (conversion.letter == '%' || arguments.empty()) {
      statements.push_back(write("%"));
      continue;
    }
    const Bits argument = arguments.consume_front();
    statements.push_back(writeOf(conversion, expressions.use(argument, {}), argument.width()));
  }
  statements.emplace_back("$fflush;");
  return statements;
}

} // namespace

void printMessages(Printer &printer) {
  if (printer.netlist.messages.empty())
    return;
  // Later stages hold older iterations, which speak first.
  std::vector<Message> messages = printer.netlist.messages;
  llvm::stable_sort(messages, [](const Message &a, const Message &b) { return a.stage > b.stage; });
  std::string body;
  for (const Message &message : messages) {
    body += fmt::format("    if ({}) begin\n", printer.expressions.use(message.when, {}));
    for (const std::string &statement : statementsOf(message, printer.expressions))
      body += "      " + statement + "\n";
    body += "    end\n";
  }
  Lines &lines = printer.lines;
  lines.verbatim("\n`ifndef SYNTHESIS");
  if (body.find("weir_pad(") != std::string::npos)
    lines.verbatim(padFunction);
  lines.verbatim("  always @(posedge ap_clk) begin\n" + body + "  end\n`endif");
}

} // namespace weir::rtl
