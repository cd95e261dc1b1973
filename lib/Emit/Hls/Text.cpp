#include "Text.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/ConvertUTF.h>

namespace weir::hls {
namespace {

constexpr size_t columnLimit = 100;

/// The last space before `limit` among those in the fewest brackets, outside string literals.
/// Failing that, the first one after it.
size_t findBreak(std::string_view code, size_t limit) {
  size_t best = std::string_view::npos;
  int bestNesting = 0;
  int nesting = 0;
  bool isQuoted = false;
  for (size_t at = 0; at < code.size() && (at <= limit || best == std::string_view::npos); ++at) {
    const char letter = code[at];
    // Operators have a space before them, and template brackets do not.
    const size_t before = code.find_last_not_of("<>-", at);
    const bool isTight = before != std::string_view::npos && code[before] != ' ';
    if (isQuoted && letter == '\\')
      ++at;
    else if (letter == '"')
      isQuoted = !isQuoted;
    else if (!isQuoted && (letter == '(' || letter == '[' || (letter == '<' && isTight)))
      ++nesting;
    else if (!isQuoted && (letter == ')' || letter == ']' || (letter == '>' && isTight)))
      --nesting;
    const bool followsOperator =
        at > limit / 3 && llvm::StringRef("=,+-*/%&|^?:<;").contains(code[at - 1]);
    if (letter == ' ' && !isQuoted && followsOperator &&
        (best == std::string_view::npos || nesting <= bestNesting)) {
      best = at;
      bestNesting = nesting;
    }
  }
  return best;
}

/// `words` on one line that cannot be spliced to the next.
std::string oneLine(std::string_view words) {
  const auto *begin = reinterpret_cast<const llvm::UTF8 *>(words.data());
  const bool isUnicode = llvm::isLegalUTF8String(&begin, begin + words.size());
  std::string line(words);
  for (char &letter : line)
    if (llvm::isASCII(letter) ? !llvm::isPrint(letter) : !isUnicode)
      letter = ' ';
  llvm::StringRef rest = llvm::StringRef(line).rtrim(" \\");
  while (rest.consume_back("?\?/"))
    rest = rest.rtrim(" \\");
  return rest.str();
}

bool isIdentifierLetter(char letter) { return llvm::isAlnum(letter) || letter == '_'; }

llvm::StringSet<> wordsOf(llvm::StringRef list) {
  llvm::StringSet<> words;
  for (const llvm::StringRef word : llvm::split(list, ' '))
    words.insert(word);
  return words;
}

/// Also the names that emitted code relies on.
bool isKeyword(llvm::StringRef name) {
  static const llvm::StringSet<> words = wordsOf(
      "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t "
      "char16_t char32_t class co_await co_return co_yield compl concept const const_cast "
      "consteval constexpr constinit continue decltype default delete do double dynamic_cast else "
      "enum explicit export extern false float for friend goto if inline int long mutable "
      "namespace new noexcept not not_eq nullptr operator or or_eq private protected public "
      "register reinterpret_cast requires return short signed sizeof static static_assert "
      "static_cast struct switch template this thread_local throw true try typedef typeid "
      "typename typeof union unsigned using virtual void volatile wchar_t while xor xor_eq "
      "ap_int ap_uint int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t assert "
      "hls_thread_local");
  return words.contains(name);
}

bool isReserved(llvm::StringRef name) { return isKeyword(name) || mayBeMacro(name); }

std::string identifierFrom(std::string_view wanted) {
  std::string name;
  for (const char letter : wanted) {
    if (llvm::isAlnum(letter))
      name += letter;
    else if (!name.empty() && name.back() != '_')
      name += '_';
  }
  if (name.empty() || llvm::isDigit(name.front()))
    name.insert(0, "v");
  if (mayBeMacro(name) && llvm::isUpper(name.front()))
    return llvm::StringRef(name).lower();
  return name;
}

} // namespace

void Writer::line(std::string_view code) {
  size_t indentation = size_t{2} * depth;
  for (bool isFirst = true; indentation + code.size() > columnLimit; isFirst = false) {
    const size_t room = std::max(columnLimit, indentation + columnLimit / 2) - indentation;
    const size_t at = room < code.size() ? findBreak(code, room) : std::string_view::npos;
    if (at == std::string_view::npos)
      break;
    text.append(indentation, ' ').append(code.substr(0, at)) += '\n';
    code.remove_prefix(at + 1);
    indentation += isFirst ? 4 : 0;
  }
  text.append(indentation, ' ').append(code) += '\n';
}

void Writer::open(std::string_view head) {
  line(head.empty() ? "{" : fmt::format("{} {{", head));
  ++depth;
}

void Writer::close(std::string_view tail) {
  --depth;
  line(fmt::format("}}{}", tail));
}

void Writer::reopen(std::string_view head) {
  --depth;
  open(fmt::format("}} {}", head));
}

void Writer::label(std::string_view name) {
  text.append(size_t{2} * (depth - 1), ' ').append(name) += ":\n";
}

void Writer::pragma(std::string_view words) { text += "#pragma " + oneLine(words) + '\n'; }

void Writer::comment(std::string_view words) {
  text.append(size_t{2} * depth, ' ') += "// " + oneLine(words) + '\n';
}

void Writer::blankLine() {
  if (!text.empty() && !text.ends_with("\n\n") && !text.ends_with("{\n"))
    text += '\n';
}

std::string Names::take(std::string_view wanted) {
  const std::string stem = identifierFrom(wanted);
  unsigned &number = lastNumber[stem];
  const unsigned earlierNumber = number;
  std::string name;
  do {
    ++number;
    name = number == 1 ? stem : fmt::format("{}{}{}", stem, stem.back() == '_' ? "" : "_", number);
  } while (isReserved(name) || !taken.insert(name).second);
  given.push_back({name, stem, earlierNumber});
  everGiven.insert(name);
  return name;
}

void Names::reserveAllIn(std::string_view code) {
  for (llvm::StringRef rest = code; !rest.empty();) {
    const llvm::StringRef word = rest.take_while(isIdentifierLetter);
    taken.insert(word);
    rest = rest.drop_front(word.size()).drop_until(isIdentifierLetter);
  }
}

void Names::leave() {
  for (; given.size() > marks.back(); given.pop_back()) {
    taken.erase(given.back().name);
    lastNumber[given.back().stem] = given.back().earlierNumber;
  }
  marks.pop_back();
}

std::string nameInCpp(const std::string &name) {
  return isKeyword(llvm::StringRef(name).take_while(isIdentifierLetter)) ? "weir_" + name : name;
}

bool mayBeMacro(llvm::StringRef name) {
  static const llvm::StringSet<> known = wordsOf(
      "errno stdin stdout stderr linux unix i386 math_errhandling L_tmpnam P_tmpdir L_ctermid "
      "sa_handler sa_sigaction sched_priority NULL NAN SNAN SNANF INFINITY BUFSIZ MAXFLOAT INLINE "
      "NDEBUG NZERO WEOF WNOHANG WEXITED WSTOPPED WNOWAIT WUNTRACED WCONTINUED NFDBITS CSIGNAL "
      "EOF EIO EDOM EBUSY EPERM EINTR EBADF ENXIO EMFILE ENFILE EFBIG EPIPE ERANGE EINVAL EEXIST "
      "EAGAIN EACCES EFAULT ENOENT ENOMEM ENOSPC ENOSYS ENODATA ETIME ELOOP EOVERFLOW EPROTO");
  if (known.contains(name))
    return true;
  // The rest of the headers' macros are upper case, with a prefix such as M_, INT_ or AP_.
  static const llvm::StringSet<> prefixes = wordsOf(
      "AP M FP FLT DBL LDBL HALF FLOAT DOUBLE HUGE MATH CHAR SCHAR UCHAR SHRT USHRT INT UINT LONG "
      "ULONG LLONG ULLONG INT8 INT16 INT32 INT64 UINT8 UINT16 UINT32 UINT64 INTMAX UINTMAX INTPTR "
      "UINTPTR PTRDIFF SIZE SSIZE WCHAR WINT WORD BYTE BIG LITTLE RAND EXIT SEEK LC MB TMP FOPEN "
      "FILENAME NAME PATH LINE PIPE CLOCK CLOCKS TIME TIMER SCHED ADJ MOD STA PTHREAD ATOMIC HLS "
      "SC");
  return name.contains('_') && llvm::none_of(name, llvm::isLower) &&
         prefixes.contains(name.split('_').first);
}

} // namespace weir::hls
