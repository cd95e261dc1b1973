"""The shapes of kernel that weir's passes look for, filled with random arithmetic."""

from __future__ import annotations

import math
import random
import re
from typing import Callable, Iterable

from . import addressing, calls, filters, layers, reals, reductions, regions, tasks, windows
from .expressions import Array, Scope, Variable, converted
from .program import BOOL, BYTE, Kernel, Node, Oracle, Part, Port, ap_type, optional, pragma, text
from .scenarios import beats, channels, directives, library, names, pointers
from .scenarios.scenario import Scenario
from .statements import INSIDE_LANES, Builder, Place


def control(build: Builder) -> Node:
    """Nested and data-dependent control, aliasing accesses, streams, statics and calls."""
    rng = build.rng
    scope = build.parameters()
    scope.arrays += [
        build.array_port(build.type(), build.shape(), index > 0 or build.chance(0.2))
        for index in range(rng.randint(1, 3))
    ]
    if build.chance(0.3):
        scope.arrays.append(build.table(build.type(), build.shape()))
    if build.chance(0.3):
        scope.variables.append(build.scalar_port(build.type(), True))
    while build.chance(0.25):
        scope.functions.append(build.function(scope.functions))
    build.inputs += [
        build.stream_port(build.type(), False) for _ in range(rng.choice([0, 0, 1, 2]))
    ]
    build.outputs += [
        build.stream_port(build.type(), True) for _ in range(rng.choice([0, 1, 1, 2]))
    ]
    known = scope.nested()
    parts = [build.declaration(scope, Place()) for _ in range(rng.randint(1, 3))]
    parts += [build.loop(scope, Place()), build.block(scope, Place(), rng.randint(0, 2))]
    return text(*parts, build.observe(scope, known))


def updates(build: Builder) -> Node:
    """A histogram: neighbouring iterations of a pipeline may touch the same word."""
    rng = build.rng
    scope = build.parameters()
    trips = rng.randint(8, 40)
    keys = build.array_port(BYTE, (trips,), False)
    scope.arrays.append(build.array_port(build.type(32), (trips,), False))
    known = scope.nested()
    kind, size = build.type(40), build.size([2, 4, 7, 16, 40, 64], [100, 256])
    setup: Part = ""
    if build.chance(0.7):
        setup = build.local_array(scope, kind, (size,))
    else:
        scope.arrays.append(build.array_port(kind, (size,), True))
        known = scope.nested()
    bins = scope.arrays[-1].name
    header, inner, i = build.counted(scope, trips, build.chance(0.3))
    body: list[Part] = []
    for _ in range(rng.randint(1, 3)):
        at = rng.choice(
            [
                f"{keys.name}[{i}] % {size}",
                f"({keys.name}[{i}] >> 6) % {size}",
                f"{i} % {size}",
                f"({i} + {rng.randint(1, 4)}) % {size}",
                f"{i} / 2 % {size}",
            ]
        )
        word = text(f"{bins}[{at}]")
        if build.chance(0.4):
            body.append(build.variable(inner, kind, word))
        else:
            body.append(build.guarded(inner, build.update(word, kind, inner)))
    seen = build.array_port(kind, (trips,), True)
    body.append(optional(f"{seen.name}[{i}] = ", build.value(inner, kind, 1), ";\n"))
    return text(setup, header, pragma("pipeline II=1"), *body, "}\n", build.observe(scope, known))


