"""Runs one source through weir, and says what came of it."""

from __future__ import annotations

import json
import os
import re
import signal
import subprocess
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Iterator

from .driver import driver_for
from .evidence import faults_in_text, faults_in_trace
from .program import Kernel, source_of
from .testbench import testbench_for

STAGES = ["graph", "hls", "rtl"]
PASS_CHANGED_RESULTS = r"is now 0x|now has \d+ words|now prints"
UNCHECKED = ("[passes-unchecked]", "[results-not-compared]")


@dataclass(frozen=True)
class Outcome:
    # "accepted", "refused", "crashed" or "wrong".
    verdict: str
    message: str = ""
    command: str = ""
    output: str = ""

    @property
    def is_fault(self) -> bool:
        return self.verdict in ("crashed", "wrong")

    @property
    def cause(self) -> str:
        """The message without the names and numbers that differ between two cases of one fault."""
        detail = re.sub(r"^.*?(error|warning|remark): ", "", self.message)
        if self.verdict == "wrong" and not re.search(PASS_CHANGED_RESULTS, detail):
            return " ".join(re.findall(r"\[[a-z-]+\]$", detail)) or detail.split(":")[0]
        return re.sub(r"(?<!in )'[^']*'|\"[^\"]*\"|\b\d\w*", "_", detail)[:100]


def judged(outcome: Outcome, faults: Iterator[str]) -> Outcome:
    fault = next(faults, None)
    return Outcome("wrong", f"error: {fault}", outcome.command) if fault else outcome


