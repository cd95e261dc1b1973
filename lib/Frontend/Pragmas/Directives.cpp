#include "Directives.h"

#include "Frontend/Prepare/Steps.h"

#include <fmt/format.h>
#include <llvm/IR/InstIterator.h>

namespace weir::frontend {
namespace {

using llvm::StringRef;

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

void addDirective(const WrittenDirective &written, Program &program) {
  Directive &directive = program.directives.emplace_back();
  directive.pragma = program.pragmas.size();
  SourcePragma &pragma = program.pragmas.emplace_back();
  pragma.location = written.location;
  pragma.isDirective = true;
  pragma.isOwn = StringRef(written.name).equals_insensitive("transform");
  pragma.setName(written.name);
  const char *subjectKey = pragma.name == "interface"    ? "port"
                           : pragma.name == "allocation" ? "instances"
                                                         : "variable";
  for (llvm::ArrayRef words = written.words; !words.empty(); words = words.drop_front()) {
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
  // Vivado HLS leaves the port out when it saves a directive about the block as a whole.
  if (pragma.name == "interface" && !pragma.find("port") &&
      (StringRef(pragma.word("mode")).starts_with("ap_ctrl_") ||
       pragma.word("mode") == "s_axilite"))
    pragma.addOption("port", "return");
  for (const PragmaOption &option : pragma.options)
    if (int64_t number = 0;
        option.kind == PragmaOption::Kind::Number && StringRef(option.text).getAsInteger(0, number))
      pragma.reject("malformed-pragma", fmt::format("'{}' is not a number", option.text),
                    "write the number itself, or compute it with Tcl's expr");
  pragma.finish();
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
