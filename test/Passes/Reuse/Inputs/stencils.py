#!/usr/bin/env python3
"""Makes seeded stencil kernels, and holds weir to the least cycles and storage for each.

usage: stencils.py WEIR FOLDER FIRST_SEED COUNT [--verify] [--quick]

Each kernel is compiled with --check-passes, whose interpreter fails on a changed result or a read
of an unwritten word, and its emitted C++ is read back in the same way with --no-infer. Both must
reach II=1, within 2% + 64 of the least cycles and 5% + 1024 bits of the least storage, which are
found here by following every read. With --verify the cycles come from Verilator; --quick leaves
out the interpreter.
"""

import itertools
import json
import math
import random
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Point = tuple[int, ...]
BORDERS = ("valid", "guard", "ternary", "minmax", "mirror", "helper", "full")


@dataclass
class Stencil:
    shape: Point
    taps: list[Point]
    strides: Point
    border: str
    batch: int
    channels: int
    maps: int
    lanes: int
    bits: int
    inputs: int
    protocol: str
    is_flat: bool
    is_run_time: bool

    def reach(self, axis: int) -> tuple[int, int]:
        return min(tap[axis] for tap in self.taps), max(tap[axis] for tap in self.taps)

    def start(self, axis: int) -> int:
        """The centre of the first window."""
        low, high = self.reach(axis)
        return {"valid": -low, "full": -high}.get(self.border, 0)

    def extra(self, axis: int) -> int:
        """How many more centres than elements there are."""
        low, high = self.reach(axis)
        return {"valid": low - high, "full": high - low}.get(self.border, 0)

    def outputs(self, axis: int) -> int:
        return (self.shape[axis] + self.extra(axis) - 1) // self.strides[axis] + 1

    def resolve(self, at: int, size: int) -> int | None:
        if self.border == "mirror":
            return -at if at < 0 else 2 * size - 2 - at if at >= size else at
        if self.border in ("ternary", "minmax", "helper"):
            return min(max(at, 0), size - 1)
        return at if 0 <= at < size else None


def choose(seed: int) -> Stencil:
    rng = random.Random(seed)
    rank = rng.choice((1, 2, 2, 2, 2, 3))
    sizes = {1: [(300, 900)], 2: [(14, 30), (40, 90)], 3: [(6, 9), (8, 12), (14, 24)]}[rank]
    radius = rng.choice({1: (2, 5), 2: (1, 1, 2), 3: (1,)}[rank])
    dilation = rng.choice((1, 1, 1, 2)) if rank < 3 else 1
    square = list(itertools.product(range(-radius, radius + 1), repeat=rank))
    taps = rng.choice(
        (
            square,
            [tap for tap in square if sum(map(bool, tap)) <= 1],
            [tap for tap in square if min(tap) >= 0],
            sorted({*rng.sample(square, rng.randint(2, 5)), (0,) * rank, (1,) * rank}),
        )
    )
    stride = rng.choice((1, 1, 1, 2, 3))
    border = rng.choice(BORDERS if rank < 3 else BORDERS[:-1])
    stride = 1 if border == "full" else stride
    lanes = rng.choice((1, 1, 1, 2, 4)) if stride == 1 and border not in ("valid", "full") else 1
    channels = rng.choice((1, 1, 1, 3)) if lanes == 1 else 1
    is_run_time = lanes == 1 and border != "full" and rng.random() < 0.3
    shape = [rng.randint(*size) for size in sizes]
    shape[-1] *= lanes
    return Stencil(
        shape=tuple(shape),
        taps=[tuple(dilation * step for step in tap) for tap in taps],
        strides=(stride,) * rank,
        border=border,
        batch=1 if is_run_time else rng.choice((1, 1, 1, 2)),
        channels=channels,
        maps=rng.choice((1, 2, 3)) if channels > 1 else 1,
        lanes=lanes,
        bits=rng.choice((8, 8, 16, 32)),
        inputs=rng.choice((1, 1, 1, 2)),
        protocol=rng.choice(("axis", "axis", "axis", "ap_fifo", "ap_memory", "m_axi")),
        is_flat=rank == 2 and rng.random() < 0.3,
        is_run_time=is_run_time,
    )


def element(name: str, places: list[str], sizes: list[str], is_flat: bool) -> str:
    if not is_flat:
        return name + "".join(f"[{place}]" for place in places)
    flat = places[0]
    for place, size in zip(places[1:], sizes[1:], strict=True):
        flat = f"({flat}) * ({size}) + {place}"
    return f"{name}[{flat}]"


def declare(name: str, sizes: list[int], is_flat: bool) -> str:
    return name + "".join(f"[{size}]" for size in ([math.prod(sizes)] if is_flat else sizes))


