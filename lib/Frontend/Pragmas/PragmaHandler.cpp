#include "PragmaHandler.h"

#include <clang/Lex/Pragma.h>
#include <fmt/format.h>
#include <llvm/Support/Path.h>

namespace weir::frontend {
namespace {

namespace tok = clang::tok;
using clang::Token;
using Tokens = std::vector<Token>;

/// Follows the token stream to tell what may stand at a pragma's place. Sema cannot say, because
/// it parses member functions late and looks ahead.
class Position {
public:
  static constexpr unsigned maxTokens = 16'000'000;
  static constexpr unsigned maxOperators = 40'000;

  void advance(const Token &token) {
    ++tokens;
    if (token.isOneOf(tok::semi, tok::comma))
      operators = 0;
    else if (tok::getPunctuatorSpelling(token.getKind()) &&
             !token.isOneOf(tok::l_paren, tok::r_paren, tok::l_square, tok::r_square, tok::l_brace,
                            tok::r_brace))
      ++operators;
    if (token.is(tok::l_brace))
      isCode.push_back(!(afterTag && !afterParameters) && previous != tok::string_literal);
    else if (token.is(tok::r_brace) && isCode.size() > 1)
      isCode.pop_back();
    if (token.isOneOf(tok::l_brace, tok::r_brace, tok::semi))
      afterTag = afterParameters = false;
    else if (token.isOneOf(tok::kw_namespace, tok::kw_struct, tok::kw_class, tok::kw_union))
      afterTag = true;
    else if (token.is(tok::r_paren))
      afterParameters = true;
    previous = token.getKind();
  }

  bool isTooLong() const { return tokens > maxTokens || operators > maxOperators; }
  bool isInFunction() const { return isCode.back(); }
  /// Whether the next statement is the whole body of a loop or branch.
  bool isBeforeBody() const {
    return previous == tok::r_paren || previous == tok::kw_else || previous == tok::kw_do;
  }

private:
  std::vector<bool> isCode = {false};
  tok::TokenKind previous = tok::semi;
  unsigned tokens = 0;
  unsigned operators = 0;
  bool afterTag = false;
  bool afterParameters = false;
};

bool endsOperand(const Token &token) {
  return token.isLiteral() ||
         token.isOneOf(tok::identifier, tok::r_paren, tok::r_square, tok::kw_this, tok::kw_true,
                       tok::kw_false, tok::kw_return, tok::kw_auto);
}

/// Options have no separator: a value ends where a word follows an operand.
llvm::ArrayRef<Token> takeValue(llvm::ArrayRef<Token> &rest) {
  size_t length = 0;
  for (int depth = 0; length < rest.size(); ++length) {
    const Token &token = rest[length];
    const bool startsOption = length + 1 < rest.size() && rest[length + 1].is(tok::equal);
    if (depth == 0 && token.getIdentifierInfo() &&
        (startsOption || (length > 0 && endsOperand(rest[length - 1]))))
      break;
    depth +=
        token.isOneOf(tok::l_paren, tok::l_square) - token.isOneOf(tok::r_paren, tok::r_square);
  }
  llvm::ArrayRef<Token> value = rest.take_front(length);
  rest = rest.drop_front(length);
  while (!value.empty() && value.back().isOneOf(tok::comma, tok::semi))
    value = value.drop_back();
  return value;
}

/// Splits `a, b[i], f(c, d)` into three.
std::vector<llvm::ArrayRef<Token>> splitList(llvm::ArrayRef<Token> list) {
  std::vector<llvm::ArrayRef<Token>> items;
  size_t start = 0;
  int depth = 0;
  for (auto [index, token] : llvm::enumerate(list)) {
    depth += token.isOneOf(tok::l_paren, tok::l_square, tok::less) -
             token.isOneOf(tok::r_paren, tok::r_square, tok::greater);
    if (depth == 0 && token.is(tok::comma)) {
      items.push_back(list.slice(start, index - start));
      start = index + 1;
    }
  }
  items.push_back(list.drop_front(start));
  return items;
}

bool isBalanced(llvm::ArrayRef<Token> tokens) {
  int depth = 0;
  for (const Token &token : tokens) {
    depth +=
        token.isOneOf(tok::l_paren, tok::l_square) - token.isOneOf(tok::r_paren, tok::r_square);
    if (depth < 0 || token.isOneOf(tok::l_brace, tok::r_brace, tok::semi))
      return false;
  }
  return depth == 0;
}

/// Reads one pragma, and writes the call that replaces it.
class PragmaReader {
public:
  PragmaReader(clang::Preprocessor &source, SourcePragma &target, clang::SourceLocation start)
      : preprocessor(source), pragma(target), place(start) {}

