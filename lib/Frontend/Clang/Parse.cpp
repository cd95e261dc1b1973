#include "Parse.h"

#include "Frontend/Pragmas/Directives.h"
#include "Frontend/Pragmas/PragmaHandler.h"
#include "Unit.h"
#include "weir/Support/Installation.h"
#include "weir/Support/Output.h"

#include <clang/Basic/DiagnosticAST.h>
#include <clang/Driver/CreateInvocationFromArgs.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <fmt/format.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/Linker/Linker.h>

#include <sys/resource.h>

namespace weir::frontend {
namespace {

constexpr llvm::StringLiteral textFile = "weir-source.cpp";

constexpr const char *fixedArguments[] = {
    "-D__WEIR__=1", "-D__SYNTHESIS__=1", "-D__VITIS_HLS__=1", "-w", "-Wno-c++11-narrowing",
    "-Wno-register", "-fno-color-diagnostics",
    // The component library is made of kernels like the user's own.
    "--no-system-header-prefix=weir/components",
    // Unoptimised IR, with the bodies of all inline functions and nothing that only speeds a CPU.
    "-O1", "-U__OPTIMIZE__", "-U_FORTIFY_SOURCE", "-Xclang", "-disable-llvm-passes", "-Xclang",
    "-disable-lifetime-markers", "-Xclang", "-mno-constructor-aliases", "-fignore-exceptions",
    "-fno-strict-aliasing", "-fno-threadsafe-statics", "-fno-math-errno", "-fmerge-all-constants",
    "-fcx-limited-range", "-fno-builtin-sincos", "-fno-builtin-sincosf",
    // Endless loops stay, and each float operation rounds as written.
    "-fno-finite-loops", "-ffp-contract=off", "-gline-tables-only", "-fdebug-compilation-dir=.",
    // Clang would run each constexpr function without parameters once more, only to check it.
    "-Wno-invalid-constexpr", "-fconstexpr-steps=50000000", "-fbracket-depth=1024", "-Xclang",
    "-fexperimental-max-bitint-width=131072"};

/// Holds Clang's messages back, since an error inside a pragma leads to another attempt.
class Messages : public clang::DiagnosticConsumer {
public:
  Messages(const Program &source, RejectedPragmas &target) : program(source), rejected(target) {}

  void BeginSourceFile(const clang::LangOptions &language,
                       const clang::Preprocessor *preprocessor) override {
    printer.BeginSourceFile(language, preprocessor);
    macros = preprocessor;
  }

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic &info) override {
    DiagnosticConsumer::HandleDiagnostic(level, info);
    printer.HandleDiagnostic(level, info);
    if (!info.hasSourceManager())
      return;
    const Location where = toLocation(info.getSourceManager(), info.getLocation());
    if (info.getID() == clang::diag::note_constexpr_step_limit_exceeded)
      noteEndlessConstant(where);
    if (level < clang::DiagnosticsEngine::Error)
      return;
    lastError = where;
    llvm::SmallString<128> message;
    info.FormatDiagnostic(message);
    const auto pragma = llvm::find_if(program.pragmas, [&](const SourcePragma &each) {
      return each.location.file == where.file && each.location.line == where.line;
    });
    if (pragma == program.pragmas.end()) {
      if (!hasErrorInCode)
        noteVendorIp(message, where);
      hasErrorInCode |= level == clang::DiagnosticsEngine::Error;
      return;
    }
    rejected.try_emplace({where.file, where.line},
                         error("pragma-expression", where,
                               fmt::format("in pragma '{}': {}", pragma->name, message.c_str()))
                             .help("a pragma can name only what is declared before it"));
  }

  std::string text;
  /// Says more than `text` does.
  std::optional<Diagnostic> problem;
  bool hasErrorInCode = false;
  clang::LangOptions *languageInUse = nullptr;

private:
  /// Clang would evaluate it again wherever it is used, so it gets no more steps.
  void noteEndlessConstant(Location where) {
    if (problem)
      return;
    problem = error("size-limit", lastError,
                    fmt::format("this constant takes more than {} steps to compute",
                                unsigned{languageInUse->ConstexprStepLimit}))
                  .note(where, "still running here")
                  .help("check that its loops end, or split it into several constants");
    languageInUse->ConstexprStepLimit = 1;
  }

