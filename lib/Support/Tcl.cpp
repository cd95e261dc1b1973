#include "weir/Support/Tcl.h"

#include <fmt/format.h>
#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>

#define USE_TCL_STUBS
#include <tcl.h>

#include <clocale>
#include <csignal>
#include <dlfcn.h>

namespace weir {
namespace {

[[noreturn]] void failToLoad(std::string_view cause) {
  fail(error("missing-program", {}, fmt::format("Tcl cannot be loaded: {}", cause))
           .help("install it with 'apt-get install libtcl" TCL_VERSION "'"),
       ExitCode::Usage);
}

/// Returns the function that makes interpreters. All others are reached through one of those.
auto *loadLibrary() {
  void *library = dlopen("libtcl" TCL_VERSION ".so", RTLD_LAZY);
  if (library == nullptr)
    failToLoad(dlerror());
  // Tcl's start changes both for the whole process.
  struct sigaction onBrokenPipe{};
  sigaction(SIGPIPE, nullptr, &onBrokenPipe);
  const std::string locale = std::setlocale(LC_ALL, nullptr);
  reinterpret_cast<void (*)(const char *)>(dlsym(library, "Tcl_FindExecutable"))(nullptr);
  std::setlocale(LC_ALL, locale.c_str());
  sigaction(SIGPIPE, &onBrokenPipe, nullptr);
  return reinterpret_cast<Tcl_Interp *(*)()>(dlsym(library, "Tcl_CreateInterp"));
}

/// Tcl holds text in a variant of UTF-8.
Tcl_Obj *toObject(std::string_view text) {
  Tcl_DString buffer;
  Tcl_ExternalToUtfDString(nullptr, text.data(), static_cast<int>(text.size()), &buffer);
  Tcl_Obj *object = Tcl_NewStringObj(Tcl_DStringValue(&buffer), Tcl_DStringLength(&buffer));
  Tcl_DStringFree(&buffer);
  return object;
}

Tcl_Obj *toList(const Tcl::Words &words) {
  Tcl_Obj *list = Tcl_NewListObj(0, nullptr);
  for (const std::string &word : words)
    Tcl_ListObjAppendElement(nullptr, list, toObject(word));
  return list;
}

std::string toText(Tcl_Obj *object) {
  Tcl_DString buffer;
  Tcl_UtfToExternalDString(nullptr, Tcl_GetString(object), -1, &buffer);
  std::string text(Tcl_DStringValue(&buffer), Tcl_DStringLength(&buffer));
  Tcl_DStringFree(&buffer);
  return text;
}

Tcl::Words toWords(int count, Tcl_Obj *const *objects) {
  Tcl::Words words;
  for (Tcl_Obj *object : llvm::ArrayRef(objects, count))
    words.push_back(toText(object));
  return words;
}

/// Holds a reference to an object.
struct Held {
  explicit Held(Tcl_Obj *held) : object(held) { Tcl_IncrRefCount(object); }
  Held(const Held &) = delete;
  Held &operator=(const Held &) = delete;
  ~Held() { Tcl_DecrRefCount(object); }

  Tcl_Obj *object;
};

std::string valueOf(const Tcl::Words &dictionary, std::string_view key) {
  for (size_t index = 0; index + 1 < dictionary.size(); index += 2)
    if (dictionary[index] == key)
      return dictionary[index + 1];
  return "";
}

} // namespace

struct Tcl::Command {
  Tcl &owner;
  Handler handler;

