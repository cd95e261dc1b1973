"""Compiles seeded loop nests under --check-passes, with random choices or under random targets.

usage: nests.py WEIR FOLDER choices|targets FIRST_SEED COUNT

Many of the random choices are illegal, and must be declined. After a search, the design must be
rebuilt by its fit.tcl, and must exit with 4 exactly if it misses the target.
"""

import json
import random
import re
import subprocess
import sys
from pathlib import Path

SIZE = 8  # Of each dimension.
ACCUMULATORS = ["{s} += {t};", "{s} += {t};", "{s} -= {t};", "if ({c}) {s} += {t};"]
INTEGER_ACCUMULATORS = ["{s} ^= {t};", "{s} = {s} < {t} ? {t} : {s};", "{s} = {s} / 2 + {t};"]


class Kernel:
    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.type = rng.choice(["int", "short", "short", "float"])
        self.sum = "float" if self.type == "float" else "int"
        self.lines: list[str] = []
        self.chains: list[list[str]] = []
        self.loops: list[str] = []
        self.readable = ["a", "b"]
        self.locals: list[str] = []
        self.is_whole = False
        self.rows: list[str] = []
        self.columns: list[str] = []
        self.is_streamed = rng.random() < 0.25
        # Row i of each array needs only row i of the one before, so the nests can be fused.
        self.is_rowwise = rng.random() < 0.3
        self.flat = [name for name in ["a", "b", "state", "out", "t0", "t1"] if rng.random() < 0.3]

    def loop(self, index: str, trips: int | None = None) -> str:
        name = f"L{len(self.loops)}"
        self.loops.append(name)
        bound = trips or self.rng.choice([2, 3, 4, 5, 7] * 3 + ["(n & 7)"])
        self.lines.append(f"{name}: for (int {index} = 0; {index} < {bound}; {index}++) {{")
        return name

    def subscript(self, indices: list[str]) -> str:
        a, b = self.rng.choice(indices), self.rng.choice(indices)
        odd = [f"{SIZE - 1} - {a}", f"({a} + {b}) % {SIZE}", f"{a} / 2", "3"]
        odd += [f"{a} / 2 + {b} / 2"] if self.is_whole else [f"{a} + 1"] * 3
        return self.rng.choice([a] * 12 + odd)

    def element(self, array: str, indices: list[str]) -> str:
        row = "i" if self.is_rowwise and array in self.locals else self.subscript(indices)
        return f"{array}[{row}][{self.subscript(indices)}]"

    def term(self, indices: list[str], arrays: list[str] | None = None) -> str:
        a, b = (self.element(self.rng.choice(arrays or self.readable), indices) for _ in "ab")
        offset = self.rng.choice(indices)
        return self.rng.choice([a, f"{a} * {b}", f"{a} * {b}", f"({a} + {offset})"])

    def condition(self, indices: list[str]) -> str:
        a, b = self.rng.choice(indices), self.rng.choice(indices)
        word = self.element(self.readable[0], indices)
        return self.rng.choice([f"{a} + {b} > 2", f"{a} != 1", f"{word} > 0"])

    def reduction(self, name: str, indices: list[str], chain: list[str]) -> None:
        """Sums into `name` over one or two further loops."""
        own = list(indices)
        for index in "kl"[: self.rng.choice([1, 1, 2])]:
            if self.rng.random() < 0.2:
                self.lines.append(f"if ({self.condition(own)})")
            chain.append(self.loop(index))
            own.append(index)
        forms = ACCUMULATORS + (INTEGER_ACCUMULATORS if self.sum == "int" else [])
        form = self.rng.choice(forms)
        self.lines.append(form.format(s=name, t=self.term(own), c=self.condition(own)))
        self.lines.append("}" * (len(own) - len(indices)))

    def compute(self, target: str, is_whole: bool) -> None:
        """Each element of `target` from the readable arrays."""
        self.is_whole = is_whole
        indices = self.rng.sample("ij", 2)
        chain = [self.loop(index, SIZE if is_whole else None) for index in indices]
        self.rows.append(chain[indices.index("i")])
        self.columns.append(chain[indices.index("j")])
        style = self.rng.choice(["map", "sum", "sum", "in place", "two sums", "scratch"])
        if style == "map":
            value = self.term(indices)
        elif style == "in place" and target != "out":
            self.lines.append(f"{target}[i][j] = {self.term(indices)};")
            self.reduction(f"{target}[i][j]", indices, chain)
            value = ""
        elif style == "scratch":
            self.lines.append(f"{self.type} row[3];")
            self.loop("k", 3)
            self.lines.append(f"row[k] = {self.term(indices + ['k'])}; }} {self.sum} s = 0;")
            self.loop("k", 3)
            self.lines.append("s += row[2 - k] * k; }")
            value = "s"
        else:
            self.lines.append(f"{self.sum} first = {self.term(indices)}, s = first;")
            self.reduction("s", indices, chain)
            value = self.rng.choice(["s", "s + first"])
            if style == "two sums":
                self.lines.append(f"{self.sum} u = s;")
                self.reduction("u", indices, [])
                value = "u - s"
        if value:
            self.lines.append(f"{target}[i][j] = {value};")
        if self.rng.random() < 0.15:
            self.lines.append(f"state[0][{self.rng.choice('ij')}] += {self.term(indices)};")
        self.lines.append("}}")
        self.chains.append(chain)

    def update(self, target: str) -> None:
        """Updates `target` from its own elements, so that iterations may depend on each other."""
        self.is_whole = False
        indices = self.rng.sample("ijk", self.rng.choice([2, 3]))
        chain = []
        for depth, index in enumerate(indices):
            chain.append(self.loop(index))
            own = indices[: depth + 1]
            if depth + 1 == len(indices) or self.rng.random() < 0.2:
                value = self.term(own, [target, "a", "b"])
                operator = self.rng.choice(["=", "+="])
                self.lines.append(f"{self.element(target, own)} {operator} {value};")
        for depth in reversed(range(len(indices))):
            self.lines.append("}")
            if depth > 0 and self.rng.random() < 0.25:
                own = indices[:depth] + ["m"]
                self.loop("m")
                value = self.term(own, [target, "a"])
                self.lines.append(f"{self.element(target, own)} += {value}; }}")
        self.chains.append(chain)

    def revise(self, target: str, border: int) -> None:
        """Rewrites `target` element by element, but for a border."""
        for index in "ij":
            self.loops.append(f"L{len(self.loops)}")
            bounds = f"int {index} = {border}; {index} < {SIZE - border}; {index}++"
            self.lines.append(f"{self.loops[-1]}: for ({bounds})")
        own = "" if border else f"{target}[i][j] + "
        self.lines.append(f"{target}[i][j] = {own}b[i][j];")

    def stage(self) -> None:
        target = f"t{len(self.locals)}"
        self.locals.append(target)
        self.compute(target, True)
        if self.rng.random() < 0.3:
            self.revise(target, self.rng.choice([0, 0, 1]))
        self.readable = [target] if self.is_rowwise else [target, target, "b"]

    def steps(self) -> None:
        self.stage()
        first = self.locals[-1]
        self.loop("t", self.rng.choice([2, 3]))
        self.stage()
        self.compute(first, True)
        self.lines.append("}")
        self.readable = [first, "b"]

    def text(self) -> str:
        for _ in range(self.rng.choice([1, 2] if self.is_rowwise else [0, 0, 1, 1, 2])):
            self.rng.choice([self.stage] * 4 + [self.steps] * (not self.is_rowwise))()
        if not self.is_rowwise and self.rng.random() < 0.4:
            self.update(self.rng.choice(self.locals + ["state"]))
        self.lines.append(f"{self.sum} total = 0;")
        if not self.is_rowwise and self.rng.random() < 0.3:
            self.is_whole = False
            chain = [self.loop("i")]
            self.reduction("total", ["i"], chain)
            self.lines.append("} state[0][0] += total;")
            self.chains.append(chain)
        self.compute("out", self.is_streamed or self.is_rowwise or self.rng.random() < 0.4)
        shape = f"[{SIZE}][{SIZE}]"
        ports = ", ".join(f"{self.type} {name}{shape}" for name in ["a", "b", "state", "out"])
        modes = {"a": "axis", "out": "axis"} if self.is_streamed else {}
        if not modes and self.rng.random() < 0.2:
            modes = {name: "m_axi" for name in self.rng.sample(["a", "b", "state", "out"], 2)}
        head = [f"{self.sum} kernel({ports}, int n) {{"]
        head += [f"#pragma HLS interface {mode} port={name}" for name, mode in modes.items()]
        head += [f"{self.type} {name}{shape};" for name in self.locals]
        text = "\n".join(head + self.lines + ["return total; }", ""])
        for name in self.flat:
            text = text.replace(f" {name}{shape}", f" {name}[{SIZE * SIZE}]")
            element = rf"\b{name}\[([^]]*)\]\[([^]]*)\]"
            text = re.sub(element, rf"{name}[(\1) * {SIZE} + (\2)]", text)
        return text

    def directives(self) -> str:
        rng = self.rng
        lines = ["-tasks"] * (rng.random() < 0.6)
        lines += [f"-copy {port}" for port in ["a", "b", "state", "out"] if rng.random() < 0.4]
        lines += [f"-keep {name}" for name in self.locals if rng.random() < 0.2]
        for loops, chance in [(self.rows, 0.6), (self.columns, 0.3)]:
            if rng.random() < chance:
                lines.append(f"-loop {rng.choice(loops)} -block {rng.choice([1, 2, 3, 4])}")
        for chain in self.chains:
            if rng.random() < 0.6:
                lines.append(f"-loop {chain[0]} -order {'/'.join(rng.sample(chain, len(chain)))}")
        for loop in self.loops:
            for option in ["split", "distribute", "fuse", "overlap"]:
                lines += [f"-loop {loop} -{option}"] * (rng.random() < 0.4)
            lines += [f"-loop {loop} -cascade"] * (rng.random() < 0.05)
            lines += [f"-loop {loop} -lanes {rng.choice([1, 2, 2, 3, 4])}"] * (rng.random() < 0.4)
        return "".join(f"set_directive_transform {line} kernel\n" for line in lines)


