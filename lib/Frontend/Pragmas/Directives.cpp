#include "Directives.h"

#include "Frontend/Prepare/Steps.h"
#include "weir/Support/Output.h"

#include <fmt/format.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Support/Path.h>

namespace weir::frontend {
namespace {

using llvm::StringRef;
using Words = std::vector<std::string>;

constexpr unsigned maxSourceDepth = 16;

/// Splits a script into commands and words, by Tcl's rules but without its substitutions.
class CommandReader {
public:
  explicit CommandReader(StringRef text) : rest(text) {}

  /// Empty at the end.
  Words next() {
    Words words;
    while (!rest.empty()) {
      if (rest.consume_front("\\\n") || rest.consume_front("\\\r\n") ||
          rest.consume_front("\\\r")) {
        ++line;
      } else if (endsCommand() && !words.empty()) {
        break;
      } else if (llvm::isSpace(rest.front()) || rest.front() == ';') {
        take();
      } else if (rest.front() == '#') {
        rest = rest.drop_until([](char c) { return c == '\n' || c == '\r'; });
      } else {
        firstLine = words.empty() ? line : firstLine;
        words.push_back(takeWord());
      }
    }
    return words;
  }

  unsigned firstLine = 1;

private:
  bool endsCommand() const { return StringRef("\n\r;").contains(rest.front()); }

  char take() {
    const char c = rest.front();
    rest = rest.drop_front();
    line += c == '\n' || (c == '\r' && !rest.starts_with("\n"));
    return c;
  }

  std::string takeWord() {
    std::string word;
    bool isQuoted = false;
    for (int depth = 0; !rest.empty();) {
      if (!isQuoted && depth == 0 &&
          (llvm::isSpace(rest.front()) || endsCommand() || rest.starts_with("\\\n")))
        break;
      const char c = take();
      const bool wasInBraces = depth > 0;
      if (!isQuoted)
        depth += c == '{' ? 1 : c == '}' && wasInBraces ? -1 : 0;
      if (c == '"' && depth == 0)
        isQuoted = !isQuoted;
      else if (wasInBraces == (depth > 0))
        word += c;
    }
    return word;
  }

  StringRef rest;
  unsigned line = 1;
};

void addDirective(Program &program, StringRef name, llvm::ArrayRef<std::string> words,
                  Location where) {
  Directive &directive = program.directives.emplace_back();
  directive.pragma = program.pragmas.size();
  SourcePragma &pragma = program.pragmas.emplace_back();
  pragma.location = where;
  pragma.isDirective = true;
  pragma.setName(name);
  const char *subjectKey = pragma.name == "interface"    ? "port"
                           : pragma.name == "allocation" ? "instances"
                                                         : "variable";
  for (; !words.empty(); words = words.drop_front()) {
    StringRef word = words.front();
    if (word.consume_front("-")) {
      const bool hasValue = !pragma.acceptsBare(word) && words.size() > 1;
      words = words.drop_front(hasValue);
      pragma.addOption(word, hasValue ? std::optional(words.front()) : std::nullopt);
    } else if (word.contains('=')) {
      pragma.addOption(word.split('=').first, word.split('=').second.str());
    } else if (directive.function.empty()) {
      directive.function = word.split('/').first;
      directive.label = word.substr(word.rfind('/')).drop_while([](char c) { return c == '/'; });
    } else if (pragma.acceptsBare(word) && (words.size() > 1 || pragma.find(subjectKey) ||
                                            !pragma.takesExpression(subjectKey))) {
      pragma.addOption(word, std::nullopt);
    } else {
      pragma.addOption(subjectKey, word.str());
    }
  }
  if (directive.function.empty())
    pragma.reject("malformed-pragma", "this directive names no function",
                  "add FUNCTION or FUNCTION/LABEL");
  for (const PragmaOption &option : pragma.options)
    if (int64_t number = 0;
        option.kind == PragmaOption::Kind::Number && StringRef(option.text).getAsInteger(0, number))
      pragma.reject("malformed-pragma", fmt::format("'{}' is not a number", option.text),
                    "write the number itself: weir does not run Tcl");
  pragma.finish();
}

/// Whether it is one of Vitis' global options that change the hardware.
bool isSetting(StringRef command) {
  return (command.consume_front("config_") || command.consume_front("syn.")) &&
         llvm::is_contained({"array_partition", "compile", "dataflow", "interface", "op", "rtl",
                             "schedule", "storage", "unroll"},
                            command.take_until([](char c) { return c == '.' || c == '='; }));
}

void readScript(const std::string &file, Program &program, Diagnostics &diagnostics,
                unsigned depth) {
  const std::string text = readFile(file);
  if (text.find('\0') != std::string::npos)
    fail(error("directives-encoding", Location::at(file, 1, 1), "this file is not UTF-8 text")
             .help("save it as UTF-8"));
  StringRef script = text;
  script.consume_front("\xEF\xBB\xBF");
  program.sourceFiles.push_back(file);
  CommandReader reader(script);
  for (Words words = reader.next(); !words.empty(); words = reader.next()) {
    const Location where = Location::at(file, reader.firstLine, 1);
    const std::string command = words.front();
    StringRef name = command;
    if (name.consume_front_insensitive("set_directive_")) {
      addDirective(program, name, llvm::ArrayRef(words).drop_front(), where);
    } else if (name.consume_front_insensitive("syn.directive.")) {
      // The `=` after the name may have spaces around it.
      words.front() = name.split('=').second;
      if (!name.contains('=') && words.size() > 1)
        words[1] = StringRef(words[1]).ltrim('=');
      llvm::erase(words, "");
      addDirective(program, name.split('=').first, words, where);
    } else if (name == "source" && words.size() == 2) {
      if (depth == maxSourceDepth)
        fail(error("nesting-limit", where, "this script sources itself").help("remove the cycle"));
      llvm::SmallString<128> path(words[1]);
      llvm::sys::path::make_absolute(llvm::sys::path::parent_path(file), path);
      readScript(path.str().str(), program, diagnostics, depth + 1);
    } else if (isSetting(name)) {
      diagnostics.report(warning("setting-ignored", where, "weir does not act on this option")
                             .help("ask for the same with a directive for each loop or variable"));
    } else if (llvm::any_of(words,
                            [](StringRef word) { return word.contains("set_directive_"); })) {
      diagnostics.report(
          warning("setting-ignored", where,
                  "weir does not run Tcl, so it skips the directives inside this command")
              .help("move them out of it"));
    }
  }
}

/// Places a directive in one function, as if it had been written there as a pragma.
class Placement {
public:
  Placement(Lifting &owner, llvm::Function &target, const Directive &given)
      : lifting(owner), program(owner.program), function(target), directive(given),
        pragma(program.pragmas[given.pragma]), builder(program.context) {}

