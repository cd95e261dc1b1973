"""Runs the RUN lines of each .cpp and .test file in bash; see docs/contributing/testing.md."""

import os
import shlex
import shutil
from pathlib import Path
from typing import Any

import lit.formats

config: Any = globals()["config"]
tests = Path(__file__).resolve().parent
build = Path(config.build_folder)

config.name = "weir"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".cpp", ".test"]
config.excludes = ["Inputs", "cases", *(path.name for path in tests.rglob("*Test.cpp"))]
config.test_source_root = str(tests)
config.test_exec_root = str(build / "test")

# LLVM's folder comes last: it supplies FileCheck, not, count, split-file and clang++.
config.environment["PATH"] = os.pathsep.join(
    [str(build / "bin"), os.environ["PATH"], config.llvm_tools]
)
for tool in ("FileCheck", "split-file"):
    config.substitutions.append((rf"(?<![\w/-]){tool}(?![\w/-])", f"{config.llvm_tools}/{tool}"))
for name, value in os.environ.items():
    if name.startswith("WEIR_") or name in ("HOME", "HLS_INCLUDE", "ASAN_OPTIONS", "UBSAN_OPTIONS"):
        config.environment[name] = value

commands: dict[str, list[object]] = {
    "%weir": [build / "bin/weir"],
    "%exits": [tests / "exits"],
    "%cxx": ["g++", "-std=c++17", "-pthread", "-I", tests.parent / "hlslib"],
    "%hlslib": [tests.parent / "hlslib"],
    "%cases": [tests / "cases"],
    "%examples": [tests.parent / "examples"],
    "%root": [tests.parent],
    "%build": [build],
    "%cmake": [config.cmake],
}
for name, words in commands.items():
    config.substitutions.append((name, shlex.join(map(str, words))))

for program in ("verilator", "iverilog", "yosys", "nextpnr-ice40", "ninja", "tclsh"):
    if shutil.which(program):
        config.available_features.add(program)
if "HLS_INCLUDE" in os.environ:
    config.available_features.add("amd-headers")
if config.sanitized:
    config.available_features.add("sanitizers")
