"""Runs random kernels through weir, and shrinks those on which it crashes or is wrong."""

from __future__ import annotations

import argparse
import random
import re
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

from . import csmith, families
from .program import Kernel, source_of
from .shrink import Shrinker
from .testbench import testbench_for
from .trial import STAGES, Outcome, Trial


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/fuzz", description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=1, metavar="N")
    add("--count", type=int, default=100, metavar="N", help="kernels to try (default: 100)")
    add(
        "--first",
        type=int,
        default=0,
        metavar="N",
        help="number of the first kernel, to repeat one",
    )
    add(
        "--through",
        choices=STAGES,
        default="rtl",
        help="stop after the graph's interpreter, the emitted C++ or the RTL (default)",
    )
    add("--batch", type=int, default=24, metavar="N", help="kernels in one build (default: 24)")
    add(
        "--family",
        action="append",
        choices=[*families.FAMILIES, *families.SCENARIOS],
        help="only kernels of this kind; may be repeated",
    )
    add("--csmith", action="store_true", help="take the kernels from Csmith")
    add(
        "--headers",
        type=Path,
        metavar="DIR",
        help="also build the emitted C++ by g++ with the ap_int.h in DIR",
    )
    add(
        "--round-trip",
        action="store_true",
        help="also compile the emitted C++ with --no-infer and compare cycles",
    )
    add(
        "--shrink",
        type=float,
        default=120,
        metavar="SECONDS",
        help="time to shrink each distinct fault (default: 120)",
    )
    add(
        "--weir", type=Path, default=Path(__file__).parents[2] / "build/bin/weir", metavar="PROGRAM"
    )
    add(
        "-o",
        "--output",
        type=Path,
        default=Path("build/fuzz"),
        metavar="DIR",
        help="where failing kernels are kept",
    )
    add(
        "--count-passes",
        action="store_true",
        help="only count the kernels whose graph each pass changes",
    )
    add("--fail-fast", action="store_true", help="stop after the first batch with a fault")
    add("--print", action="store_true", help="print the kernels and run nothing")
    arguments = parser.parse_args()
    if arguments.count < 1 or arguments.batch < 1:
        parser.error("--count and --batch must be at least 1")
    if not arguments.print and not shutil.which(arguments.weir.absolute()):
        parser.error(f"{arguments.weir} is not a program; build weir, or name it with --weir")
    if arguments.csmith and not (shutil.which("csmith") and csmith.HEADERS.is_dir()):
        parser.error("--csmith needs Csmith: sudo apt-get install csmith libcsmith-dev")
    return arguments