  bool run() {
    llvm::BasicBlock &entry = function.getEntryBlock();
    builder.SetInsertPoint(pragma.find("variable") ? entry.getTerminator()
                                                   : &*entry.getFirstNonPHIOrDbgOrAlloca());
    int scope = &function == &lifting.top ? TopScope : FunctionScope;
    for (llvm::CallInst *loop : findMarkers(function, Marker::Loop))
      if (!directive.label.empty() &&
          program.loops[constantArgument(*loop, 0)].label == directive.label) {
        pragma.loop = scope = constantArgument(*loop, 0);
        builder.SetInsertPoint(bodyOf(*loop)->getNextNode());
      }
    if (!directive.label.empty() && scope < 0)
      return false;
    arguments = {builder.getInt32(directive.pragma), builder.getInt32(scope)};
    for (const PragmaOption &option : pragma.options) {
      if (int64_t number = 0; option.kind == PragmaOption::Kind::Number &&
                              !StringRef(option.text).getAsInteger(0, number))
        arguments.push_back(builder.getInt64(number));
      if (option.kind == PragmaOption::Kind::Variable && !addVariable(option.text))
        return false;
    }
    createMarker(builder, Marker::Pragma, nullptr, arguments);
    return true;
  }

private:
  static llvm::Instruction *bodyOf(llvm::CallInst &loop) {
    for (llvm::BasicBlock *next : llvm::successors(loop.getParent()))
      for (llvm::Instruction &instruction : *next)
        if (markerOf(instruction) == Marker::Body)
          return &instruction;
    return &loop;
  }

  llvm::Value *findStorage(StringRef name) const {
    const auto isNamed = [&](const llvm::Value &storage) {
      const Variable *variable = program.variableOf(storage);
      return variable && variable->name == name && !variable->port;
    };
    for (llvm::Instruction &local : function.getEntryBlock())
      if (isNamed(local))
        return &local;
    llvm::Value *found = nullptr;
    for (llvm::GlobalVariable &global : lifting.module().globals())
      if (isNamed(global) && (!found || llvm::any_of(accessesOf(global), [&](auto *access) {
            return access->getFunction() == &function;
          })))
        found = &global;
    return found;
  }

  bool addVariable(StringRef path) {
    llvm::Value *address = findStorage(path.split('.').first);
    if (!address)
      return false;
    const Variable &variable = *program.variableOf(*address);
    const Shape *shape = variable.referent ? variable.referent : variable.shape;
    if (variable.referent)
      address = builder.CreateLoad(builder.getPtrTy(), address);
    while (!(path = path.split('.').second).empty()) {
      const auto field = llvm::find_if(
          shape->fields, [&](auto &each) { return each.name == path.split('.').first; });
      if (field == shape->fields.end())
        return false;
      address = builder.CreatePtrAdd(address, builder.getInt64(field->byteOffset));
      shape = field->shape;
    }
    arguments.append({address, builder.getInt64(pragmaSizeOf(*shape))});
    return true;
  }

  Lifting &lifting;
  Program &program;
  llvm::Function &function;
  const Directive &directive;
  SourcePragma &pragma;
  llvm::IRBuilder<> builder;
  llvm::SmallVector<llvm::Value *> arguments;
};

} // namespace

void readDirectives(const std::string &file, Program &program, Diagnostics &diagnostics) {
  readScript(file, program, diagnostics, 0);
}

void placeDirectives(Lifting &lifting, llvm::Function &function) {
  if (lifting.program.directives.empty())
    return;
  const std::string name = plainName(function);
  for (Directive &directive : lifting.program.directives)
    if (StringRef(directive.function).substr(StringRef(directive.function).rfind(':') + 1) == name)
      directive.isPlaced |= Placement(lifting, function, directive).run();
}

} // namespace weir::frontend
