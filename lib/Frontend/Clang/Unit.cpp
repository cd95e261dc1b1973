#include "Unit.h"

#include "Annotate.h"
#include "Frontend/Pragmas/PragmaHandler.h"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/GlobalDecl.h>
#include <clang/CodeGen/CodeGenABITypes.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <fmt/format.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

namespace weir::frontend {
namespace {

using llvm::dyn_cast;

/// Sees each declaration before the code generator does, and the module after it.
class Collector : public clang::ASTConsumer {
public:
  Collector(clang::CompilerInstance &compiler, clang::CodeGenerator &code, Unit &target)
      : ast(compiler.getASTContext()), generator(code), unit(target), program(target.program),
        types(compiler, program.shapes), annotator(program, types, target.scanner.tables),
        firstPragma(program.pragmas.size()) {}

  bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
    for (clang::Decl *declaration : group)
      visit(*declaration);
    return true;
  }

  void HandleInlineFunctionDefinition(clang::FunctionDecl *function) override { visit(*function); }

  void HandleTagDeclDefinition(clang::TagDecl *tag) override {
    auto *record = dyn_cast<clang::RecordDecl>(tag);
    if (!record || record->isDependentType() || record->isInvalidDecl())
      return;
    if (const auto *instance = dyn_cast<clang::CXXRecordDecl>(record))
      countInstance(instance->getTemplateInstantiationPattern());
    keepMembersApart(ast.getCanonicalTagType(record));
    if (record->getIdentifier())
      unconverted[record->getName()].push_back(record);
  }

  void HandleTranslationUnit(clang::ASTContext &) override {
    if (ast.getDiagnostics().hasErrorOccurred())
      return;
    for (auto [index, top] : tops)
      recordSignature(index, *top);
  }

  /// Runs when the code is complete.
  void describeModule() {
    llvm::Module *module = generator.GetModule();
    if (!module || ast.getDiagnostics().hasErrorOccurred())
      return;
    for (llvm::GlobalVariable &global : module->globals())
      if (const auto *variable = llvm::dyn_cast_or_null<clang::VarDecl>(
              generator.GetDeclForMangledName(global.getName())))
        program.attach(global, annotator.describe(*variable));
    attachStaticLocals(*module);
    for (llvm::GlobalVariable &global : module->globals())
      if (const Variable *variable = program.variableOf(global);
          variable && !variable->contents.empty())
        global.replaceInitializer(
            llvm::ConstantDataArray::get(program.context, variable->contents));
    for (llvm::Function &function : *module)
      describeFunction(function);
    unit.module = generator.ReleaseModule();
  }

private:
  void visit(clang::Decl &declaration) {
    if (ast.getDiagnostics().hasErrorOccurred() || declaration.isTemplated())
      return;
    if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl>(declaration))
      for (clang::Decl *member : llvm::cast<clang::DeclContext>(declaration).decls())
        visit(*member);
    else if (auto *function = dyn_cast<clang::FunctionDecl>(&declaration))
      visitFunction(*function);
    else if (auto *variable = dyn_cast<clang::VarDecl>(&declaration))
      visitGlobal(*variable);
  }

  /// A template that doubles at each level would be slow to fill the memory budget.
  void countInstance(const clang::NamedDecl *pattern) {
    if (!pattern || ++instances[pattern] != maxInstances + 1)
      return;
    clang::DiagnosticsEngine &messages = ast.getDiagnostics();
    messages.Report(pattern->getLocation(),
                    messages.getCustomDiagID(clang::DiagnosticsEngine::Fatal,
                                             "%0 has more than %1 instances; use a loop instead "
                                             "of recursion over templates [size-limit]"))
        << pattern << maxInstances;
  }

  void visitGlobal(clang::VarDecl &variable) {
    annotator.takeTable(variable);
    annotator.takeNpy(variable);
    llvm::StringRef name = variable.getIdentifier() ? variable.getName() : "";
    unsigned index = 0;
    if (name.consume_front(topVariablePrefix) && !name.getAsInteger(10, index))
      if (auto *top = llvm::dyn_cast_or_null<clang::FunctionDecl>(
              variable.getInit()->getReferencedDeclOfCallee()))
        tops.emplace_back(index, top);
  }

  void visitFunction(clang::FunctionDecl &function) {
    if (!function.doesThisDeclarationHaveABody() || !function.getBody())
      return;
    countInstance(function.getTemplateInstantiationPattern());
    // The class of a lambda is not announced like others.
    keepMembersApart(function.getReturnType());
    for (const clang::ParmVarDecl *parameter : function.parameters())
      keepMembersApart(parameter->getType());
    bool isTop = false;
    for (auto [index, name] : llvm::enumerate(unit.tops))
      if (isNamed(function, name)) {
        isTop = true;
        tops.emplace_back(index, &function);
        function.addAttr(clang::UsedAttr::CreateImplicit(ast));
        for (clang::ParmVarDecl *parameter : function.parameters())
          annotator.annotate(*parameter);
      }
    if (!isTop && unit.isAlone && ast.getLangOpts().CPlusPlus)
      function.setImplicitlyInline();
    if (!ast.getSourceManager().isInSystemHeader(function.getLocation()) || hasPragmas(function))
      annotator.annotate(function);
  }

  bool hasPragmas(const clang::FunctionDecl &function) {
    for (; firstPragma < program.pragmas.size(); ++firstPragma)
      filesWithPragmas.insert(program.pragmas[firstPragma].location.file);
    return !filesWithPragmas.empty() &&
           filesWithPragmas.contains(
               toLocation(ast.getSourceManager(), function.getBody()->getBeginLoc()).file);
  }

