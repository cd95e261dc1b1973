#include "Concurrency.h"

#include "weir/Support/Output.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

namespace weir::verify {
namespace {

using llvm::StringRef;

bool polls(const Op &region) {
  if (isCall(region))
    return false;
  bool found = false;
  for (const Task *task : region.tasks)
    walk(task->body,
         [&](const Op &op) { found |= op.is(Opcode::CanRead) || op.is(Opcode::CanWrite); });
  return found;
}

/// Whether a task reads a stream that only a later one writes.
bool feedsBack(const Op &region) {
  std::set<const Channel *> awaited;
  bool found = false;
  for (const Task *task : region.tasks) {
    walk(task->body,
         [&](const Op &op) { found |= op.is(Opcode::Write) && awaited.contains(op.channel); });
    walk(task->body, [&](const Op &op) {
      if (op.is(Opcode::Read))
        awaited.insert(op.channel);
    });
  }
  return found;
}

bool sharesMemory(const Op &region) {
  std::map<const Memory *, std::set<const Task *>> users;
  std::set<const Memory *> written;
  for (const Task *task : region.tasks)
    walk(task->body, [&](const Op &op) {
      if (op.isAccess())
        users[op.memory].insert(task);
      if (op.is(Opcode::Store))
        written.insert(op.memory);
    });
  return llvm::any_of(written, [&](const Memory *memory) { return users[memory].size() > 1; });
}

struct Text {
  size_t begin, end;

  auto operator<=>(const Text &) const = default;
};

/// One file, and what is to be put into it.
class Source {
public:
  explicit Source(std::string contents) : text(std::move(contents)), code(text) { blankNonCode(); }

  size_t offsetOf(Location location) const {
    return std::min(lineStart(location.line) + std::max(location.column, 1U) - 1, code.size());
  }

  /// The statement that holds `offset`, among those of the innermost block around all of `places`.
  std::optional<Text> statementAt(size_t offset, const std::set<size_t> &places) const {
    size_t open = *places.begin();
    do
      open = blockAround(open);
    while (open != std::string::npos && blockAround(*places.rbegin(), open) != open);
    if (open == std::string::npos)
      return std::nullopt;
    Text statement{0, open + 1};
    while (statement.end <= offset) {
      statement.begin = code.find_first_not_of(spaces, statement.end);
      statement.end = statementEnd(statement.begin);
    }
    return statement.end != std::string::npos ? std::optional(statement) : std::nullopt;
  }

  /// The call at `offset` and its semicolon, if its value is not used.
  std::optional<Text> callAt(size_t offset) const {
    const size_t end = code.find(';', offset);
    if (end == std::string::npos)
      return std::nullopt;
    const size_t begin = code.find_first_not_of(spaces, code.find_last_of(";{}):", offset) + 1);
    const StringRef before = StringRef(code).slice(begin, offset);
    const StringRef rest = StringRef(code).slice(offset, end).rtrim();
    const bool isPlain = before.empty() || (before.ends_with('.') && !before.contains(' '));
    if (!isPlain || !rest.ends_with(')') || rest.count('(') != rest.count(')') ||
        rest.contains('{'))
      return std::nullopt;
    return Text{begin, end + 1};
  }

  /// Whether it is a loop, with or without a label, that a lambda can hold.
  bool isLoop(Text statement) const {
    static const llvm::Regex start(
        "^([[:alnum:]_]+[[:space:]]*:[[:space:]]*)?(for|while|do)[^[:alnum:]_]");
    const StringRef words = StringRef(code).slice(statement.begin, statement.end);
    return start.match(words) && !words.contains("return") && !words.contains("goto");
  }

  /// Where the declaration of `name` on that line has ended.
  std::optional<size_t> declarationEnd(unsigned line, StringRef name) const {
    const size_t start = lineStart(line);
    const StringRef rest = StringRef(code).substr(start).split('\n').first;
    llvm::SmallVector<StringRef> words;
    llvm::SplitString(rest, words, " \t\r,;<>[](){}");
    const auto *word = llvm::find(words, name);
    const size_t end =
        word != words.end() ? code.find(';', word->data() - code.data()) : StringRef::npos;
    return end != StringRef::npos ? std::optional(end + 1) : std::nullopt;
  }

  /// By offset. A template's text is met once for each of its instances.
  std::map<size_t, std::map<std::string, std::string>> insertions;

  std::string edited() const {
    std::string result = text;
    for (const auto &[offset, pieces] : llvm::reverse(insertions))
      result.insert(offset, llvm::join(llvm::make_second_range(pieces), ""));
    return result;
  }

private:
  static constexpr const char *spaces = " \t\r\n";

  /// The innermost open brace before `offset`, among those up to `latest`.
  size_t blockAround(size_t offset, size_t latest = std::string::npos) const {
    for (int depth = 0; offset-- != 0;) {
      depth += code[offset] == '}' ? 1 : 0;
      if (code[offset] == '{' && depth == 0 && offset <= latest)
        return offset;
      depth -= code[offset] == '{' && depth != 0 ? 1 : 0;
    }
    return std::string::npos;
  }

