"""A generated program as a tree of text, in which each node knows its simpler forms."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Iterator, Sequence, Union

Part = Union[str, "Node"]
# Of a generated testbench: enough for an argument to take a few bounds and their neighbours.
CALLS = 12


@dataclass(eq=False)
class Node:
    parts: list[Part]
    # What may stand in its place without bringing undefined behaviour.
    simpler: list[list[Part]] = field(default_factory=list)

    def __str__(self) -> str:
        return "".join(map(str, self.parts))

    def children(self) -> Iterator[Node]:
        return (part for part in self.parts if isinstance(part, Node))


def text(*parts: Part) -> Node:
    return Node(list(parts))


def optional(*parts: Part) -> Node:
    return Node(list(parts), [[]])


def pragma(words: str) -> Node:
    return optional(f"#pragma HLS {words}\n")


@dataclass(frozen=True)
class Type:
    name: str
    width: int
    signed: bool

    @property
    def is_ap(self) -> bool:
        return self.name.startswith("ap_")

    @property
    def signed_width(self) -> int:
        return self.width + (not self.signed)


def ap_type(width: int, signed: bool) -> Type:
    return Type(f"ap_{'' if signed else 'u'}int<{width}>", width, signed)


def native_type(width: int, signed: bool) -> Type:
    return Type(f"{'' if signed else 'u'}int{width}_t", width, signed)


BOOL = Type("bool", 1, False)
INT = Type("int", 32, True)
BYTE = native_type(8, False)


@dataclass
class Stimulus:
    """What a generated testbench gives an argument."""

    # For each call: a scalar's value, the words in a stream, or a pointer's distance from `base`.
    # A pointer with None is null, or if there is a base, points to an array of its own.
    numbers: Sequence[int | None] = ()
    # Sets element `x`, which is number `i` of `count`, in call number `call`.
    fill: str = "x = draw();"
    # The indices that a pointer may use. Each call gets only those that the source does use.
    reach: tuple[int, int] | None = None
    base: str = ""
    # By how much a result may differ from the model's.
    tolerance: int = 0


@dataclass
class Oracle:
    """What must come of a kernel, as worked out without weir."""

    # Those of the generated testbench; with none, `weir verify` chooses the inputs.
    calls: int = 0
    # How often the kernel runs for each run of the model.
    turns: int = 1
    # A body for the testbench to run in place of the kernel's own.
    model: str = ""
    # By port: its beats in all; and in each call its bus accesses, as "R" or "W" and an index.
    beats: dict[str, int] = field(default_factory=dict)
    accesses: dict[str, list[list[tuple[str, int]]]] = field(default_factory=dict)
    # The cycles between those beats when nothing stalls.
    interval: int = 0
    # The words of pragmas that the emitted C++ must have. A $ goes before a port's name.
    pragmas: list[str] = field(default_factory=list)
    # Whether `fifo-depth-unproved` excuses a deadlock.
    may_warn: bool = False


@dataclass
class Port:
    name: str
    element: str
    # "value", "reference", "pointer", "array", "input stream", "output stream" or "result".
    kind: str
    shape: tuple[int, ...] = ()
    is_const: bool = False
    # Each has $ for the name, and belongs in the top function.
    pragmas: list[Node] = field(default_factory=list)
    # Of a struct: each as it follows the object, ".x".
    members: list[str] = field(default_factory=list)
    # What the kernel asserts of a scalar.
    bounds: tuple[int, int] | None = None
    # A pointer's declaration, with % for the element and $ for the name.
    form: str = ""
    stimulus: Stimulus = field(default_factory=Stimulus)

    def declaration(self, name: str) -> str:
        element = ("const " if self.is_const else "") + self.element
        if self.kind == "pointer":
            return self.form.replace("%", element).replace("$", name)
        if self.kind.endswith("stream"):
            return f"hls::stream<{element}> &{name}"
        if self.kind == "array":
            return f"{element} {name}{dimensions(self.shape)}"
        return f"{element} {'&' * (self.kind != 'value')}{name}"


def dimensions(shape: tuple[int, ...]) -> str:
    return "".join(f"[{size}]" for size in shape)


@dataclass
class Kernel:
    name: str
    family: str
    ports: list[Port]
    # What its ports need.
    types: str
    # Tables and functions.
    helpers: Node
    body: Node
    # The block's protocol, which applies only where the kernel is the top function.
    control: Node
    oracle: Oracle = field(default_factory=Oracle)

    def used_ports(self) -> list[Port]:
        words = set(re.findall(r"\w+", str(self.body)))
        return [port for port in self.ports if port.name in words]


def top_ports(kernels: list[Kernel]) -> list[tuple[str, Port]]:
    """The top function's parameters. A batch has those of all its kernels."""
    return [
        (port.name if len(kernels) == 1 else f"{kernel.name}_{port.name}", port)
        for kernel in kernels
        for port in kernel.used_ports()
    ]