def suspects_among(kernels: list[Kernel], outcome: Outcome) -> list[Kernel]:
    """The kernel whose port or line the message names, or else the first half."""
    place = re.match(r"kernel\.cpp:(\d+):", outcome.message)
    above = source_of(kernels).splitlines()[: int(place[1]) if place else 0]
    names = re.findall(r"^(?:namespace|void) (\w+)", "\n".join(above), re.M)[-1:]
    names = re.findall(r"\b([kc]\d+)_", outcome.message)[:1] or names
    return [kernel for kernel in kernels if kernel.name in names] or kernels[: len(kernels) // 2]


class Campaign:
    def __init__(self, arguments: argparse.Namespace, folder: Path) -> None:
        self.arguments, self.folder = arguments, folder
        self.verdicts: Counter[str] = Counter()
        self.passes: Counter[str] = Counter()
        self.causes: Counter[tuple[str, str]] = Counter()

    def trial_for(self, index: int) -> Trial:
        arguments = self.arguments
        rng = random.Random(f"options {arguments.seed} {index}")
        compile_options = [
            "--clock",
            rng.choice(["5ns", "5ns", "3ns", "2.5ns", "10ns", "40ns"]),
            "--device",
            rng.choice(["xcup", "xcup", "xc7", "generic", "ice40"]),
        ]
        stall = rng.choice([0, 10, 30, 70])
        verify_options = [
            "--seed",
            str(rng.randrange(1, 1000)),
            "--memory-latency",
            str(rng.choice([1, 7, 64])),
        ]
        return Trial(
            arguments.weir.absolute(),
            self.folder,
            arguments.through,
            compile_options,
            verify_options,
            stall,
            arguments.headers and arguments.headers.absolute(),
            arguments.round_trip,
        )

    def builds(self) -> list[tuple[list[str], int]]:
        arguments = self.arguments
        names = list(families.FAMILIES)
        if not arguments.csmith:
            left_out = families.NEED_TESTBENCH if arguments.through == "graph" else ()
            names += [name for name in families.SCENARIOS if name not in left_out]
        return families.round_of(arguments.family or names, arguments.batch)

    def generate(self, index: int, names: list[str], is_alone: bool) -> Kernel:
        if self.arguments.csmith:
            return csmith.generate(self.arguments.seed, index, self.folder)
        return families.generate(self.arguments.seed, index, names, is_alone)

    def settle(self, kernels: list[Kernel], trial: Trial) -> bool:
        """Judges each kernel, splitting a batch that fails. Returns whether all were accepted."""
        outcome = trial.run(kernels)
        if outcome.verdict == "accepted":
            self.verdicts["accepted"] += len(kernels)
            return True
        if len(kernels) > 1:
            suspects = suspects_among(kernels, outcome)
            others = [kernel for kernel in kernels if kernel not in suspects]
            if not all([self.settle(suspects, trial), self.settle(others, trial)]):
                return False
            # The fault needs company, so it is charged to one kernel of the batch.
            self.verdicts["accepted"] -= 1
        self.record(kernels, trial, outcome)
        return False

    def record(self, kernels: list[Kernel], trial: Trial, outcome: Outcome) -> None:
        self.verdicts[outcome.verdict] += 1
        self.causes[outcome.verdict, outcome.cause] += 1
        is_first = self.causes[outcome.verdict, outcome.cause] == 1
        if not is_first and not outcome.is_fault:
            return
        path = (
            self.arguments.output / f"{outcome.verdict}-{self.arguments.seed}-{kernels[0].name}.cpp"
        )
        if outcome.verdict == "wrong" or (outcome.is_fault and is_first):
            shrinker = Shrinker(kernels, trial, outcome, self.arguments.shrink)
            shrinker.run()
            kernels, outcome = shrinker.kernels, shrinker.outcome
        path.parent.mkdir(parents=True, exist_ok=True)
        command = outcome.command.replace(" kernel.cpp", f" {path.name}")
        if "testbench.cpp" in command:
            testbench = path.with_stem(path.stem + "-testbench")
            testbench.write_text(testbench_for(kernels))
            command = command.replace("testbench.cpp", testbench.name)
        path.write_text(f"{source_of(kernels)}\n// {command}\n// {outcome.message}\n")
        print(f"{path} ({kernels[0].family}): {outcome.message}", flush=True)

    def has_faults(self) -> bool:
        return self.verdicts["crashed"] + self.verdicts["wrong"] > 0

    def run(self) -> None:
        arguments = self.arguments
        index, end = arguments.first, arguments.first + arguments.count
        places = [(names, size, size - at) for names, size in self.builds() for at in range(size)]
        while index < end:
            names, size, left = places[index % len(places)]
            numbers = range(index, min(index + left, end))
            kernels = [self.generate(each, names, size == 1) for each in numbers]
            if arguments.print:
                print(source_of(kernels))
            elif arguments.count_passes:
                for kernel in kernels:
                    self.passes.update(self.trial_for(index).passes_that_change(kernel))
            else:
                self.settle(kernels, self.trial_for(index))
            index += len(kernels)
            if arguments.fail_fast and self.has_faults():
                break


def main() -> int:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory(prefix="weir-fuzz-") as folder:
        campaign = Campaign(arguments, Path(folder))
        is_whole = True
        try:
            campaign.run()
        except KeyboardInterrupt:
            print("interrupted", file=sys.stderr)
            is_whole = False
    for name, count in campaign.passes.items():
        print(f"{count:6} {name}")
    if arguments.print or arguments.count_passes:
        return 0
    for (verdict, cause), count in campaign.causes.most_common():
        print(f"{count:6} {verdict}: {cause}")
    verdicts = campaign.verdicts
    print(
        ", ".join(
            f"{verdicts[each]} {each}" for each in ("accepted", "refused", "crashed", "wrong")
        )
    )
    return 1 if campaign.has_faults() else 0 if is_whole else 130