def run(*command: str | Path) -> int:
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode not in (0, 4):
        raise ValueError(f"{' '.join(map(str, command))}\n{result.stderr[-900:]}")
    return result.returncode


def compile_kernel(weir: str, source: Path, *options: str | Path) -> tuple[int, dict[str, int]]:
    out = source.with_suffix("")
    code = run(weir, "compile", source, "--top", "kernel", "-o", out, *options)
    report = json.loads((out / "report.json").read_text())
    return code, {"cycles": report["nominal_cycles"], **report["resources"]}


def check(weir: str, folder: Path, mode: str, seed: int) -> None:
    rng = random.Random(seed)
    kernel = Kernel(rng)
    source, script = folder / f"k{seed}.cpp", folder / f"k{seed}.tcl"
    source.write_text(kernel.text())
    if mode == "choices":
        script.write_text(kernel.directives())
        passes = "transform,optimize" if seed % 4 == 0 else "transform"
        options = ["--passes", passes, "--check-passes", "--directives", str(script)]
        run(weir, "opt", source, "--top", "kernel", *options)
        compile_kernel(weir, source, "--directives", script)
        return
    limits = {"cycles": 2 ** rng.randint(5, 11), "dsp": rng.randint(2, 24), "lut": 5000}
    key, limit = rng.choice(list(limits.items()))
    code, figures = compile_kernel(weir, source, "--check-passes", "--fit", f"{key}={limit}")
    if (code == 4) != (figures[key] > limit):
        raise ValueError(f"exit {code} with {figures} for {key}={limit}")
    script.write_text((folder / f"k{seed}/fit.tcl").read_text())
    if compile_kernel(weir, source, "--directives", script)[1] != figures:
        raise ValueError(f"fit.tcl gives another design than {key}={limit}")


def main() -> int:
    weir, folder, mode, first, count = sys.argv[1:]
    Path(folder).mkdir(parents=True, exist_ok=True)
    failures = 0
    for seed in range(int(first), int(first) + int(count)):
        try:
            check(weir, Path(folder), mode, seed)
        except ValueError as problem:
            failures += 1
            print(f"seed {seed}: {problem}", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
