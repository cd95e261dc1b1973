#!/usr/bin/env python3
"""Compiles each kernel that a CHECK-LABEL line names, with --check-passes, and prints for it the
diagnostics, the storage, and the sizes of streams that are set at run time.

usage: storage.py WEIR SOURCE FOLDER [--beats]

With --beats, sizes are printed as numbers of beats, for n from -1 to 9 and m = 5.
"""

import json
import math
import re
import subprocess
import sys
from pathlib import Path


def count_beats(sizes: list[str], n: int) -> int:
    values = (eval(size.replace("/", "//"), {"n": n, "m": 5}) for size in sizes)
    return math.prod(max(int(value), 0) for value in values)


weir, source, folder, *beats = sys.argv[1:]
for top in re.findall(r"CHECK-LABEL: (\w+):", Path(source).read_text()):
    out = Path(folder, top)
    command = [weir, "compile", source, "--top", top, "-o", str(out), "--check-passes"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        sys.exit(result.stderr)
    print(f"{top}:")
    for diagnostic in re.findall(r": ((?:warning|remark): .*)", result.stderr):
        if not diagnostic.endswith(("[nest-drains]", "[ii-missed]", "[no-burst]")):
            print(diagnostic)
    memories = json.loads((out / "report.json").read_text())["memories"]
    stored = sorted((m["name"], m["elements"], m["bits"]) for m in memories if m["role"] != "rom")
    print("\n".join("{}: {} x {}".format(*memory) for memory in stored) or "stores nothing")
    sizes: dict[str, list[str]] = {}
    emitted = (out / f"hls/{top}.cpp").read_text()
    for port, size in re.findall(r"extent variable=(\w+) dim=\d+ size=(.*)", emitted):
        sizes.setdefault(port, []).append(size)
    for port, each in sizes.items():
        counts = (count_beats(each, n) for n in range(-1, 10))
        print(port, "moves", *(counts if beats else [", ".join(each)]))