  void read(llvm::ArrayRef<Token> rest) {
    if (rest.size() > 1 && rest.front().is(tok::kw_if)) {
      rest = rest.drop_front();
      expressions.push_back(takeValue(rest));
      pragma.options.push_back({PragmaOption::Kind::Number, "if", spell(expressions.back())});
    }
    pragma.setName(rest.empty() ? "" : spell(rest.front()));
    readOptions(rest.drop_front(rest.empty() ? 0 : 1));
    if (!llvm::all_of(expressions, isBalanced))
      pragma.reject("malformed-pragma", "brackets do not match in this pragma", "balance them");
    pragma.finish();
  }

  /// Constant evaluation skips the call, so that pragmas may stand in constexpr functions.
  void writeCall(unsigned id) {
    if (preprocessor.getLangOpts().CPlusPlus)
      write("__builtin_is_constant_evaluated ( ) ? void ( ) :");
    write(fmt::format("{} ( {} , 0", pragmaFunction.str(), id));
    const llvm::ArrayRef<Token> *expression = expressions.data();
    for (const PragmaOption &option : pragma.options) {
      const bool isVariable = option.kind == PragmaOption::Kind::Variable;
      if (!isVariable && option.kind != PragmaOption::Kind::Number)
        continue;
      write(isVariable ? ", __builtin_addressof (" : ", ( long ) (");
      llvm::append_range(output, *expression++);
      write(isVariable ? ") , 0" : ")");
    }
    write(")");
  }

  /// Appends the tokens of `text`, in which spaces separate them.
  void write(llvm::StringRef text) {
    static const llvm::StringMap<tok::TokenKind> punctuators = {
        {"(", tok::l_paren}, {")", tok::r_paren},  {"{", tok::l_brace}, {"}", tok::r_brace},
        {",", tok::comma},   {"?", tok::question}, {":", tok::colon},   {";", tok::semi}};
    for (const llvm::StringRef word : llvm::split(text, ' ')) {
      Token &token = output.emplace_back();
      token.startToken();
      token.setLocation(place);
      token.setLength(word.size());
      if (llvm::isDigit(word.front())) {
        token.setKind(tok::numeric_constant);
        preprocessor.CreateString(word, token, place, place);
      } else if (punctuators.contains(word)) {
        token.setKind(punctuators.at(word));
      } else {
        token.setIdentifierInfo(preprocessor.getIdentifierInfo(word));
        token.setKind(token.getIdentifierInfo()->getTokenID());
      }
    }
  }

  Tokens output;

private:
  std::string spell(llvm::ArrayRef<Token> tokens) const {
    std::string text;
    for (const Token &token : tokens)
      text += preprocessor.getSpelling(token);
    return text;
  }

  /// Keys are never expanded, so that `II=II` works. Expressions are, when Clang parses them.
  llvm::ArrayRef<Token> expand(llvm::ArrayRef<Token> tokens) const {
    for (unsigned depth = 0; depth < maxMacroDepth; ++depth) {
      const clang::IdentifierInfo *name =
          tokens.size() == 1 ? tokens.front().getIdentifierInfo() : nullptr;
      const clang::MacroInfo *macro = name ? preprocessor.getMacroInfo(name) : nullptr;
      if (!macro || !macro->isObjectLike())
        break;
      tokens = macro->tokens();
    }
    return tokens;
  }

  void readOptions(llvm::ArrayRef<Token> rest, bool mayExpand = true) {
    while (!rest.empty() && !pragma.problem) {
      const llvm::ArrayRef<Token> word = rest.take_front();
      const std::string key = spell(word);
      rest = rest.drop_front();
      if (!rest.empty() && rest.front().is(tok::equal)) {
        rest = rest.drop_front();
        readValue(key, takeValue(rest));
      } else if (mayExpand && !pragma.acceptsBare(key) && expand(word).data() != word.data()) {
        readOptions(expand(word), false);
      } else if (!word.front().isOneOf(tok::comma, tok::semi)) {
        pragma.addOption(key, std::nullopt);
      }
    }
  }

  /// A target of `performance` is a constant expression, unless it is a time such as 0.5 or 100us.
  bool isCycleCount(llvm::StringRef key, llvm::ArrayRef<Token> value) {
    const auto isTime = [&](const Token &token) {
      return token.is(tok::numeric_constant) && !llvm::all_of(spell(token), llvm::isDigit);
    };
    return key.starts_with_insensitive("target_") && llvm::none_of(expand(value), isTime) &&
           llvm::none_of(value, [](const Token &token) { return token.is(tok::string_literal); });
  }

