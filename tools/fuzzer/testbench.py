"""A self-checking main() for kernels that say what their arguments should be."""

from __future__ import annotations

import math
from pathlib import Path

from .program import Kernel, Port, includes, indent, signature, top_ports

FIXED_PART = Path(__file__).with_name("testbench.inc")


def is_buffer(port: Port) -> bool:
    return port.kind in ("pointer", "array", "reference")


def declared(name: str, port: Port) -> str:
    numbers = ", ".join("none" if each is None else str(each) for each in port.stimulus.numbers)
    code = f"const long {name}_numbers[] = {{{numbers}}};\n" if numbers else ""
    if is_buffer(port):
        low, high = port.stimulus.reach or (0, math.prod(port.shape))
        return code + f'Buffer {name}{{"{name}", sizeof({port.element}), {low}, {high}}};\n'
    return code + f"static hls::stream<{port.element}> {name}[2];\n" * (port.kind != "value")


def filled(name: str, port: Port) -> str:
    fill = port.stimulus.fill
    if is_buffer(port):
        return (
            f"{name}.first = {name}.low, {name}.last = {name}.high;\n"
            f"for (long i = 0; i < {name}.high - {name}.low; ++i) {{\n"
            f"auto &x = (({port.element} *){name}.image)[i];\n{fill}\n}}\n"
        )
    if port.kind != "input stream":
        return ""
    return (
        f"for (long i = {name}[0].size(), count = {name}_numbers[call]; i < count; ++i) {{\n"
        f"{port.element} x;\n{fill}\n{name}[0].write(x), {name}[1].write(x);\n}}\n"
    )


def argument(prefix: str, port: Port, side: int) -> str:
    name, base = prefix + port.name, port.stimulus.base
    number, own = f"{name}_numbers[call]", f"{name}.at({side}, 0)"
    if not is_buffer(port):
        return number if port.kind == "value" else f"{name}[{side}]"
    if port.kind == "reference":
        return f"*({port.element} *){own}"
    if not port.stimulus.numbers:
        return own
    if base:
        return f"{number} == none ? {own} : {prefix}{base}.at({side}, {number})"
    return f"{number} == none ? Pointer() : {own}"


def compared(name: str, port: Port) -> str:
    if is_buffer(port):
        return f"{name}.compare({port.stimulus.tolerance});\n"
    if port.kind == "value":
        return ""
    words = (
        f"for (long i = 0; !{name}[0].empty(); ++i)"
        f' expect({name}[0].read() == {name}[1].read(), "{name}", "is wrong in word", i);\n'
    )
    return words * (port.kind == "output stream") + (
        f'expect({name}[0].size() == {name}[1].size(), "{name}", "is left with words:",'
        f" {name}[1].size());\n"
    )


def modelled(kernel: Kernel) -> str:
    """Gives the arguments their data and their size, and runs the model."""
    prefix, ports = f"{kernel.name}_", kernel.used_ports()
    run = f"model::{kernel.name}::run({', '.join(argument(prefix, each, 0) for each in ports)});"
    buffers = [prefix + each.name for each in ports if is_buffer(each)]
    listed = ", ".join(f"&{name}" for name in buffers)
    code = "".join(filled(prefix + each.name, each) for each in ports)
    code += "".join(
        f"fit({prefix}{each.name}, {{{listed}}}, [&] {{ {run} }});\n"
        for each in ports
        if each.stimulus.reach
    )
    return code + "".join(f"{name}.place(0), {name}.place(1);\n" for name in buffers) + run + "\n"


def testbench_for(kernels: list[Kernel]) -> str:
    ports = [(f"{kernel.name}_", port) for kernel in kernels for port in kernel.used_ports()]
    code = "".join(dict.fromkeys(kernel.types for kernel in kernels))
    code += signature("kernel", top_ports(kernels)) + ";\n"
    for kernel in kernels:
        head = signature("run", [(port.name, port) for port in kernel.used_ports()])
        helpers = "" if kernel.oracle.model else kernel.helpers
        code += f"namespace model::{kernel.name} {{\n{helpers}"
        code += f"{head} {{\n{kernel.oracle.model or kernel.body}}}\n}}\n"
    oracle = kernels[0].oracle
    code += "int main() {\n" + "".join(declared(prefix + port.name, port) for prefix, port in ports)
    code += f"for (call = 0; call < {oracle.calls}; ++call) {{\n" + "".join(map(modelled, kernels))
    code += f"for (int turn = 0; turn < {oracle.turns}; ++turn) " * (oracle.turns > 1)
    code += f"kernel({', '.join(argument(prefix, port, 1) for prefix, port in ports)});\n"
    # An `hls::task` takes its input only while the testbench waits for its output.
    ports.sort(key=lambda each: each[1].kind == "input stream")
    code += "".join(compared(prefix + port.name, port) for prefix, port in ports) + "}\n}\n"
    # Unoptimised, the model makes every access that its text does.
    head = "#pragma clang optimize off\n#define WEIR_FEW_HEADERS\n"
    return head + includes(code) + FIXED_PART.read_text() + "\n" + indent(code)