def bordered(s: Stencil, at: str, size: str) -> str:
    return {
        "ternary": f"{at} < 0 ? 0 : {at} >= {size} ? {size} - 1 : {at}",
        "minmax": f"std::min(std::max({at}, 0), {size} - 1)",
        "helper": f"clamp({at}, {size})",
        "mirror": f"{at} < 0 ? -{at} : {at} >= {size} ? 2 * {size} - 2 - {at} : {at}",
    }.get(s.border, at)


def write_tap(s: Stencil, number: int, sizes: list[str]) -> list[str]:
    lines = ["{"]
    for axis, (offset, size) in enumerate(zip(s.taps[number], sizes, strict=True)):
        centre = f"i{axis} * {s.strides[axis]} + {s.start(axis)}"
        if s.lanes > 1 and axis == len(sizes) - 1:
            centre = f"i{axis} * {s.lanes} + lane"
        lines.append(f"const int t{axis} = {centre} + {offset};")
        lines.append(f"const int p{axis} = {bordered(s, f't{axis}', size)};")
    if s.border in ("guard", "full"):
        tests = (f"p{axis} >= 0 && p{axis} < {size}" for axis, size in enumerate(sizes))
        lines.append(f"if ({' && '.join(tests)})")
    places = [f"p{axis}" for axis in range(len(sizes))]
    bounds, field = sizes.copy(), ""
    if s.lanes > 1:
        field = f".px[{places[-1]} % {s.lanes}]"
        places[-1] += f" / {s.lanes}"
        bounds[-1] = str(s.shape[-1] // s.lanes)
    if s.batch > 1:
        places, bounds = ["b", *places], [str(s.batch), *bounds]
    if s.channels > 1:
        places, bounds = [*places, "c"], [*bounds, str(s.channels)]
        lines.append(f"for (int c = 0; c < {s.channels}; c++)")
    reads = (element(f"in{k}", places, bounds, s.is_flat) + field for k in range(s.inputs))
    turn = " + c + m" if s.channels > 1 else ""
    term = f"(uint32_t({' ^ '.join(reads)}) << {number % 3}) ^ ({number}{turn})"
    return [*lines, f"sum += {term};", "}"]


def write_kernel(s: Stencil) -> str:
    axes = range(len(s.shape))
    sizes = [f"n{axis}" if s.is_run_time else str(s.shape[axis]) for axis in axes]
    in_shape, out_shape = list(s.shape), [s.outputs(axis) for axis in axes]
    in_shape[-1] //= s.lanes
    out_shape[-1] //= s.lanes
    loops = [(f"i{axis}", str(count)) for axis, count in enumerate(out_shape)]
    if s.is_run_time:
        loops = [
            (f"i{a}", f"(n{a} + {s.extra(a) + s.strides[a] - 1}) / {s.strides[a]}") for a in axes
        ]
    if s.batch > 1:
        in_shape, out_shape = [s.batch, *in_shape], [s.batch, *out_shape]
        loops.insert(0, ("b", str(s.batch)))
    if s.channels > 1:
        in_shape, out_shape = [*in_shape, s.channels], [*out_shape, s.maps]
        loops.append(("m", str(s.maps)))
    flat_out = s.is_flat and not (s.is_run_time and s.strides[0] > 1)
    word = "Beat" if s.lanes > 1 else f"uint{s.bits}_t"
    ports = [f"const {word} {declare(f'in{k}', in_shape, s.is_flat)}" for k in range(s.inputs)]
    ports.append(f"{word} {declare('out', out_shape, flat_out)}")
    ports += [f"int {size}" for size in sizes if s.is_run_time]
    lines = ["#include <algorithm>", "#include <cassert>", "#include <cstdint>"]
    lines.append(f"struct Beat {{ uint{s.bits}_t px[{s.lanes}]; }};")
    lines.append("inline int clamp(int i, int n) {")
    lines.append("if (i < 0) return 0; return i < n ? i : n - 1; }")
    lines.append(f"void kernel({', '.join(ports)}) {{")
    for k in range(s.inputs):
        bundle = f" bundle=gmem{k}" if s.protocol == "m_axi" else ""
        lines.append(f"#pragma HLS interface {s.protocol} port=in{k}{bundle}")
        lines.append(f"#pragma weir reuse variable=in{k}")
    lines.append("#pragma HLS interface axis port=out")
    for axis in axes if s.is_run_time else ():
        low, high = s.reach(axis)
        least = max(-low, high) + 1 if s.border == "mirror" else 1
        lines.append(f"assert(n{axis} >= {least} && n{axis} <= {s.shape[axis]});")
    lines += [f"for (int {index} = 0; {index} < {count}; {index}++) {{" for index, count in loops]
    lines += ["#pragma HLS pipeline II=1", f"{word} result;"]
    lines += [f"for (int lane = 0; lane < {s.lanes}; lane++) {{", "uint32_t sum = 0;"]
    for number in range(len(s.taps)):
        lines += write_tap(s, number, sizes)
    lines += [f"result{'.px[lane]' if s.lanes > 1 else ''} = sum;", "}"]
    indices, counts = [index for index, _ in loops], [count for _, count in loops]
    lines += [element("out", indices, counts, flat_out) + " = result;", "}" * len(loops), "}"]
    return "\n".join(lines) + "\n"


def windows(s: Stencil) -> list[set[int]]:
    """The elements that each iteration over the image reads, numbered as they arrive."""
    axes = range(len(s.shape))
    found: list[set[int]] = []
    for image, *output in itertools.product(range(s.batch), *(range(s.outputs(a)) for a in axes)):
        if output[-1] % s.lanes == 0:
            found.append(set())
        for tap in s.taps:
            pixel: int | None = image
            for a in axes:
                at = s.resolve(output[a] * s.strides[a] + s.start(a) + tap[a], s.shape[a])
                pixel = None if pixel is None or at is None else pixel * s.shape[a] + at
            if pixel is not None:
                found[-1].update(range(pixel * s.channels, (pixel + 1) * s.channels))
    return found


def find_goals(s: Stencil) -> tuple[int, int]:
    """The least cycles at a beat a cycle, and the bits from the oldest element still to be read to
    the newest one read so far."""
    reads = [items or {-1} for items in windows(s)]
    highest = [max(items) for items in reads]
    newest = list(itertools.accumulate(highest, lambda a, b: max(a, b)))
    wanted = [min(items) if -1 not in items else newest[-1] for items in reads]
    oldest = list(itertools.accumulate(reversed(wanted), lambda a, b: min(a, b)))[::-1]
    span = max(new - old + 1 for new, old in zip(newest, oldest, strict=True))
    if s.is_run_time:
        # Lines of a run-time length hold whole rows and planes, with the taps beside them.
        sides = [high - low + 1 for low, high in map(s.reach, range(len(s.shape)))]
        span += math.prod(sides) * s.channels
        span += sides[0] * sides[1] * s.shape[2] * s.channels if len(sides) == 3 else 0
    cycles = 0
    for item in newest:
        cycles = max(cycles, item // s.lanes) + s.maps
    beats = s.batch * math.prod(s.shape) * s.channels // s.lanes
    return max(cycles, beats), span * s.bits * s.inputs


def run(folder: Path, *words: object) -> None:
    command = [*map(str, words), "--top", "kernel"]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert result.returncode == 0, f"{' '.join(command)}\n{result.stderr[:1500]}"
    assert not re.search("passes-unchecked|no-burst", result.stderr), result.stderr[:1500]


def measure(weir: Path, folder: Path, source: str, out: str, s: Stencil, verify: bool) -> Any:
    options = ["-o", out, *(["--no-infer"] if out == "again" else [])]
    checks = [] if "--quick" in sys.argv else ["--check-passes"]
    run(folder, weir, "compile", source, "--strict", *checks, *options)
    report = json.loads((folder / out / "report.json").read_text())
    if verify:
        run(folder, weir, "verify", source, "--stall", 30, *options)
        largest = [f"--set=n{axis}={size}" for axis, size in enumerate(s.shape) if s.is_run_time]
        run(folder, weir, "verify", source, "--stall", 0, *largest, *options)
        report["cycles"] = max(json.loads((folder / out / "verify.json").read_text())["cycles"])
    return report


# What an m_axi port needs, whatever the kernel.
BUS_QUEUES = ("_load_buffer", "_store_buffer", "_pending")


def check(weir: Path, folder: Path, s: Stencil, verify: bool) -> str:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "kernel.cpp").write_text(write_kernel(s))
    least_cycles, least_bits = find_goals(s)
    latency = 192 if s.protocol == "m_axi" else 64
    figures = ""
    for source, out in (("kernel.cpp", "out"), ("out/hls/kernel.cpp", "again")):
        report = measure(weir, folder, source, out, s, verify)
        own = [m for m in report["memories"] if not m["name"].endswith(BUS_QUEUES)]
        stored = sum(m["elements"] * m["bits"] for m in own if m["role"] != "rom")
        cycles = report["cycles"]
        figure = f"{out}: {cycles} cycles, least {least_cycles}; {stored} bits, least {least_bits}"
        figures = figures or figure
        assert stored <= least_bits * 1.05 + 1024, figure
        assert cycles or s.is_run_time or s.protocol == "m_axi", f"{out}: no cycle count"
        assert (cycles or 0) <= least_cycles * 1.02 + latency, figure
    return figures


def main() -> int:
    weir, folder, first, count = sys.argv[1:5]
    verify = "--verify" in sys.argv
    failures = 0
    for seed in range(int(first), int(first) + int(count)):
        stencil = choose(seed)
        try:
            figures = check(Path(weir).resolve(), Path(folder, str(seed)), stencil, verify)
            print(f"ok {seed}: {figures}", flush=True)
        except AssertionError as problem:
            print(f"FAILED {seed}: {problem}\n  {stencil}", flush=True)
            failures += 1
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
