"""Holds the files that weir wrote, and the waveform, to what the generator worked out."""

from __future__ import annotations

import re
import statistics
from collections import Counter, defaultdict
from pathlib import Path
from typing import Iterator

from .program import Kernel


def named(kernels: list[Kernel]) -> list[tuple[str, Kernel]]:
    """Each kernel, and what its ports' names start with."""
    return [(f"{kernel.name}_" * (len(kernels) > 1), kernel) for kernel in kernels]


def faults_in_text(kernels: list[Kernel], folder: Path) -> Iterator[str]:
    for header in folder.glob("rtl/*_hw.h"):
        for macro, count in Counter(re.findall(r"#define (\w+)", header.read_text())).items():
            if count > 1:
                yield f"the register header defines {macro} {count} times [macro-twice]"
    if not any(kernel.oracle.pragmas for kernel in kernels):
        return
    emitted = (folder / "hls/kernel.cpp").read_text().lower()
    pragmas = [set(re.findall(r"\w+", line)) for line in re.findall(r"#pragma hls (.*)", emitted)]
    for prefix, kernel in named(kernels):
        for wanted in kernel.oracle.pragmas:
            words = wanted.replace("$", prefix)
            if not any(set(re.findall(r"\w+", words.lower())) <= each for each in pragmas):
                yield f"the C++ emitted for {kernel.name}_ lacks the pragma '{words}' [pragma-lost]"


def clock_edges(trace: str, wanted: str) -> Iterator[dict[str, int]]:
    """The values before each rising edge outside reset, of the signals that match `wanted`."""
    names = defaultdict(set)
    pattern = rf"\$var \w+ +\d+ (\S+) (ap_clk|ap_rst|ap_rst_n|{wanted}) "
    for code, name in re.findall(pattern, trace[: trace.index("$enddefinitions")]):
        names[code].add(name)
    codes = "|".join(map(re.escape, names))
    values: dict[str, int] = {}
    changes: dict[str, int] = {}
    for time, bits, code in re.findall(rf"^(?:(#)|b?([01]+) ?({codes})$)", trace + "#", re.M):
        if not time:
            changes |= dict.fromkeys(names[code], int(bits, 2))
            continue
        if changes.get("ap_clk") and (values.get("ap_rst_n") or values.get("ap_rst") == 0):
            yield values
        values |= changes
        changes = {}


class Traffic:
    """The cycles in which each stream moved a beat, and the words that each bus was asked for."""

    def __init__(self, trace: str, streams: list[str], buses: list[str]) -> None:
        self.beats: dict[str, list[int]] = {name: [] for name in streams}
        self.accesses: dict[str, list[tuple[str, int]]] = {name: [] for name in buses}
        wanted = [f"{name}_(?:TVALID|TREADY|read|write)" for name in streams]
        wanted += [f"m_axi_{name}_A[RW](?:VALID|READY|ADDR|LEN|SIZE)" for name in buses]
        for cycle, values in enumerate(clock_edges(trace, "|".join(wanted))):
            for name in streams:
                is_taken = values.get(f"{name}_TVALID") and values[f"{name}_TREADY"]
                if is_taken or values.get(f"{name}_read") or values.get(f"{name}_write"):
                    self.beats[name].append(cycle)
            for name, kind in ((name, kind) for name in buses for kind in "RW"):
                channel = f"m_axi_{name}_A{kind}"
                if values.get(channel + "VALID") and values[channel + "READY"]:
                    first = values[channel + "ADDR"] >> values[channel + "SIZE"]
                    words = range(first, first + values[channel + "LEN"] + 1)
                    self.accesses[name] += [(kind, word) for word in words]


def follows(seen: list[tuple[str, int]], calls: list[list[tuple[str, int]]]) -> bool:
    """Each call may find the array at another address."""
    for wanted in filter(None, calls):
        own, seen = seen[: len(wanted)], seen[len(wanted):]
        if not own or wanted != [(kind, at - own[0][1] + wanted[0][1]) for kind, at in own]:
            return False
    return not seen


def faults_in_trace(kernels: list[Kernel], folder: Path, messages: str) -> Iterator[str]:
    oracles = [(prefix, kernel.oracle) for prefix, kernel in named(kernels)]
    traffic = Traffic(
        (folder / "trace.vcd").read_text(),
        [prefix + name for prefix, oracle in oracles for name in oracle.beats],
        [prefix + name for prefix, oracle in oracles for name in oracle.accesses],
    )
    for prefix, oracle in oracles:
        for name, count in oracle.beats.items():
            cycles = traffic.beats[prefix + name]
            if len(cycles) != count:
                yield f"{prefix}{name} moved {len(cycles)} beats, not {count} [beat-count]"
            elif oracle.interval and "[ii-missed]" not in messages:
                gap = statistics.median_low(b - a for a, b in zip(cycles, cycles[1:]))
                if gap > oracle.interval:
                    yield f"{name} moves a beat in {gap} cycles, not {oracle.interval} [beat-rate]"
        for name, calls in oracle.accesses.items():
            if not follows(traffic.accesses[prefix + name], calls):
                yield (
                    f"{prefix}{name} had {len(traffic.accesses[prefix + name])} accesses, which are"
                    f" not the source's {sum(map(len, calls))} in their order [volatile-order]"
                )
