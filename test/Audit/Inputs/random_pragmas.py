"""usage: random_pragmas.py WEIR FIRST_SEED COUNT

Each pragma comes with its own idea of how it would show, which shares nothing with weir's audit.
"""

import collections
import json
import pathlib
import random
import re
import subprocess
import sys
from typing import Any, Callable, TypeVar

SIZE = 96
T = TypeVar("T")


class Output:
    def __init__(self, folder: pathlib.Path) -> None:
        self.report = json.loads((folder / "report.json").read_text())
        self.cpp = (folder / "hls/kernel.cpp").read_text()
        self.rtl = (folder / "rtl/kernel.sv").read_text()
        self.pins = set(re.findall(r"(?:input|output) +(?:\w+ +)?(?:\[.*?\] *)?(\w+)", self.rtl))

    def loop(self, name: str) -> Any:
        return next(each for each in self.report["loops"] if each["name"] == name)

    def memories(self, name: str) -> list[Any]:
        return [each for each in self.report["memories"] if each["name"].split("_")[0] == name]

    def says(self, pattern: str) -> re.Match[str] | None:
        return re.search(r"#pragma HLS " + pattern + r"(?!\w)", self.cpp)

    def says_in(self, head: str, pattern: str) -> re.Match[str] | None:
        """Among the pragmas that open the loop or function that `head` matches."""
        return re.search(rf"{head}[^{{]*{{\n(#pragma.*\n)*#pragma HLS {pattern}(?!\w)", self.cpp)

    def has_pin(self, pattern: str) -> bool:
        return any(re.fullmatch(pattern, pin) for pin in self.pins)


Check = Callable[[Output], object]
Choice = tuple[str, Check | None]