  void readValue(const std::string &key, llvm::ArrayRef<Token> value) {
    if (isCycleCount(key, value)) {
      if (PragmaOption *option = pragma.addOption(key, spell(value))) {
        option->kind = PragmaOption::Kind::Number;
        expressions.push_back(value);
      }
      return;
    }
    if (!pragma.takesExpression(key)) {
      pragma.addOption(key, llvm::StringRef(spell(expand(value))).trim('"').str());
      return;
    }
    const bool isList = llvm::StringRef(key).equals_insensitive("variable");
    for (llvm::ArrayRef<Token> item : isList ? splitList(value) : std::vector{value}) {
      // Vitis takes `&x` to mean `x`.
      if (isList && !item.empty() && item.front().is(tok::amp))
        item = item.drop_front();
      if (pragma.addOption(key, spell(item)))
        expressions.push_back(item);
    }
  }

  static constexpr unsigned maxMacroDepth = 16;

  clang::Preprocessor &preprocessor;
  SourcePragma &pragma;
  clang::SourceLocation place;
  std::vector<llvm::ArrayRef<Token>> expressions;
};

class Handler : public clang::PragmaHandler {
public:
  Handler(llvm::StringRef prefix, Program &target, const RejectedPragmas &known,
          std::shared_ptr<Position> watched)
      : PragmaHandler(prefix), program(target), rejected(known), position(std::move(watched)) {}

  void HandlePragma(clang::Preprocessor &preprocessor, clang::PragmaIntroducer introducer,
                    Token &) override {
    Tokens line;
    for (Token token; preprocessor.LexUnexpandedToken(token), token.isNot(tok::eod);)
      line.push_back(token);

    const clang::SourceManager &sources = preprocessor.getSourceManager();
    const unsigned id = program.pragmas.size();
    SourcePragma &pragma = program.pragmas.emplace_back();
    pragma.location = toLocation(sources, introducer.Loc);
    pragma.isOwn = getName() == "weir";
    pragma.isInLibrary = sources.isInSystemHeader(introducer.Loc);
    if (auto found = rejected.find({pragma.location.file, pragma.location.line});
        found != rejected.end())
      pragma.problem = found->second;
    PragmaReader reader(preprocessor, pragma, introducer.Loc);
    reader.read(line);

    if (!position->isInFunction()) {
      pragma.isOutsideFunction = !pragma.name.empty();
    } else if (position->isBeforeBody()) {
      reader.write("if (");
      reader.writeCall(id);
      reader.write(", 0 ) { } else");
    } else {
      reader.writeCall(id);
      reader.write(";");
    }
    if (reader.output.empty())
      return;
    auto tokens = std::make_unique<Token[]>(reader.output.size());
    llvm::copy(reader.output, tokens.get());
    preprocessor.EnterTokenStream(std::move(tokens), reader.output.size(), false, false);
  }

private:
  Program &program;
  const RejectedPragmas &rejected;
  std::shared_ptr<Position> position;
};

} // namespace

void handlePragmas(clang::Preprocessor &preprocessor, Program &program,
                   const RejectedPragmas &rejected, TokenWatcher watcher) {
  auto position = std::make_shared<Position>();
  preprocessor.setTokenWatcher([position, &preprocessor, watcher](const Token &token) {
    position->advance(token);
    if (!position->isTooLong())
      return watcher ? watcher(token) : void();
    // Clang can only be stopped by the end of its input.
    clang::DiagnosticsEngine &messages = preprocessor.getDiagnostics();
    messages.Report(
        preprocessor.getSourceManager().getExpansionLoc(token.getLocation()),
        messages.getCustomDiagID(
            clang::DiagnosticsEngine::Fatal,
            "the source has more than %0 tokens, or one statement more than %1 operators; "
            "use loops, and plain literals in tables [size-limit]"))
        << Position::maxTokens << Position::maxOperators;
    const_cast<Token &>(token).setKind(tok::eof);
  });
  for (const char *prefix : {"HLS", "hls", "Hls", "AP", "ap", "AUTOPILOT", "weir"})
    preprocessor.AddPragmaHandler(new Handler(prefix, program, rejected, position));
  // It comes first, since the predefines end with the files of `-include`.
  preprocessor.setPredefines(fmt::format("{} void {}(int, ...);\n{}",
                                         preprocessor.getLangOpts().CPlusPlus ? "extern \"C\"" : "",
                                         pragmaFunction.str(), preprocessor.getPredefines()));
}

Location toLocation(const clang::SourceManager &sources, clang::SourceLocation where) {
  const clang::PresumedLoc place = sources.getPresumedLoc(sources.getFileLoc(where));
  if (place.isInvalid())
    return {};
  return Location::at(llvm::sys::path::remove_leading_dotslash(place.getFilename()),
                      place.getLine(), place.getColumn());
}

} // namespace weir::frontend
