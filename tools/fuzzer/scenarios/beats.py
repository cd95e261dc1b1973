"""Ports whose traffic the generator works out, to be counted in the waveform."""

from __future__ import annotations

import math

from ..program import Node, Port, text
from .scenario import WORDS, Scenario


def streamed(build: Scenario, name: str, shape: tuple[int, ...], beats: list[int]) -> None:
    mode = build.pick("axis", "axis", "ap_fifo")
    build.array(name, build.pick(*WORDS), shape, name == "a", f"interface {mode} port=$")
    build.oracle.beats[name] = sum(beats)


def groups(build: Scenario) -> str:
    """Each step takes a group of elements, and gives one or as many."""
    step = build.rng.choice([1, 2, 2, 3, 4])
    size = step * build.rng.randint(24 // step, 32 // step)
    is_strided, is_reduced = build.chance(0.6), build.chance(0.5)
    counts = build.around(-1, size, 0, step, size - step)
    if not is_strided:
        # A remainder that no step reaches would move too, and leave as zeros.
        counts = [step * each for each in build.around(-1, size // step, 0)]
    steps = [max(0, math.ceil(n / step)) for n in build.value_port("n", counts)]
    first, number = ("i", f"i / {step}") if is_strided else (f"{step} * i", "i")
    words = [f"a[{first} + {each}]" for each in build.rng.sample(range(step), step)]
    share = 1 if is_reduced else step
    streamed(build, "a", (size,), [each * step for each in steps])
    streamed(build, "b", (size // step * share,), [each * share for each in steps])
    stores = [f"b[{first} + {at}] = {build.mixed(word)};\n" for at, word in enumerate(words)]
    body = f"b[{number}] = {build.mixed(*words)};\n" if is_reduced else "".join(stores)
    if is_strided:
        return f"for (int i = 0; i < n; i += {step}) {{\n{body}}}\n"
    return build.repeat(f"n / {step}", body)


def rectangle(build: Scenario) -> str:
    height, width = build.rng.randint(3, 4), build.rng.randint(3, 8)
    rows = build.value_port("rows", build.around(0, height), 1)
    columns = build.value_port("columns", build.around(0, width), 1)
    is_flat = build.chance(0.5)
    for name in "ab":
        shape = (height * width,) if is_flat else (height, width)
        streamed(build, name, shape, [y * x for y, x in zip(rows, columns)])
    at = "[y * columns + x]" if is_flat else "[y][x]"
    inner = build.repeat("columns", f"b{at} = {build.mixed('a' + at, 'y')};\n", "x")
    return f"for (int y = 0; y < rows; ++y) {{\n{inner}}}\n"


def window(build: Scenario) -> str:
    reach, size = build.rng.randint(1, 3), build.rng.randint(24, 32)
    counts = build.value_port("n", build.around(reach + 1, size, 16))
    streamed(build, "a", (size,), counts)
    streamed(build, "b", (size - reach,), [n - reach for n in counts])
    taps = [f"a[i + {tap}]" for tap in range(reach + 1)]
    return build.repeat(f"n - {reach}", f"b[i] = {build.mixed(*taps)};\n")


def decimation(build: Scenario) -> str:
    """With constant bounds the whole array moves, used or not."""
    step, size = build.rng.randint(2, 4), build.rng.randint(2, 8)
    streamed(build, "a", (step * size,), [step * size] * build.oracle.calls)
    streamed(build, "b", (size,), [size] * build.oracle.calls)
    word = f"a[{step} * i + {build.rng.randrange(step)}]"
    return build.repeat(size, f"b[i] = {build.mixed(word)};\n")


def packet(build: Scenario) -> str:
    """TLAST ends the loop, unless the array does first."""
    size = build.rng.randint(4, 20)
    lengths = build.around(1, size + 1, size)
    port = build.array("a", "ap_axiu<32, 0, 0, 0>", (size,), True, "interface axis port=$")
    port.stimulus.fill = (
        f"const long lengths[] = {{{', '.join(map(str, lengths))}}};"
        " x.data = draw(), x.keep = x.strb = 15, x.last = i + 1 == lengths[call];"
    )
    build.oracle.beats["a"] = sum(min(each, size) for each in lengths)
    build.add(Port("r", "uint32_t", "reference"))
    take = f"const auto beat = a[i];\nsum = {build.mixed('sum', 'beat.data')};\n"
    loop = build.pick(
        build.repeat(size, f"{take}if (beat.last) break;\n"),
        f"bool ends = false;\nfor (int i = 0; i < {size} && !ends; ++i) {{\n{take}"
        "ends = beat.last;\n}\n",
        f"for (int i = 0;; ++i) {{\n{take}if (beat.last == 1 || i == {size - 1}) break;\n}}\n",
    )
    return f"uint32_t sum = 0;\n{loop}r = sum;\n"


def beats(build: Scenario) -> Node:
    forms = [groups] * 4 + [rectangle, rectangle, window, decimation, packet, packet]
    return text(build.rng.choice(forms)(build))


def registers(build: Scenario, counts: list[int]) -> str:
    """A device's registers, where no access may be dropped, repeated or moved."""
    rng = build.rng
    port = build.pointer_port("a", build.pick("uint32_t", "uint16_t"), False, "volatile % *$")
    port.pragmas.append(text("#pragma HLS interface m_axi port=$ bundle=$\n"))
    build.add(Port("r", "uint32_t", "reference"))
    calls: list[list[tuple[str, int]]] = [[] for _ in counts]
    code = ""
    for _ in range(rng.randint(2, 5)):
        at, limit = rng.randrange(3), rng.randint(1, 3)
        statement, kinds = rng.choice(
            [
                (f"a[{at}] = {rng.randrange(9)};\n", "W"),
                (f"a[{at}] = sum;\n", "W"),
                (f"sum += a[{at}];\n", "R"),
                (f"(void)+a[{at}];\n", "R"),
                (f"a[{at}] = a[{at}] | 4;\n", "RW"),
            ]
        )
        statement, times = rng.choice(
            [(statement, [1] * len(counts))] * 3
            + [
                (build.repeat("n", statement), counts),
                (build.repeat(limit, statement), [limit] * len(counts)),
                (f"if (n > {limit}) {statement}", [int(n > limit) for n in counts]),
            ]
        )
        code += statement
        for accesses, count in zip(calls, times):
            accesses += [(kind, at) for kind in kinds] * count
    build.oracle.accesses["a"] = calls
    return f"uint32_t sum = n;\n{code}r = sum;\n"


def volatiles(build: Scenario) -> Node:
    counts = build.value_port("n", build.around(0, 4))
    if build.chance(0.6):
        return text(registers(build, counts))
    # Each access of a volatile pointer that is a stream moves one beat.
    taken, given = build.rng.randint(1, 2), build.rng.randint(1, 2)
    trips = build.rng.choice([0, 1, 5])
    for name, share in (("a", taken), ("b", given)):
        port = Port(name, "uint32_t", "pointer", form="volatile % *$")
        build.add(port, f"interface {build.pick('axis', 'ap_fifo')} port=$")
        build.oracle.beats[name] = share * sum(trips or n for n in counts)
    body = "uint32_t sum = i;\n" + "sum += *a;\n" * taken + f"*b = {build.mixed('sum')};\n" * given
    return text(build.repeat(trips or "n", body))
