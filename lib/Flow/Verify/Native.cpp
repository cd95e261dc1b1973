#include "Native.h"

#include "weir/Emit/Testbench.h"
#include "weir/Support/Parallel.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

namespace weir::verify {
namespace {

/// Also for the step from instrumented bitcode to an object.
Words codeFlags() { return {"-O1", "-fPIC", "-ffp-contract=off"}; }

/// Gives C++ the meaning that it has in hardware: sums wrap, each floating-point operation rounds,
/// an endless loop stays, and a scalar that was never set is zero.
Words hardwareFlags(const Toolchain &tools) {
  return codeFlags() + Words{"-fwrapv",
                             "-fno-finite-loops",
                             "-fno-strict-aliasing",
                             "-fno-strict-return",
                             "-ftrivial-auto-var-init=zero",
                             "-Wno-invalid-constexpr",
                             "-fconstexpr-steps=2147483647",
                             "-fbracket-depth=4096",
                             "-I" + tools.library.string()};
}

Words kernelFlags(const Toolchain &tools, const Design &design) {
  // The compiler would otherwise fold calls with the host's own library.
  const Words math =
      usesMathLibrary(*design.hls) ? Words{"-fno-builtin", "-frounding-math"} : Words{};
  return math + hardwareFlags(tools);
}

bool isC(const fs::path &path) { return path.extension() == ".c"; }

Words languageFlags(const fs::path &file, const std::string &standard) {
  const bool namesC = !llvm::StringRef(standard).contains("++");
  if (isC(file))
    return {"-xc", "-fcommon", "-std=" + (namesC ? standard : "gnu17")};
  return {"-xc++", "-std=" + (namesC ? "c++17" : standard)};
}

struct UserFile {
  std::string path;
  bool isKernel = false;
  Toolchain::Object object;
};

Words userFlags(const UserFile &file, const SourceOptions &source, const VerifyOptions &options) {
  Words flags = languageFlags(file.path, source.standard);
  for (const std::string &folder : source.includeFolders)
    flags.push_back("-I" + folder);
  for (const std::string &define : source.defines)
    flags.push_back("-D" + define);
  for (const auto *byFile : {&source.fileFlags, &options.fileFlags})
    if (const auto own = byFile->find(file.path); own != byFile->end())
      flags = flags + own->second;
  if (file.isKernel)
    return flags;
  for (const fs::path kernelFile : source.files)
    flags.push_back("-iquote" + (kernelFile.parent_path() / ".").string());
  return flags + options.compilerFlags;
}

Words flagsFor(const UserFile &file, const Toolchain &tools, const Design &design,
               const SourceOptions &source, const VerifyOptions &options) {
  Words flags = kernelFlags(tools, design) + userFlags(file, source, options);
  if (!file.isKernel)
    return flags;
  flags.push_back("-fsanitize=array-bounds,shift-exponent,integer-divide-by-zero,"
                  "float-cast-overflow");
  flags.push_back("-fsanitize-ignorelist=" + (tools.library / "sim/unchecked.txt").string());
  return flags;
}

Words editFlags(const Toolchain &tools, const Files &edits) {
  Words flags;
  if (!edits.empty())
    flags = {"-include", tools.library / "sim/regions.h"};
  for (const auto &[path, contents] : edits) {
    const fs::path copy = tools.cache.get(
        contents, ".edited", [&](const fs::path &output) { writeFile(output, contents); });
    flags = flags + Words{"-Xclang", "-remap-file", "-Xclang",
                          fs::absolute(path).string() + ';' + copy.string()};
  }
  return flags;
}

void addInstrumentation(Toolchain::Unit &unit, const Toolchain &tools, const Design &design,
                        const VerifyOptions &options) {
  const bool drawsInputs = options.testbenches.empty();
  unit.instrumentation = {design.hls->symbol, tools.library.lexically_normal(), drawsInputs};
  // Paths then stay as the user wrote them.
  unit.flags = unit.flags +
               Words{"-gline-tables-only", "-fdebug-compilation-dir=.", "-fno-discard-value-names"};
  unit.lateFlags = codeFlags();
  if (drawsInputs)
    unit.lateFlags.emplace_back("-fsanitize-coverage=trace-pc,trace-cmp");
}

bool isSameFile(const std::string &a, const std::string &b) {
  std::error_code absent;
  return fs::equivalent(a, b, absent);
}

std::vector<UserFile> userFiles(const SourceOptions &source, const VerifyOptions &options) {
  std::vector<UserFile> files;
  const auto add = [&](const std::string &path, bool isKernel) {
    if (llvm::none_of(files, [&](const UserFile &file) { return isSameFile(file.path, path); }))
      files.push_back({path, isKernel});
  };
  for (const std::string &path : source.files)
    add(path, true);
  for (const std::string &path : options.testbenches)
    if (isCompiledSource(path))
      add(path, false);
  return files;
}

bool includes(const UserFile &file, const UserFile &other) {
  return &file != &other && llvm::any_of(file.object.inputs, [&](const std::string &input) {
    return !input.starts_with("/usr/include/") && isSameFile(input, other.path);
  });
}

fs::path buildRuntime(const Toolchain &tools) {
  std::set<fs::path> parts{tools.library / "weir/detail/queue.h"};
  for (const fs::directory_entry &entry : fs::directory_iterator(tools.library / "sim"))
    if (entry.path().extension() == ".cpp" || entry.path().extension() == ".h")
      parts.insert(entry.path());
  const Words flags{"-std=c++17", "-O2", "-fPIC", "-c"};
  std::string key = tools.stamp() + shellLine(flags);
  std::string unit;
  for (const fs::path &part : parts) {
    key += readFile(part);
    if (part.extension() == ".cpp")
      unit += fmt::format("#include <sim/{}>\n", part.filename().string());
  }
  return tools.cache.getOnce(key, ".o", [&](const fs::path &output) {
    const fs::path source = tools.cache.temporary(".cpp");
    writeFile(source, unit);
    tools.compileOurs(flags + Words{"-I" + tools.library.string(), source, "-o", output});
  });
}

} // namespace

fs::path buildProgram(const Toolchain &tools, const CompileOptions &compile,
                      const VerifyOptions &options, const Design &design, const fs::path &folder,
                      const Files &edits) {
  std::vector<UserFile> files = userFiles(compile.source, options);
  const auto compileFile = [&](UserFile &file, bool holdsKernel) {
    Toolchain::Unit unit{file.path, flagsFor(file, tools, design, compile.source, options) +
                                        editFlags(tools, edits)};
    // Vitis simulates in C++14, and code for simulation alone may rely on that.
    if (compile.source.standard == "c++17" && !isC(file.path))
      unit.fallback = {"-std=c++14"};
    if (holdsKernel)
      addInstrumentation(unit, tools, design, options);
    file.object = tools.compile(unit);
  };
  Words words;
  Words others(2);
  forEachInParallel(files.size() + 2, 0, [&](size_t job) {
    if (job == 0) {
      others[0] = buildRuntime(tools);
    } else if (job == 1) {
      const Words flags{"-std=c++17", "-fPIC", "-I" + tools.library.string()};
      others[1] = tools.compile({"tb/design.cpp", flags, true, folder}).path;
    } else {
      compileFile(files[job - 2], files[job - 2].isKernel);
    }
  });

  if (usesMathLibrary(*design.hls)) {
    const Words flags{"-std=c++17", "-O1", "-fPIC", "-fno-builtin", "-ffp-contract=off"};
    others.push_back(tools.compile({tools.library / "weir/math/libm.cpp", flags, true}).path);
  }
  // A testbench may include the kernel's source, which then must not be linked a second time.
  for (UserFile &file : files) {
    if (llvm::any_of(files, [&](const UserFile &other) { return includes(other, file); }))
      continue;
    const bool includesKernel = llvm::any_of(
        files, [&](const UserFile &other) { return other.isKernel && includes(file, other); });
    if (includesKernel && !file.isKernel)
      compileFile(file, true);
    (file.isKernel || includesKernel ? words : others).push_back(file.object.path);
  }
  // Of an inline function's copies the linker takes the first, which must be instrumented.
  return tools.link(
      words + others + options.linkerFlags +
          Words{"-rdynamic", "-pthread", "-Wl,--wrap=main,--wrap=" + design.hls->symbol},
      ".program");
}

fs::path buildPlainProgram(const Toolchain &tools, const SourceOptions &source,
                           const VerifyOptions &options) {
  std::vector<UserFile> files = userFiles(source, options);
  forEachInParallel(files.size(), 0, [&](size_t job) {
    UserFile &file = files[job];
    file.object =
        tools.compile({file.path, hardwareFlags(tools) + userFlags(file, source, options)});
  });
  Words objects;
  for (const UserFile &file : files)
    if (llvm::none_of(files, [&](const UserFile &other) { return includes(other, file); }))
      objects.push_back(file.object.path);
  return tools.link(objects + options.linkerFlags + Words{"-pthread"}, ".program");
}

fs::path buildHlsLibrary(const Toolchain &tools, const fs::path &folder, const Design &design) {
  const Toolchain::Object object =
      tools.compile({.source = "hls/" + design.hls->name + ".cpp",
                     .flags = kernelFlags(tools, design) + Words{"-std=c++14"},
                     .isOurs = true,
                     .folder = folder,
                     .instrumentation = Instrumentation{design.hls->symbol},
                     .lateFlags = codeFlags()});
  return tools.link({object.path, "-shared", "-Xlinker", "--dynamic-list", "-Xlinker",
                     tools.library / "sim/shared-symbols.txt"},
                    ".so");
}

} // namespace weir::verify
