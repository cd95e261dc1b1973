"""Ports whose names mean something to Verilog, to Verilator's C++, or to another port."""

from __future__ import annotations

from ..program import Node, Oracle, Port, optional, pragma, text
from .scenario import Scenario

NAMES = """
    name threads hierName modelName eventsPending nextTimeSlot traceConfig vlSymsp vlSelf rootp
    contextp eval trace final Vdut Verilated TOP CData IData QData VlWide VL_IN size_t std hls
    EOF NULL BUFSIZ errno stdin stdout assert EINVAL ERANGE M_PI NAN INFINITY RAND_MAX SEEK_SET
    input output wire logic bit byte time event table process mailbox randomize super local type
    signal buffer in out Signal range map sc_in list vector string interrupt kernel dut main
    n x data gie ier _ _x x_ x__y
""".split()


def names(build: Scenario) -> Node:
    rng = build.rng
    build.oracle = Oracle()
    chosen = rng.sample(NAMES, 16)
    for name in chosen[:6]:
        suffix = build.pick("_r", "_i", "_o", "_ce0", "_TDATA", "_0", "_DATA")
        chosen += [name.swapcase(), name + suffix]
    statements = []
    for name in dict.fromkeys(chosen):
        kind = build.pick("value", "value", "value", "reference", "array")
        is_output = kind == "reference" or build.chance(0.3)
        port = build.add(Port(name, "unsigned", kind, (2,) * (kind == "array"), not is_output))
        if build.chance(0.5):
            bundle = build.pick("control", "control", "Control")
            port.pragmas.append(pragma(f"interface s_axilite port=$ bundle={bundle}"))
        word = name + "[total & 1]" * (kind == "array")
        store = f"{word} {build.pick('=', '+=')} total;\n"
        is_stored = is_output and kind != "value"
        statements.append(optional(store if is_stored else f"total += {word};\n"))
    build.add(Port("result", "unsigned", "result"))
    return text("unsigned total = 1;\n", *statements, "result = total;\n")