  /// weir's headers for AMD's IP declare none of it, so a use shows as an unknown name.
  void noteVendorIp(llvm::StringRef message, Location where) {
    const llvm::StringRef name = message.split('\'').second.split('\'').first;
    if (macros && macros->getMacroInfo(macros->getIdentifierInfo("WEIR_VENDOR_IP_INCLUDED")) &&
        (message.contains("in namespace 'hls'") || name.starts_with("ap_float")))
      problem = error("vendor-ip", where,
                      fmt::format("'{}' is not in weir's library, which has no hardware that only "
                                  "Vitis provides",
                                  name.str()))
                    .help("write the function in C++, or move it out of the kernel");
  }

  const Program &program;
  RejectedPragmas &rejected;
  Location lastError;
  const clang::Preprocessor *macros = nullptr;
  llvm::raw_string_ostream stream{text};
  clang::DiagnosticOptions options;
  clang::TextDiagnosticPrinter printer{stream, options};
};

class IncludeScanner : public clang::PPCallbacks {
public:
  IncludeScanner(clang::SourceManager &files, Unit &target) : sources(files), unit(target) {}

  void EmbedDirective(clang::SourceLocation, llvm::StringRef, bool,
                      clang::OptionalFileEntryRef file,
                      const clang::LexEmbedParametersResult &) override {
    if (file)
      unit.program.sourceFiles.push_back(file->getName().str());
  }

  void InclusionDirective(clang::SourceLocation, const clang::Token &, llvm::StringRef, bool,
                          clang::CharSourceRange, clang::OptionalFileEntryRef file, llvm::StringRef,
                          llvm::StringRef, const clang::Module *, bool,
                          clang::SrcMgr::CharacteristicKind kind) override {
    if (!file || clang::SrcMgr::isSystem(kind) || sources.hasFileInfo(*file))
      return;
    if (const auto buffer = sources.getFileManager().getBufferForFile(*file))
      if (const auto replaced = unit.scanner.scan((*buffer)->getBuffer()))
        sources.overrideFileContents(
            *file, llvm::MemoryBuffer::getMemBufferCopy(*replaced, file->getName()));
  }

private:
  clang::SourceManager &sources;
  Unit &unit;
};

class Action : public clang::ASTFrontendAction {
public:
  Action(Unit &target, const RejectedPragmas &known) : unit(target), rejected(known) {}

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &compiler,
                                                        llvm::StringRef) override {
    clang::Preprocessor &preprocessor = compiler.getPreprocessor();
    handlePragmas(preprocessor, unit.program, rejected,
                  compiler.getLangOpts().CPlusPlus ? unit.scanner.watch(preprocessor) : nullptr);
    if (compiler.getLangOpts().CPlusPlus) {
      preprocessor.setPredefines(fmt::format("extern \"C\" int {}(int);\n{}", tableFunction.str(),
                                             preprocessor.getPredefines()));
      preprocessor.addPPCallbacks(
          std::make_unique<IncludeScanner>(compiler.getSourceManager(), unit));
    }
    return createConsumer(compiler, unit);
  }

  void EndSourceFileAction() override {
    const clang::SourceManager &sources = getCompilerInstance().getSourceManager();
    for (auto file = sources.fileinfo_begin(); file != sources.fileinfo_end(); ++file)
      if (file->first.getName() != textFile)
        unit.program.sourceFiles.push_back(file->first.getName().str());
  }

private:
  Unit &unit;
  const RejectedPragmas &rejected;
};