@dataclass(frozen=True)
class Trial:
    weir: Path
    folder: Path
    through: str
    compile_options: list[str] = field(default_factory=list)
    verify_options: list[str] = field(default_factory=list)
    stall: int = 0
    headers: Path | None = None
    round_trip: bool = False
    seconds: int = 120

    def execute(self, *words: str | Path) -> tuple[int, str]:
        """A command that runs out of time ends like one that was killed."""
        with subprocess.Popen(
            words,
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            process_group=0,
        ) as process:
            try:
                output = process.communicate(timeout=self.seconds)[0]
            except subprocess.TimeoutExpired:
                return -signal.SIGKILL, f"error: no answer in {self.seconds} s"
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGTERM)
        return process.returncode, output

    def weir_command(self, *words: str) -> Outcome:
        code, output = self.execute(self.weir, *words)
        command = " ".join(["weir", *words])
        lines = output.strip().splitlines() or [f"exit {code}"]
        if code == 0:
            # A kernel whose results nothing compared does not count as accepted.
            excuse = next((line for line in lines if line.endswith(UNCHECKED)), None)
            if excuse and "--tb" not in words:
                return Outcome("refused", excuse, command)
            return Outcome("accepted", "", command, output)
        message = next((line for line in lines if "error: " in line), lines[-1])
        finding = next((line for line in lines if line.startswith("testbench: ")), None)
        if finding and message.endswith("[testbench-failed]"):
            message = f"{finding}; {message}"
        if code == 3 or re.search(PASS_CHANGED_RESULTS, message):
            return Outcome("wrong", message, command, output)
        is_refusal = code == 1 or message.endswith("[untested]")
        return Outcome("refused" if is_refusal else "crashed", message, command)

    def run(self, kernels: list[Kernel]) -> Outcome:
        (self.folder / "kernel.cpp").write_text(source_of(kernels))
        common = [
            "kernel.cpp",
            "--top",
            "kernel",
            "-o",
            "out",
            "--check-passes",
            *self.compile_options,
        ]
        if self.through == "graph":
            outcome = self.weir_command("compile", *common)
        else:
            outcome = self.verify(kernels, common)
        if outcome.verdict == "accepted":
            outcome = judged(outcome, faults_in_text(kernels, self.folder / "out"))
        if outcome.verdict == "accepted" and self.headers and not kernels[0].oracle.calls:
            outcome = self.compare_on_host(kernels, self.headers)
        if outcome.verdict == "accepted":
            outcome = self.compare_with_written(kernels)
        if outcome.verdict == "accepted" and self.round_trip:
            outcome = self.compile_again()
        return outcome

    def verify(self, kernels: list[Kernel], common: list[str]) -> Outcome:
        oracle = kernels[0].oracle
        words = ["--stages", "source,hls" if self.through == "hls" else "source,hls,rtl"]
        words += ["--stall", "0" if oracle.interval else str(self.stall), *self.verify_options]
        if oracle.calls:
            (self.folder / "testbench.cpp").write_text(testbench_for(kernels))
        words += ["--tb", "testbench.cpp"] if oracle.calls else ["--calls", "4"]
        is_traced = self.through == "rtl" and bool(oracle.beats or oracle.accesses)
        outcome = self.weir_command("verify", *common, *words, *["--trace"] * is_traced)
        if outcome.verdict == "accepted" and is_traced:
            return judged(outcome, faults_in_trace(kernels, self.folder / "out", outcome.output))
        is_foretold = outcome.cause == "[deadlock]" and "[fifo-depth-unproved]" in outcome.output
        return replace(outcome, verdict="refused") if oracle.may_warn and is_foretold else outcome

    def passes_that_change(self, kernel: Kernel) -> dict[str, bool]:
        """For each pass, whether the graph differs after it by more than names and order."""
        (self.folder / "kernel.cpp").write_text(source_of([kernel]))
        words = ["compile", "kernel.cpp", "--top", "kernel", "-o", "out", "--print-after=all"]
        output = self.execute(self.weir, *words, *self.compile_options)[1]
        pieces = re.split(r"^; after (.*)\n", output, flags=re.M)[1:]
        graphs = [
            sorted(re.sub(r"%[\w.]+", "%", piece.split("\n\n")[0]).splitlines())
            for piece in pieces[1::2]
        ]
        changes: dict[str, bool] = {}
        for name, before, after in zip(pieces[2::2], graphs, graphs[1:]):
            changes[name] = changes.get(name, False) or before != after
        return changes

    def compare_on_host(self, kernels: list[Kernel], headers: Path) -> Outcome:
        """The source with weir's headers against the emitted C++ with `headers`, under g++."""
        (self.folder / "main.cpp").write_text(driver_for(kernels))
        own = self.execute(self.weir, "--include-dir")[1].strip()
        # AMD's headers shift negative numbers, so only weir's can go under the sanitizer.
        is_own = headers.samefile(own)
        strict = ["-std=c++14", "-pedantic-errors"]
        strict += ["-fsanitize=undefined", "-fno-sanitize-recover=all"] * is_own
        printed = []
        for source, options in (
            ("kernel.cpp", [f"-isystem{own}", "-w"]),
            ("out/hls/kernel.cpp", [f"-isystem{headers}", *strict]),
        ):
            words = ["g++", *options, source, "main.cpp", "-o", "host"]
            code, output = self.execute(*words)
            if code == 0:
                code, output = self.execute(self.folder / "host")
            if code != 0:
                cause = next(
                    (line for line in output.splitlines() if "error" in line), f"exit {code}"
                )
                return Outcome(
                    "wrong", f"error: {source} fails on the host: {cause}", " ".join(words)
                )
            # AMD's streams comment on their depth and on words that are left.
            printed.append(re.sub(r"^(INFO|WARNING).*\n", "", output, flags=re.M))
        if printed[0] != printed[1]:
            return Outcome(
                "wrong", "error: the emitted C++ prints something else on the host", " ".join(words)
            )
        return Outcome("accepted")

    def compare_with_written(self, kernels: list[Kernel]) -> Outcome:
        """Inference must not cost cycles. In a batch, a gain would hide a loss."""
        for kernel in kernels:
            (self.folder / "alone.cpp").write_text(source_of([kernel]))
            words = ["compile", "alone.cpp", "--top", "kernel", "-o", "alone"]
            words += self.compile_options
            loss = self.loss_by_inference(words)
            if loss and '"m_axi"' in (self.folder / "alone/report.json").read_text():
                # The report leaves out the waits for memory, which bursts and buffers save.
                words = ["verify", *words[1:], "--stages", "source,rtl", "--calls", "1"]
                loss = self.loss_by_inference(words) if self.through == "rtl" else None
            if loss:
                return Outcome(
                    "wrong",
                    f"error: slower than under --no-infer: {kernel.name}_ takes {loss}",
                    " ".join(["weir", *words]).replace("alone.cpp", "kernel.cpp"),
                )
        return Outcome("accepted")

    def loss_by_inference(self, words: list[str]) -> str | None:
        cycles: list[int] = []
        misses: list[bool] = []
        for options in (words, [*words, "--no-infer"]):
            code, output = self.execute(self.weir, *options)
            count = re.search(r"(?: ns:| call of) ([\d,]+) cycle", output)
            if code != 0 or not count:
                return None
            cycles.append(int(count[1].replace(",", "")))
            misses.append("[ii-missed]" in output)
        inferred, written = cycles
        # The II that a pragma asks for comes before the cycles of a few trips.
        if misses == [False, True]:
            return None
        return f"{inferred} cycles, not {written}" if inferred > 1.05 * written + 3 else None

    def compile_again(self) -> Outcome:
        """The emitted C++ must compile without inference, to the same estimated cycles."""
        words = [
            "compile",
            "out/hls/kernel.cpp",
            "--top",
            "kernel",
            "-o",
            "again",
            "--no-infer",
            "--check-passes",
            *self.compile_options,
        ]
        outcome = self.weir_command(*words)
        if outcome.verdict != "accepted":
            return Outcome(
                "crashed",
                outcome.message.replace("error: ", "error: round trip: ", 1),
                outcome.command,
            )
        first, second = (
            json.loads((self.folder / name / "report.json").read_text())["cycles"]
            for name in ("out", "again")
        )
        if first is not None and second is not None and second > 1.02 * first + 64:
            return Outcome(
                "wrong",
                f"error: slower after the round trip: {second} cycles, not {first}",
                " ".join(["weir", *words]),
            )
        return outcome
