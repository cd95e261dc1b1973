#include "Concurrency.h"

#include "weir/Support/Output.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace weir::verify {
namespace {

using llvm::StringRef;

bool polls(const Op &region) {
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

/// One file, and what is to be put into it.
class Source {
public:
  explicit Source(std::string contents) : text(std::move(contents)), code(text) { blankNonCode(); }

  /// Where the statement that holds a call begins, and where it has ended.
  std::optional<std::pair<size_t, size_t>> callStatementAt(Location location) const {
    const size_t call = lineStart(location.line) + std::max(location.column, 1U) - 1;
    const size_t end = code.find(';', call);
    if (end == std::string::npos)
      return std::nullopt;
    const size_t begin = code.find_first_not_of(" \t\r\n", code.find_last_of(";{}", call) + 1);
    const StringRef before = StringRef(code).slice(begin, call);
    const StringRef rest = StringRef(code).slice(call, end).rtrim();
    const bool isPlain = before.empty() || (before.ends_with('.') && !before.contains(' '));
    if (!isPlain || !rest.ends_with(')') || rest.count('(') != rest.count(')') ||
        rest.contains('{'))
      return std::nullopt;
    return std::pair(begin, end + 1);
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
    std::vector<std::tuple<Source *, size_t, size_t>> calls;
    for (const Task *task : region.tasks) {
      const Location location = task->info->location;
      const auto statement = location ? sourceOf(location).callStatementAt(location) : std::nullopt;
      if (!statement)
        return;
      calls.emplace_back(&sourceOf(location), statement->first, statement->second);
    }
    for (const auto &[source, begin, end] : calls) {
      source->insertions[begin]["start"] = fmt::format("weir::sim::Task weirTask{}([&] {{ ", begin);
      source->insertions[end]["end"] = " });";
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