std::vector<std::string> argumentsFor(const SourceOptions &options, const std::string &file) {
  const bool isC = file.ends_with(".c");
  const bool standardIsC = options.standard.find("++") == std::string::npos;
  std::vector<std::string> arguments = {clangPath().string(), "-x", isC ? "c" : "c++"};
  if (isC == standardIsC)
    arguments.push_back("-std=" + options.standard);
  llvm::append_range(arguments, fixedArguments);
  // An inline function of C need not be defined anywhere else.
  if (isC)
    arguments.emplace_back("-fgnu89-inline");
  if (!options.libraryFolder.empty())
    arguments.push_back("-isystem" + options.libraryFolder);
  // Only weir's own `ap_int.h` can become hardware, so no other may hide it.
  for (const std::string &folder : options.includeFolders)
    arguments.push_back((llvm::sys::fs::exists(folder + "/ap_int.h") ? "-idirafter" : "-I") +
                        folder);
  for (const std::string &define : options.defines)
    arguments.push_back("-D" + define);
  if (const auto own = options.fileFlags.find(file); own != options.fileFlags.end())
    llvm::append_range(arguments, own->second);
  arguments.push_back(file.starts_with('-') ? "./" + file : file);
  return arguments;
}

/// Taking the address of a template instance makes Clang resolve and instantiate it.
std::string instantiations(llvm::ArrayRef<std::string> tops) {
  std::string text;
  for (auto [index, top] : llvm::enumerate(tops))
    if (top.ends_with('>'))
      text += fmt::format("\nauto *{}{} = &{};", topVariablePrefix.str(), index, top);
  return text;
}

/// Clang and LLVM recurse over expressions, and generated kernels have long ones.
void enlargeStack() {
  constexpr rlim_t wanted = 96 << 20;
  if (rlimit limit{}; getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur < wanted) {
    limit.rlim_cur = std::min(wanted, limit.rlim_max);
    setrlimit(RLIMIT_STACK, &limit);
  }
}

void link(Program &program, std::unique_ptr<llvm::Module> module, const std::string &file) {
  if (!program.module) {
    program.module = std::move(module);
    return;
  }
  std::string cause;
  program.context.setDiagnosticHandlerCallBack(
      [](const llvm::DiagnosticInfo *info, void *text) {
        llvm::raw_string_ostream stream(*static_cast<std::string *>(text));
        llvm::DiagnosticPrinterRawOStream printer(stream);
        info->print(printer);
      },
      &cause);
  const bool failed = llvm::Linker::linkModules(*program.module, std::move(module));
  program.context.setDiagnosticHandlerCallBack(nullptr);
  if (failed)
    fail(error("duplicate-definition", Location::at(file, 1, 1), cause)
             .help("define it in one source only, or make it static"));
}

class Parser {
public:
  Parser(const SourceOptions &given, llvm::ArrayRef<std::string> names)
      : options(given), tops(names), files(given.files) {
    if (!options.text.empty())
      files.push_back(textFile.str());
  }

  std::unique_ptr<Program> run() {
    for (;;) {
      auto program = std::make_unique<Program>();
      program->signatures.resize(tops.size());
      scanner.tables.clear();
      if (llvm::all_of(files,
                       [&](const std::string &file) { return addFile(*program, options, file); }) &&
          addLibrary(*program, "math/libm.cpp", findMathCalls(*program->module)) &&
          addLibrary(*program, "detail/strings.cpp", findStringCalls(*program->module)))
        return program;
    }
  }

private:
  /// Compiles the parts of `hlslib/weir/` that define the functions of the C library in `names`.
  bool addLibrary(Program &program, const std::string &file, llvm::ArrayRef<std::string> names) {
    if (names.empty())
      return true;
    SourceOptions library{.libraryFolder = options.libraryFolder};
    for (const std::string &name : names)
      library.defines.push_back("WEIR_WANT_" + name);
    const std::string folder = options.libraryFolder + "/weir/";
    const bool isAdded = addFile(program, library, folder + file);
    for (const llvm::Function &function : *program.module)
      if (function.getSubprogram() && function.getSubprogram()->getFilename().starts_with(folder))
        program.libraryFiles.insert(function.getSubprogram()->getFilename());
    return isAdded;
  }

  /// A table that is still called for was not taken, and one may be the cause of an error.
  void declineTables(const llvm::Module *module, size_t first) {
    if (!module)
      for (size_t index = first; index < scanner.tables.size(); ++index)
        scanner.declined.insert(index);
    else if (const llvm::Function *function = module->getFunction(tableFunction))
      for (const llvm::User *call : function->users())
        scanner.declined.insert(llvm::cast<llvm::ConstantInt>(call->getOperand(0))->getZExtValue());
  }