def result_of(ports: list[tuple[str, Port]]) -> tuple[str, Port] | None:
    """A function returns its first result, and gives the others by reference."""
    return next((each for each in ports if each[1].kind == "result"), None)


def signature(function: str, ports: list[tuple[str, Port]], returns: bool = False) -> str:
    result = result_of(ports) if returns else None
    listed = ", ".join(port.declaration(name) for name, port in ports if (name, port) != result)
    return f"{result[1].element if result else 'void'} {function}({listed})"


def indent(code: str) -> str:
    lines, depth = [], 0
    for line in map(str.strip, code.splitlines()):
        level = depth - line.startswith("}")
        lines.append(line if line.startswith("#") or not line else "  " * level + line)
        depth += line.count("{") - line.count("}")
    return "\n".join(lines) + "\n"


def includes(code: str) -> str:
    needed = {
        "ap_int.h": r"\bap_(?!ctrl|fifo|memory)",
        "ap_fixed.h": "fixed<",
        "ap_axi_sdata.h": "ap_axi",
        "ap_shift_reg.h": "ap_shift_reg",
        "hls_stream.h": "hls::stream",
        "hls_task.h": "hls::task",
        "hls_vector.h": "hls::vector",
        "hls_math.h": r"hls::\w+\(",
        "algorithm": "std::(m|copy|reverse|fill|transform)",
        "array": "std::array",
        "numeric": "std::accumulate",
        "cmath": "std::|long double",
        "assert.h": r"assert\(",
        "stdio.h": r"printf\(",
        "string.h": r"sizeof\(",
        "stdint.h": "",
    }
    return "".join(f"#include <{name}>\n" for name, sign in needed.items() if re.search(sign, code))


def source_of(kernels: list[Kernel]) -> str:
    """One kernel is the top function. Several are called in turn, so that they share one build."""
    ports = top_ports(kernels)
    top = signature("kernel", ports, returns=True) + " {\n"
    top += "".join(str(each).replace("$", name) for name, port in ports for each in port.pragmas)
    # Only at the top do these narrow the range of an argument, and so guide the random inputs.
    top += "".join(
        f"assert({name} >= {port.bounds[0]} && {name} <= {port.bounds[1]});\n"
        for name, port in ports
        if port.bounds
    )
    result = result_of(ports)
    if result:
        top += f"{result[1].element} {result[0]} = 0;\n"
    code = "".join(dict.fromkeys(kernel.types for kernel in kernels))
    for kernel in kernels:
        helpers = str(kernel.helpers)
        if len(kernels) == 1:
            code += helpers
            top += f"{kernel.control}{kernel.body}"
            continue
        own = [(port.name, port) for port in kernel.used_ports()]
        code += (
            f"namespace {kernel.name} {{\n{helpers}static"
            f" {signature('run', own)} {{\n{kernel.body}}}\n}}\n"
        )
        top += f"{kernel.name}::run({', '.join(f'{kernel.name}_{name}' for name, _ in own)});\n"
    if result:
        top = f"{top}return;\n".replace("return;", f"return {result[0]};")
    return includes(code + top) + "\n" + indent(f"{code}\n{top}}}")