def lanes(build: Builder) -> Node:
    """Unrolled loops over registers and banks: shifts, rotations, scans and independent lanes."""
    rng = build.rng
    scope = build.parameters()
    count, trips = build.size([2, 3, 4, 5, 8, 9, 12], [17, 20]), rng.randint(2, 12)
    scope.arrays += [
        build.array_port(
            build.type(32), rng.choice([(trips, count), (trips * count,), (count,)]), is_output
        )
        for is_output in (False, True)
    ]
    source = build.stream_port(build.type(32), False)
    known = scope.nested()
    setup = [
        build.local_array(
            scope, build.type(32), rng.choice([(count,), (count,), (count, 3), (2, count)])
        )
        for _ in range(rng.randint(1, 2))
    ] + [build.variable(scope)]
    if build.chance(0.4):
        scope.arrays.append(build.table(build.type(8), (count,)))
        known.arrays.append(scope.arrays[-1])
    header, inner, _ = build.counted(scope, trips, build.chance(0.3))
    body = [build.variable(inner, source.type, text(f"{source.name}.read()"))]
    after: list[Part] = []
    for _ in range(rng.randint(1, 3)):
        line = [array for array in scope.beyond(known).arrays if array.shape == (count,)]
        if line and build.chance(0.35):
            move = rng.choice([shift, exchange])
            body.append(build.guarded(inner, move(build, inner, rng.choice(line))))
            continue
        lane_header, lane_scope, lane = build.counted(inner, count)
        if build.chance(0.5):
            lane_scope.counters = lane_scope.counters[-1:]
        if build.chance(0.8):
            statements = build.block(lane_scope, INSIDE_LANES, rng.randint(1, 3))
        else:
            bits = rng.randint(1, 5)
            body.append(build.variable(inner, ap_type(count * bits + rng.randint(0, 2), False)))
            low = f"{rng.choice([lane, f'({count - 1} - {lane})'])} * {bits}"
            field = f"{inner.variables[-1].name}.range({low} + {bits - 1}, {low})"
            statements = text(f"{field} = ", build.value(lane_scope, BYTE), ";\n")
            seen = build.stream_port(inner.variables[-1].type, True).name
            after.append(f"{seen}.write({inner.variables[-1].name});\n")
        body.append(
            build.guarded(inner, optional(lane_header, pragma("unroll"), statements, "}\n"))
        )
    loop = text(header, pragma("pipeline II=1"), *body, *after, "}\n")
    return text(*setup, loop, build.observe(scope, known))


def exchange(build: Builder, scope: Scope, line: Array) -> Node:
    """Each element takes its new value from the old value of another, as in a butterfly."""
    count, kind = line.shape[0], line.type.name
    old, i, j = build.name("old"), build.name("i"), build.name("j")
    other = build.rng.choice([f"{count - 1} - {j}", f"({j} + 1) % {count}", "0"])
    return optional(
        f"{{\n{kind} {old}[{count}];\nfor (int {i} = 0; {i} < {count}; ++{i}) {{\n",
        pragma("unroll"),
        f"{old}[{i}] = {line.name}[{i}];\n}}\nfor (int {j} = 0; {j} < {count}; ++{j}) {{\n",
        pragma("unroll"),
        f"{line.name}[{j}] = {kind}({old}[{other}] ^ {j} ^ {kind}({scope.variables[-1].name}));\n",
        "}\n}\n",
    )


def shift(build: Builder, scope: Scope, line: Array) -> Node:
    k, name, last = build.name("k"), line.name, line.shape[0] - 1
    fresh = build.value(scope, line.type, 1)
    if build.chance(0.5):
        return optional(
            f"for (int {k} = {last}; {k} > 0; --{k}) {name}[{k}] = {name}[{k} - 1];\n{name}[0] = ",
            fresh,
            ";\n",
        )
    return optional(
        f"for (int {k} = 0; {k} <= {last}; ++{k}) {name}[{k}] = {k} < {last} ? {name}[{k} + 1] : ",
        fresh,
        ";\n",
    )