class Kernel:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.lines = ["#include <hls_stream.h>"]
        self.checks: dict[int, Check | None] = {}
        (self.write_tasks if seed % 4 == 0 else self.write_loops)()

    def add(self, text: str) -> None:
        self.lines.append(text)

    def maybe(self, *choices: Choice) -> str:
        """Each choice is a pragma, and a test that it shows, or None if it never can."""
        if self.random.random() < 0.7:
            text, check = self.random.choice(choices)
            self.add("#pragma HLS " + text)
            self.checks[len(self.lines)] = check
            return text
        return ""

    def pick(self, *values: T) -> T:
        return self.random.choice(values)

    def interface(self, port: str, mode: str, pins: str, options: str = "") -> tuple[str, Check]:
        def check(out: Output) -> object:
            said = out.says(f"interface mode={mode} port={port}.*")
            return out.has_pin(pins) and said and set(options.split()) <= set(said[0].split())

        return f"interface {mode} port={port} {options}", check

    def array_port(self, port: str, loop: str | None) -> None:
        latency = self.pick(2, 3, 5)
        slow = self.interface(port, "ap_memory", f"{port}_.*ce0", f"latency={latency}")

        def is_slow(out: Output) -> object:
            # Only a loop that is still there, and reads the port itself, must be as deep.
            depth = out.loop(loop)["depth"] if loop else None
            return slow[1](out) and (not depth or depth > latency or out.memories(port))

        single = self.interface(port, "ap_memory", f"{port}_.*ce0", "storage_type=ram_1p")
        mode = self.maybe(
            (slow[0], is_slow),
            (single[0], lambda out: single[1](out) and not out.has_pin(f"{port}_.*ce1")),
            self.interface(port, "bram", f"{port}_.*Addr_A"),
            self.interface(port, "s_axilite", "s_axi_host_ARVALID", "bundle=host"),
            self.interface(port, "m_axi", "m_axi_ddr_ARADDR", "bundle=ddr max_read_burst_length=8"),
            (f"interface m_axi port={port} {self.pick('latency=30', 'channel=1')}",
             None),
        )
        kind, factor = self.pick("cyclic", "block"), self.pick(2, 3, 4)
        if "latency" not in mode:
            self.maybe(
                (f"array_partition variable={port} {kind} factor={factor}",
                 lambda out: out.has_pin(f"{port}_{factor - 1}_(ce0|EN_A)")
                 and not out.has_pin(f"{port}_{factor}_.*")
                 and out.says(f"array_partition variable={port} type={kind} factor={factor}")),
                (f"stable variable={port}", lambda out: out.says(f"stable variable={port}")),
                (f"shared variable={port}", None),
            )

    def local_array(self, name: str) -> None:
        factor, latency = self.pick(2, 4), self.pick(1, 2, 3)
        impl, style = self.pick(("bram", "block"), ("lutram", "distributed"), ("uram", "ultra"))
        binding = f"type={self.pick('ram_1p', 'ram_2p', 'ram_s2p')} impl={impl} latency={latency}"
        self.add(f"  int {name}[{SIZE}];")
        self.maybe(
            (f"array_partition variable={name} cyclic factor={factor}",
             lambda out: out.memories(name)[0]["banks"] == factor
             and out.says(f"array_partition variable={name} type=complete")),
            (f"bind_storage variable={name} {binding}",
             lambda out: f'ram_style = "{style}"' in out.rtl
             and out.says(f"bind_storage variable={name} {binding}")),
            (f"bind_storage variable={name} type=ram_2p impl=bram_ecc", None),
        )

    def loop(self, name: str, body: str) -> None:
        ii, factor = self.pick(1, 2, 3), self.pick(2, 3, 4)
        self.add(f"{name}: for (int i = 0; i < {SIZE}; ++i) {{")
        self.maybe(
            (f"pipeline II={ii}",
             lambda out: out.loop(name)["ii"] == ii
             and out.says_in(name + ":", f"pipeline II={ii}")),
            ("pipeline off",
             lambda out: out.loop(name)["kind"] == "sequential"
             and out.says_in(name + ":", "pipeline off")),
            (f"pipeline II={ii} {self.pick('rewind', 'style=stp')}", None),
        )
        self.maybe(
            (f"unroll factor={factor}",
             lambda out: out.loop(name)["trips"] == SIZE // factor
             and re.search(rf"{name}:\s+for .* < {SIZE // factor};", out.cpp)),
            ("loop_flatten off", lambda out: out.says_in(name + ":", "loop_flatten off")),
            (f"latency max={(most := self.pick(5, 9))}",
             lambda out: out.loop(name)["depth"] <= most
             and out.says_in(name + ":", "latency max")),
        )
        self.add(f"    {body}\n  }}".replace("\n", " "))

    def write_loops(self) -> None:
        self.add(f"void kernel(const int a[{SIZE}], int b[{SIZE}], int k, int &total) {{")
        self.array_port("a", "fill")
        self.array_port("b", None)
        self.maybe(self.interface("k", "ap_vld", "k_ap_vld"),
                   self.interface("k", "ap_hs", "k_ap_ack"),
                   self.interface("k", "ap_none", "gain", "name=gain"),
                   ("interface s_axilite port=k clock=slow", None))
        self.maybe(self.interface("return", "ap_ctrl_chain", "ap_continue"),
                   self.interface("return", "s_axilite", "interrupt"),
                   ("allocation operation instances=mul limit=1",
                    # One product of 32 bits takes three blocks.
                    lambda out: out.report["resources"]["dsp"] <= 3 and out.says("allocation")))
        self.add("  static int seen = 7;")
        self.maybe(("reset variable=seen",
                    lambda out: re.search(r"\bseen <= .*rst", out.rtl)
                    and out.says("reset variable=seen")))
        self.local_array("t")
        self.add("  int h = seen;")
        self.loop("fill", self.pick("t[i] = a[i] * k;", "t[i] = h = h * h + a[i];",
                                    "t[i] = a[i] + a[(i * k) & 63];"))
        self.loop("drain", self.pick("b[i] = t[(i * k) & 63];", f"b[i] = t[{SIZE - 1} - i] + k;",
                                     "b[i] = h += t[i] ^ t[t[i] & 63];"))
        self.add("  total = seen += h;\n}".replace("\n", " "))

    def task(self, name: str, body: str) -> None:
        ii = self.pick(1, 2)
        self.add(f"static void {name}(hls::stream<int> &from, hls::stream<int> &to) {{")
        self.maybe((f"pipeline II={ii}",
                    lambda out: out.loop(name)["ii"] == ii
                    and out.says_in(f"void {name}", f"pipeline II={ii}")))
        self.maybe(("inline off", lambda out: out.says_in(f"void {name}", "inline off")),
                   ("latency min=2",
                    lambda out: any(each["name"] == name and each["cycles"] >= 2
                                    for each in out.report["modules"])
                    and out.says_in(f"void {name}", "latency min=2")))
        self.add(f"  static int state; {body} }}")

    def write_tasks(self) -> None:
        for name in ("first", "second"):
            self.task(name, self.pick("if (!from.empty()) to.write(from.read() + state++);",
                                      "to.write(state = state * state * 3 + from.read());",
                                      "int x; if (from.read_nb(x) && (state ^= 1)) to.write(x);"))
        self.add("void kernel(hls::stream<int> &x, hls::stream<int> &y) {")
        self.add("#pragma HLS dataflow")
        self.checks[len(self.lines)] = lambda out: out.says("dataflow") and out.memories("mid")
        self.maybe(("interface ap_ctrl_none port=return",
                    lambda out: "ap_start" not in out.pins
                    and out.says("interface mode=ap_ctrl_none")))
        self.maybe(self.interface("x", "axis", "x_TVALID"),
                   self.interface("x", "ap_fifo", "x_read"))
        depth = self.pick(3, 8, 17)
        self.add("  static hls::stream<int> mid;")
        self.maybe((f"stream variable=mid depth={depth}",
                    lambda out: out.memories("mid")[0]["elements"] == depth
                    and out.says(f"stream variable=mid depth={depth}")),
                   ("bind_storage variable=mid type=fifo impl=uram", None))
        self.add("  first(x, mid); second(mid, y); }")


