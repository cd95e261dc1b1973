"""Fixed-point functions of hls_math.h, against the host's `long double`."""

from __future__ import annotations

from ..program import Node, text
from .scenario import Scenario

# The exact value of each, the inputs whose results fit in four whole bits, and the steps of the
# result by which it may miss the nearest number.
FUNCTIONS = {
    "sqrt": ("sqrtl(x)", 0, 7, 0),
    "rsqrt": ("1 / sqrtl(x)", 0.25, 7, 1),
    "recip": ("1 / x", 0.25, 7, 1),
    "floor": ("floorl(x)", -6, 6, 0),
    "ceil": ("ceill(x)", -6, 6, 0),
    "trunc": ("truncl(x)", -6, 6, 0),
    "round": ("roundl(x)", -6, 6, 0),
    "abs": ("fabsl(x)", -6, 6, 0),
    "exp": ("expl(x)", -4, 1.5, 1),
    "log": ("logl(x)", 0.25, 7, 1),
    "tanh": ("tanhl(x)", -4, 4, 1),
}


def fixed_point(build: Scenario) -> Node:
    rng = build.rng
    build.oracle.calls = 4
    code = ""
    for name in rng.sample(list(FUNCTIONS)[:3], 2) + rng.sample(list(FUNCTIONS)[3:], 1):
        exact, low, high, tolerance = FUNCTIONS[name]
        whole, fraction = rng.choice([4, 5, 8]), rng.choice([2, 4, 7, 10, 12])
        one, width = 1 << fraction, whole + fraction
        first, last = int(low * one), int(high * one)
        edges = [first, last, one - 1, one, one + 1, one + one // 2]
        source = build.array(f"{name}_of", "int32_t", (len(edges),), True)
        source.stimulus.fill = (
            f"const long edges[] = {{{', '.join(map(str, edges))}}};"
            f" x = call == 0 ? edges[i] : {first} + long(draw() % {last - first});"
        )
        build.array(f"{name}_is", "int64_t", source.shape, False).stimulus.tolerance = tolerance
        is_unsigned = low >= 0 and name != "log" and build.chance(0.4)
        kind = f"ap_{'u' * is_unsigned}fixed<{width}, {whole}>"
        # `--check-passes` makes inputs of its own, so the kernel keeps them in the domain.
        head = f"for (int i = 0; i < {len(edges)}; ++i) {{\n"
        code += (
            f"{head}const int32_t bits = {name}_of[i];\n{kind} x;\n"
            f"x.range() = bits < {first} ? {first} : bits > {last} ? {last} : bits;\n"
            f"{name}_is[i] = (ap_fixed<40, 28>(hls::{name}(x)) << {fraction}).to_int64();\n}}\n"
        )
        build.oracle.model += (
            f"{head}const long double x = {name}_of[i] / {one}.0L;\n"
            f"{name}_is[i] = llroundl(({exact}) * {one});\n}}\n"
        )
    return text(code)