def records(build: Builder) -> Node:
    """Structs at ports and in local copies, with nested arrays and padding."""
    rng = build.rng
    record, item, trips = build.name("Record"), build.name("item"), rng.randint(2, 8)
    fields = [
        Array(build.name("field"), kind, rng.choice([(), (), (2,), (3,)]))
        for kind in rng.sample([BOOL, *(build.type(40) for _ in range(4))], rng.randint(1, 4))
    ]
    members = "".join(
        f"{each.type.name} {each.name}{''.join(f'[{n}]' for n in each.shape)};\n" for each in fields
    )
    build.types.append(f"struct {build.prefix}{record} {{\n{members}}};\n")
    source, sink = build.name("a"), build.name("o")
    for name in (source, sink):
        mode = rng.choice(["ap_memory", "ap_memory", "axis", "ap_fifo"])
        build.ports.append(
            Port(
                name,
                build.prefix + record,
                "array",
                (trips,),
                name == source,
                [pragma(f"interface {mode} port=$")],
                [f".{each.name}" for each in fields],
            )
        )
    header, inner, i = build.counted(build.parameters(), trips)
    inner.variables += [
        Variable(f"{item}.{each.name}", each.type) for each in fields if not each.shape
    ]
    inner.arrays += [
        Array(f"{item}.{each.name}", each.type, each.shape) for each in fields if each.shape
    ]
    by_member = "".join(
        f"{sink}[{i}].{each.name}{at} = {item}.{each.name}{at};\n"
        for each in rng.sample(fields, len(fields))
        for at in ([f"[{n}]" for n in range(each.shape[0])] if each.shape else [""])
    )
    return text(
        header,
        pragma("pipeline II=1"),
        f"{build.prefix}{record} {item} = {source}[{i}];\n",
        build.block(inner, INSIDE_LANES, rng.randint(1, 4)),
        f"{sink}[{i}] = {item};\n" if build.chance(0.6) else by_member,
        "}\n",
    )


def bursts(build: Builder) -> Node:
    """Runs of `m_axi` accesses, at run-time offsets and lengths, in place or on a shared bundle."""
    rng = build.rng
    scope = build.parameters()
    rows, columns = rng.choice([1, 2, 3, 7, 11]), build.size([1, 3, 16, 20, 40], [90])
    planes, pitch = rng.choice([1, 1, 2]), columns + rng.choice([0, 0, 5])
    size = planes * (rows + 1) * pitch + 16
    source, sink = (
        build.array_port(
            build.type(64), (size,), is_output, f"m_axi bundle={rng.choice(['near', 'far'])}"
        )
        for is_output in (False, True)
    )
    if build.chance(0.2):
        source = sink
    outermost, plane_scope, p = build.counted(scope, planes)
    outer, row_scope, r = build.counted(plane_scope, rows, build.chance(0.3))
    inner, cell_scope, c = build.counted(row_scope, columns, build.chance(0.4))

    def word(array: Array) -> Node:
        start = text(
            converted(
                text(scope.variables[0].name), scope.variables[0].type, BYTE
            ),
            " % 16",
        )
        return text(
            f"{array.name}[",
            start if build.chance(0.5) else str(rng.randrange(3)),
            f" + ({p} * {rows + 1} + {r}) * {pitch} + {c}]",
        )

    load = build.variable(cell_scope, source.type, word(source))
    store = optional(word(sink), " = ", build.value(cell_scope, sink.type), ";\n")
    body = text(pragma("pipeline II=1"), load, build.guarded(cell_scope, store))
    heads = [build.sometimes(plane_scope), outer, build.sometimes(row_scope), inner]
    return text(outermost, *heads, body, "}\n}\n}\n")


FAMILIES: dict[str, tuple[int, Callable[[Builder], Node]]] = {
    "control": (24, control),
    "updates": (7, updates),
    "reduction": (7, reductions.reduction),
    "folds": (12, reductions.folds),
    "real-folds": (3, reductions.real_folds),
    "matrix": (5, layers.matrix_vector),
    "products": (5, layers.packed_products),
    "thresholds": (3, layers.thresholds),
    "contraction": (8, layers.contraction),
    "recurrence": (6, filters.recurrence),
    "fir": (4, filters.finite_response),
    "columns": (5, filters.column_sums),
    "arms": (4, filters.arms),
    "lanes": (12, lanes),
    "banks": (7, addressing.banks),
    "counters": (8, addressing.counters),
    "window": (12, windows.window),
    "flat": (5, windows.flat_window),
    "walk": (5, windows.own_counters),
    "shared": (3, windows.shared_input),
    "tasks": (12, tasks.task_graph),
    "regions": (4, regions.structured_region),
    "filtering": (2, regions.filtering_region),
    "function": (5, calls.pipelined_function),
    "packets": (2, calls.packets),
    "records": (2, records),
    "real": (3, reals.real_numbers),
    "bursts": (4, bursts),
}
# These take other paths through weir as the top function than as one call among many.
TOP_FAMILIES = ("function", "tasks", "regions")