def check(weir: str, seed: int, seen: collections.Counter[tuple[str, str]]) -> None:
    kernel = Kernel(seed)
    source = pathlib.Path(f"kernel{seed}.cpp")
    source.write_text("\n".join(kernel.lines) + "\n")
    run = subprocess.run([weir, "compile", source, "--top", "kernel", "-o", f"out{seed}"],
                         capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    out = Output(pathlib.Path(f"out{seed}"))
    rows = {int(row["location"].split(":")[-2]): row for row in out.report["pragmas"]}
    assert rows.keys() == kernel.checks.keys(), f"{source}: the report lists other pragmas"
    for line, row in rows.items():
        where = f"{source}:{line}: {kernel.lines[line - 1]}"
        seen[row["name"], row["status"]] += 1
        if row["status"] == "honoured":
            shows = kernel.checks[line]
            assert shows and shows(out), f"{where} is called honoured, but does not show"
        lost = [each["option"] for each in row["by_option"] if each["status"] == "ignored"]
        if lost or row["status"] == "ignored":
            assert f"{source}:{line}:1: warning" in run.stderr, f"{where} got no warning"
            repeats = re.findall(rf"#pragma HLS {row['name']} .*", out.cpp)
            assert any(set(lost) <= set(each.split()) for each in repeats), f"{where} is dropped"


def main() -> None:
    weir, first, count = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    seen: collections.Counter[tuple[str, str]] = collections.Counter()
    for seed in range(first, first + count):
        check(weir, seed, seen)
    print(sorted(seen.items()))
    # An audit that honoured nothing would pass the rest.
    for name in ("array_partition", "bind_storage", "dataflow", "inline", "interface",
                 "loop_flatten", "pipeline", "reset", "stable", "stream", "unroll"):
        assert seen[name, "honoured"], f"no '{name}' was honoured"


main()