  /// Returns false if everything must be parsed again.
  bool addFile(Program &program, const SourceOptions &flags, const std::string &file) {
    const size_t setbacks = rejected.size() + scanner.declined.size();
    const size_t firstTable = scanner.tables.size();
    Messages messages(program, rejected);
    Unit unit{program, &flags == &options ? tops : tops.take_front(0), scanner,
              files.size() == 1 && &flags == &options};
    if (auto invocation = createInvocation(flags, file, messages)) {
      clang::CompilerInstance compiler(std::move(invocation));
      messages.languageInUse = &compiler.getLangOpts();
      compiler.createVirtualFileSystem();
      compiler.createDiagnostics(&messages, false);
      compiler.setVerboseOutputStream(llvm::nulls());
      Action action(unit, rejected);
      compiler.ExecuteAction(action);
    }
    if (messages.problem || unit.problem)
      fail(messages.problem ? *messages.problem : *unit.problem);
    if (messages.hasErrorInCode && std::exchange(hasFewHeaders, false))
      return false;
    declineTables(unit.module.get(), firstTable);
    if (rejected.size() + scanner.declined.size() != setbacks)
      return false;
    if (messages.getNumErrors() != 0 || !unit.module) {
      llvm::errs() << messages.text;
      fail({});
    }
    link(program, std::move(unit.module), file);
    return true;
  }

  std::unique_ptr<clang::CompilerInvocation>
  createInvocation(const SourceOptions &flags, const std::string &file, Messages &messages) {
    const std::vector<std::string> arguments = argumentsFor(flags, file);
    std::vector<const char *> words;
    for (const std::string &argument : arguments)
      words.push_back(argument.c_str());
    if (hasFewHeaders)
      words.push_back("-DWEIR_FEW_HEADERS");
    clang::DiagnosticOptions driverOptions;
    auto invocation = clang::createInvocation(
        words, {.Diags = clang::CompilerInstance::createDiagnostics(
                    *llvm::vfs::getRealFileSystem(), driverOptions, &messages, false)});
    if (!invocation || messages.getNumErrors() != 0)
      return nullptr;
    invocation->getFrontendOpts().DisableFree = false;
    std::string text = file == textFile ? options.text : readFile(file);
    if (auto replaced = invocation->getLangOpts().CPlusPlus ? scanner.scan(text) : std::nullopt)
      text = std::move(*replaced);
    if (file == files.back())
      text += instantiations(tops);
    invocation->getPreprocessorOpts().addRemappedFile(
        arguments.back(), llvm::MemoryBuffer::getMemBufferCopy(text, file).release());
    return invocation;
  }

  const SourceOptions &options;
  llvm::ArrayRef<std::string> tops;
  std::vector<std::string> files;
  RejectedPragmas rejected;
  TableScanner scanner;
  /// Until an error shows that the source may count on what `ap_int.h` can bring along.
  bool hasFewHeaders = true;
};

} // namespace

std::unique_ptr<Program> parse(const SourceOptions &options, llvm::ArrayRef<std::string> tops,
                               Diagnostics &diagnostics) {
  enlargeStack();
  std::unique_ptr<Program> program = Parser(options, tops).run();
  for (auto [signature, name] : llvm::zip(program->signatures, tops))
    if (!signature)
      fail(error("top-not-found",
                 options.files.empty() ? Location() : Location::at(options.files.front(), 1, 1),
                 fmt::format("the sources define no function '{}'", name))
               .help("as the top, name a function that is not a member of a class, with "
                     "its arguments if it is a template"));
  for (const SourcePragma &pragma : program->pragmas)
    if (pragma.isOutsideFunction)
      diagnostics.report(error("pragma-outside-function", pragma.location,
                               fmt::format("pragma '{}' is not inside a function", pragma.name))
                             .help("move it into the braces of the function that it concerns"));
  for (const WrittenDirective &directive : options.directives)
    addDirective(directive, *program);
  for (const std::string &file : options.directiveFiles)
    readDirectives(file, *program, diagnostics);
  llvm::sort(program->sourceFiles);
  program->sourceFiles.erase(llvm::unique(program->sourceFiles), program->sourceFiles.end());
  return program;
}

} // namespace weir::frontend