# These bring their own oracles. Those that need a waveform share a batch, to keep it short.
CHECKED: dict[str, tuple[int, Callable[[Scenario], Node]]] = {
    "copies": (6, pointers.copies),
    "members": (3, pointers.members),
    "offsets": (2, pointers.offsets),
    "addresses": (2, pointers.addresses),
    "reads": (6, pointers.reads),
    "rates": (4, channels.rates),
    "handover": (3, channels.handover),
    "statics": (3, channels.statics),
    "workers": (2, channels.workers),
    "directives": (2, directives.directives),
}
TRACED: dict[str, tuple[int, Callable[[Scenario], Node]]] = {
    "beats": (6, beats.beats),
    "volatile": (3, beats.volatiles),
}
UNBATCHED: dict[str, tuple[int, Callable[[Scenario], Node]]] = {
    "polling": (12, channels.polling),
    "library": (4, library.fixed_point),
    "names": (8, names.names),
}
SCENARIOS = CHECKED | TRACED | UNBATCHED
# The graph's interpreter has no inputs that suit these.
NEED_TESTBENCH = ("offsets", "addresses", "polling")


def round_of(families: list[str], batch: int) -> list[tuple[list[str], int]]:
    """The builds that a campaign repeats: the families of each, and its number of kernels.

    Only a kernel that is alone is the top function itself.
    """
    builds: list[tuple[Iterable[str], int]] = [(FAMILIES, batch), (FAMILIES, 1), (FAMILIES, 1)]
    builds += [(CHECKED, math.ceil(batch / 2)), (TRACED, math.ceil(batch / 4)), (SCENARIOS, 1)]
    chosen = [([name for name in group if name in families], count) for group, count in builds]
    return [(group, count) for group, count in chosen if group]


def enclosed(build: Builder, body: Node) -> Node:
    """Puts a whole kernel under a condition or in a loop, where its ports and pragmas allow."""
    first = str(body).split("\n")[0]
    streams_out = any(
        port.kind == "array" and not port.is_const and re.search("axis|ap_fifo", str(each))
        for port in build.ports
        for each in port.pragmas
    )
    if streams_out or first.startswith("#pragma") or build.chance(0.8):
        return body
    key = build.scalar_port(BYTE).name
    turn = build.name("turn")
    head = build.rng.choice(
        [
            f"if ({key} & 1)",
            f"if ({key} % 3 == 1)",
            f"for (int {turn} = 0; {turn} < 2; ++{turn})",
            f"for (int {turn} = 0; {turn} < {key} % 3; ++{turn})",
        ]
    )
    return Node([f"{head} {{\n", body, "}\n"], [[body]])


def generate(seed: int, index: int, families: list[str], is_alone: bool) -> Kernel:
    rng = random.Random(f"{seed} {index}")
    weights = [
        (FAMILIES.get(name) or SCENARIOS[name])[0] * (6 if is_alone and name in TOP_FAMILIES else 1)
        for name in families
    ]
    family = rng.choices(families, weights)[0]
    if family in SCENARIOS:
        scenario = Scenario(rng, f"k{index}", is_alone)
        build: Builder = scenario
        body = SCENARIOS[family][1](scenario)
        oracle = scenario.oracle
    else:
        build, oracle = Builder(rng, f"k{index}"), Oracle()
        body = enclosed(build, FAMILIES[family][1](build))
    chance = 0 if oracle.interval else 0.2
    modes = [mode for mode in ("ap_ctrl_chain", "s_axilite") if build.chance(chance)]
    block = text(*(pragma(f"interface {mode} port=return") for mode in modes))
    types, helpers = "".join(build.types), Node(build.helpers)
    return Kernel(f"k{index}", family, build.ports, types, helpers, body, block, oracle)