  static bool isNamed(const clang::FunctionDecl &function, llvm::StringRef name) {
    if (!function.getIdentifier() || !name.ends_with(function.getName()) ||
        llvm::isa<clang::CXXMethodDecl>(function) || function.isTemplateInstantiation())
      return false;
    name.consume_front("::");
    return name == function.getQualifiedNameAsString() ||
           (name == function.getName() &&
            !function.getASTContext().getSourceManager().isInSystemHeader(function.getLocation()));
  }

  void recordSignature(unsigned index, clang::FunctionDecl &declared) {
    clang::FunctionDecl *top = declared.getDefinition();
    if (!top)
      return;
    Signature signature = readSignature(*top, types);
    signature.symbol = generator.GetMangledName(top).str();
    for (auto [parameter, variable] : llvm::zip(signature.parameters, top->parameters()))
      parameter.variable = annotator.annotate(*variable);
    std::optional<Signature> &slot = program.signatures[index];
    if (slot && slot->symbol != signature.symbol)
      unit.problem = error("ambiguous-top", signature.location,
                           fmt::format("more than one function is named '{}'", unit.tops[index]))
                         .note(slot->location, "another is here")
                         .help("qualify the name given to --top, or rename one function");
    slot = std::move(signature);
  }

  void attachStaticLocals(llvm::Module &module) {
    llvm::GlobalVariable *list = module.getNamedGlobal("llvm.global.annotations");
    if (!list)
      return;
    for (llvm::Value *operand : list->getInitializer()->operands()) {
      const auto *entry = llvm::cast<llvm::ConstantStruct>(operand);
      if (const auto index = annotatedVariable(*entry->getOperand(1)))
        program.attach(*entry->getOperand(0), *index);
    }
    list->eraseFromParent();
  }

  void describeFunction(llvm::Function &function) {
    const auto *declared = llvm::dyn_cast_or_null<clang::FunctionDecl>(
        generator.GetDeclForMangledName(function.getName()));
    if (declared && function.getSubprogram() &&
        ast.getSourceManager().isInSystemHeader(declared->getLocation()))
      program.libraryFiles.insert(function.getSubprogram()->getFilename());
    if (declared && function.getName().starts_with(intrinsicPrefix)) {
      const clang::QualType operand = declared->getTemplateSpecializationArgs()->get(0).getAsType();
      program.attach(function, program.addVariable({.name = declared->getNameAsString(),
                                                    .shape = types.shapeOf(operand)}));
    }
    if (function.empty())
      return;
    for (llvm::Instruction &instruction : function.getEntryBlock())
      if (auto *local = dyn_cast<llvm::AllocaInst>(&instruction); local && holdsMembers(*local))
        program.attach(*local, temporaryOf(local->getAllocatedType()));
  }

  /// An array of bytes is how Clang stores a wide `_BitInt`.
  static bool holdsMembers(const llvm::AllocaInst &local) {
    const llvm::Type *type = local.getAllocatedType();
    return type->isStructTy() ||
           (type->isArrayTy() && !type->getArrayElementType()->isIntegerTy(8));
  }

  unsigned temporaryOf(llvm::Type *type) {
    if (auto found = temporaries.find(type); found != temporaries.end())
      return found->second;
    const Shape *shape =
        program.shapes.fromIrType(type, generator.GetModule()->getDataLayout(),
                                  [&](llvm::Type *member) { return shapeOfStruct(*member); });
    return temporaries[type] = program.addVariable({.shape = shape, .mayBeUninitialised = true});
  }

  /// Clang maps only from a class to its IR type, so the classes of that name are converted.
  const Shape *shapeOfStruct(llvm::Type &type) {
    if (llvm::cast<llvm::StructType>(type).isLiteral())
      return nullptr;
    llvm::StringRef name = type.getStructName().split('.').second;
    name = name.substr(name.rfind(':') + 1).split('.').first;
    for (const clang::RecordDecl *record : std::exchange(unconverted[name], {})) {
      const clang::QualType source = ast.getCanonicalTagType(record);
      records[clang::CodeGen::convertTypeForMemory(generator.CGM(), source)] = source;
    }
    const clang::QualType source = records.lookup(&type);
    return source.isNull() ? nullptr : types.shapeOf(source);
  }

  static constexpr llvm::StringLiteral intrinsicPrefix = "_ZN4weir9intrinsic";
  static constexpr unsigned maxInstances = 100'000;

  clang::ASTContext &ast;
  clang::CodeGenerator &generator;
  Unit &unit;
  Program &program;
  AstTypes types;
  Annotator annotator;
  std::vector<std::pair<unsigned, clang::FunctionDecl *>> tops;
  size_t firstPragma;
  llvm::StringSet<> filesWithPragmas;
  llvm::StringMap<std::vector<const clang::RecordDecl *>> unconverted;
  llvm::DenseMap<llvm::Type *, clang::QualType> records;
  llvm::DenseMap<llvm::Type *, unsigned> temporaries;
  llvm::DenseMap<const clang::NamedDecl *, unsigned> instances;
};

class Finisher : public clang::ASTConsumer {
public:
  explicit Finisher(Collector &target) : collector(target) {}
  void HandleTranslationUnit(clang::ASTContext &) override { collector.describeModule(); }

private:
  Collector &collector;
};

} // namespace

std::unique_ptr<clang::ASTConsumer> createConsumer(clang::CompilerInstance &compiler, Unit &unit) {
  auto generator = clang::CreateLLVMCodeGen(compiler, "kernel", unit.program.context);
  auto collector = std::make_unique<Collector>(compiler, *generator, unit);
  auto finisher = std::make_unique<Finisher>(*collector);
  std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
  consumers.push_back(std::move(collector));
  consumers.push_back(std::move(generator));
  consumers.push_back(std::move(finisher));
  return std::make_unique<clang::MultiplexConsumer>(std::move(consumers));
}

} // namespace weir::frontend