  size_t statementEnd(size_t begin) const {
    static const llvm::Regex doLoop("^([[:alnum:]_]+[[:space:]]*:[[:space:]]*)?do[^[:alnum:]_]");
    const bool endsWithWhile = doLoop.match(StringRef(code).substr(begin, 256));
    int depth = 0;
    for (size_t at = begin; at < code.size() && depth >= 0; ++at) {
      depth += static_cast<int>(code[at] == '(' || code[at] == '{') -
               static_cast<int>(code[at] == ')' || code[at] == '}');
      if (depth == 0 && (code[at] == ';' || (code[at] == '}' && !endsWithWhile)) &&
          !StringRef(code).substr(at + 1).ltrim().starts_with("else"))
        return at + 1;
    }
    return std::string::npos;
  }

  size_t lineStart(unsigned line) const {
    size_t offset = 0;
    for (; line > 1 && offset < text.size(); --line)
      offset = std::min(text.find('\n', offset), text.size() - 1) + 1;
    return offset;
  }

  /// Comments, directives and strings become spaces.
  void blankNonCode() {
    for (size_t at = 0; (at = code.find_first_of("/#\"", at)) != std::string::npos;) {
      const StringRef rest = StringRef(code).substr(at);
      size_t length = 0;
      if (rest.starts_with("/*"))
        length = rest.split("*/").first.size() + 2;
      else if (rest.starts_with("//") || rest.starts_with('#'))
        length = rest.split('\n').first.size();
      else if (rest.starts_with('"'))
        length =
            rest.drop_front().take_until([](char c) { return c == '"' || c == '\n'; }).size() + 2;
      for (size_t index = at; index < std::min(at + length, code.size()); ++index)
        code[index] = code[index] == '\n' ? '\n' : ' ';
      ++at;
    }
  }

  std::string text;
  std::string code;
};

class Editor {
public:
  explicit Editor(const Kernel &design) : design(design) {}

  void editRegion(const Op &region, bool isBounded) {
    const Location first = region.tasks.front()->info->location;
    const auto isInFile = [&](const Task *task) {
      return task->info->location && task->info->location.file == first.file;
    };
    if (!llvm::all_of(region.tasks, isInFile))
      return;
    Source &source = sourceOf(first);
    std::set<size_t> places;
    for (const Task *task : region.tasks)
      places.insert(source.offsetOf(task->info->location));
    std::set<size_t> inRegion = places;
    if (region.location.file == first.file && inRegion.size() == 1)
      inRegion.insert(source.offsetOf(region.location));

    // Each statement of the region, and the tasks in it: an unrolled loop has several.
    std::set<std::pair<Text, Text>> tasks;
    for (const size_t place : places) {
      const std::optional<Text> statement = source.statementAt(place, inRegion);
      std::optional<Text> task = source.callAt(place);
      if (statement && !task && feedsBack(region) && source.isLoop(*statement))
        task = statement;
      if (!statement || !task)
        return;
      tasks.emplace(*statement, *task);
    }
    for (const auto &[statement, task] : tasks) {
      const char *start = source.isLoop(statement) && task != statement ? "startNow" : "start";
      source.insertions[statement.begin]["group"] =
          fmt::format("weir::sim::Tasks weirTasks{}; ", statement.begin);
      source.insertions[task.begin]["start"] =
          fmt::format("weirTasks{}.{}([&] {{ ", statement.begin, start);
      source.insertions[task.end]["end"] = " });";
    }
    for (const Task *task : region.tasks)
      for (const Channel *channel : usedChannels(task->body))
        if (isBounded && channel->port == nullptr && channel->location)
          bound(*channel);
  }

  Files files() const {
    Files edited;
    for (const auto &[path, source] : sources)
      if (!source.insertions.empty())
        edited[path] = source.edited();
    return edited;
  }

private:
  Source &sourceOf(Location location) {
    const std::string path(location.file);
    const auto found = sources.find(path);
    return found != sources.end() ? found->second
                                  : sources.emplace(path, readFile(path)).first->second;
  }

  void bound(const Channel &channel) {
    uint64_t depth = channel.requestedDepth.value_or(channel.depth);
    for (const Channel &built : design.channels)
      if (built.name == channel.name && built.location == channel.location)
        depth = built.depth;
    Source &source = sourceOf(channel.location);
    if (const std::optional<size_t> end =
            source.declarationEnd(channel.location.line, channel.name))
      source.insertions[*end]["bound " + channel.name] = fmt::format(
          " const bool weirBound{0}{1} = weir::sim::bound({1}, {2});", *end, channel.name, depth);
  }

  const Kernel &design;
  std::map<std::string, Source> sources;
};

} // namespace

bool needsConcurrentTasks(const Body &body) {
  bool found = false;
  walk(body.top, [&](const Op &op) { found |= polls(op) || feedsBack(op); });
  return found;
}

Files withConcurrentTasks(const Kernel &source, const Kernel &design) {
  Editor editor(design);
  walk(source.body->top, [&](const Op &op) {
    // Over unbounded streams a task runs to its end, as it would in order, unless it awaits an
    // answer.
    if (const bool isBounded = polls(op) && !sharesMemory(op); isBounded || feedsBack(op))
      editor.editRegion(op, isBounded);
  });
  return editor.files();
}

} // namespace weir::verify