  /// No exception may cross Tcl's own frames.
  static int invoke(void *data, Tcl_Interp *interpreter, int count, Tcl_Obj *const *objects) {
    Command &command = *static_cast<Command *>(data);
    try {
      Tcl_SetObjResult(interpreter, toObject(command.handler(toWords(count, objects))));
      return TCL_OK;
    } catch (const Error &raised) {
      Tcl_SetObjResult(interpreter, toObject(raised.message));
      if (!raised.code.empty())
        Tcl_SetObjErrorCode(interpreter, toList(raised.code));
      return TCL_ERROR;
    } catch (...) {
      command.owner.pending = std::current_exception();
      Tcl_CancelEval(interpreter, nullptr, nullptr, TCL_CANCEL_UNWIND);
      return TCL_OK;
    }
  }
};

Tcl::Tcl() {
  static auto *const create = loadLibrary();
  interpreter = create();
  if (Tcl_InitStubs(interpreter, TCL_VERSION, 0) == nullptr)
    failToLoad("it is not version " TCL_VERSION);
  Tcl_SetSystemEncoding(interpreter, "utf-8");
  if (Tcl_Init(interpreter) != TCL_OK)
    failToLoad(Tcl_GetStringResult(interpreter));
}

Tcl::Tcl(Tcl_Interp *child) : interpreter(child) {}

Tcl::~Tcl() { Tcl_DeleteInterp(interpreter); }

std::unique_ptr<Tcl> Tcl::makeSafeChild(unsigned seconds) {
  Tcl_Interp *child = Tcl_CreateSlave(interpreter, "safe", /*isSafe=*/1);
  if (child == nullptr)
    failToLoad(Tcl_GetStringResult(interpreter));
  Tcl_Time deadline;
  Tcl_GetTime(&deadline);
  deadline.sec += seconds;
  Tcl_LimitSetTime(child, &deadline);
  Tcl_LimitTypeSet(child, TCL_LIMIT_TIME);
  return std::unique_ptr<Tcl>(new Tcl(child));
}

bool Tcl::isOutOfTime() const { return Tcl_LimitExceeded(interpreter) != 0; }

void Tcl::define(const std::string &name, Handler handler) {
  commands.push_back(std::make_unique<Command>(Command{*this, std::move(handler)}));
  Tcl_CreateObjCommand(interpreter, name.c_str(), Command::invoke, commands.back().get(), nullptr);
}

std::string Tcl::resultOf(int status) {
  if (pending)
    std::rethrow_exception(pending);
  std::string result = toText(Tcl_GetObjResult(interpreter));
  if (status != TCL_ERROR)
    return result;
  const Words options = splitList(toText(Held(Tcl_GetReturnOptions(interpreter, status)).object));
  Error raised(std::move(result), splitList(valueOf(options, "-errorcode")));
  const std::string trace = valueOf(options, "-errorinfo");
  const llvm::Regex place(R"re(^ *\(file "(.*)" line ([0-9]+)\)$)re", llvm::Regex::Newline);
  if (llvm::SmallVector<llvm::StringRef> parts; place.match(trace, &parts))
    raised.location = Location::at(parts[1], std::stoul(parts[2].str()), 1);
  throw std::move(raised);
}

std::string Tcl::call(const Words &words) {
  return resultOf(Tcl_EvalObjEx(interpreter, Held(toList(words)).object, 0));
}

std::string Tcl::evaluate(std::string_view script) {
  return resultOf(Tcl_EvalObjEx(interpreter, Held(toObject(script)).object, TCL_EVAL_DIRECT));
}

std::pair<size_t, size_t> Tcl::measureCommand(std::string_view script) const {
  Tcl_Parse parse;
  const int status =
      Tcl_ParseCommand(nullptr, script.data(), static_cast<int>(script.size()), 0, &parse);
  const size_t lead = parse.commandStart != nullptr ? parse.commandStart - script.data() : 0;
  if (status != TCL_OK)
    return {lead, script.size() - lead};
  Tcl_FreeParse(&parse);
  return {lead, parse.commandSize};
}

Tcl::Words Tcl::splitList(const std::string &list) const {
  const Held held(toObject(list));
  int count = 0;
  Tcl_Obj **elements = nullptr;
  if (Tcl_ListObjGetElements(nullptr, held.object, &count, &elements) != TCL_OK)
    return {list};
  return toWords(count, elements);
}

std::string Tcl::joinList(const Words &elements) const {
  return toText(Held(toList(elements)).object);
}

Tcl::Words Tcl::frames(const std::string &key) {
  Words values;
  for (int level = std::stoi(call({"::tcl::info::frame"})); level > 0; --level)
    values.push_back(valueOf(splitList(call({"::tcl::info::frame", std::to_string(level)})), key));
  return values;
}

Location Tcl::location() {
  for (const auto &[file, line] : llvm::zip(frames("file"), frames("line")))
    if (!file.empty() && !line.empty())
      return Location::at(file, std::stoi(line), 1);
  return {};
}

Tcl::Words Tcl::runningCommands() { return frames("cmd"); }

} // namespace weir
