"""Pragmas with many options. None may change a result, or be missing from the emitted C++."""

from __future__ import annotations

from ..program import Node, Port, text
from .scenario import WORDS, Scenario


def options(build: Scenario, *choices: str) -> str:
    return " ".join(each for each in choices if build.chance(0.5))


def memory_port(build: Scenario, name: str, size: int) -> None:
    rng = build.rng
    bus = options(
        build,
        f"latency={rng.choice([7, 33, 64])}",
        f"max_widen_bitwidth={rng.choice([128, 512])}",
        f"max_read_burst_length={rng.choice([4, 32])}",
        f"num_write_outstanding={rng.choice([2, 8])}",
    )
    latency = options(build, f"latency={rng.randint(2, 4)}")
    mode = build.pick(f"ap_memory {latency}", f"bram {latency}", f"m_axi bundle=$ {bus}")
    build.array(name, build.pick(*WORDS), (size,), name != "b", f"interface {mode} port=$")
    build.oracle.pragmas.append(f"interface {mode.replace('bundle=$', '')} port=${name}")


def directives(build: Scenario) -> Node:
    rng = build.rng
    size = rng.choice([8, 16, 32])
    for name in "ab":
        memory_port(build, name, size)
    build.value_port("n", build.around(0, size, 1), 1)
    is_stable = build.chance(0.3)
    stable = ["stable variable=$"] * is_stable
    build.array("k", "uint8_t", (size,), True, *stable)
    build.oracle.pragmas += ["stable variable=$k"] * is_stable
    build.add(Port("r", "uint32_t", "reference"))
    storage = f"type={build.pick('ram_1p', 'ram_2p', 'ram_s2p', 'ram_t2p')} "
    storage += options(
        build, f"impl={build.pick('bram', 'lutram', 'uram')}", f"latency={rng.randint(1, 3)}"
    )
    reset = build.pick("", "reset variable=state", "reset variable=state off")
    interval = rng.randint(1, 3)
    at = f"k[i] % {size}"
    update = build.pick("", "", f"t[{at}] += i;\n", f"t[t[i] % {size}] ^= a[{at}];\n")
    build.oracle.pragmas.append(f"pipeline II={interval}")
    # Where a RAM could not keep the interval, the array may become registers.
    build.oracle.pragmas += [f"bind_storage {storage}"] * (interval > 1 and not update)
    return text(
        f"static uint32_t state = {rng.randrange(99)};\n",
        f"#pragma HLS {reset}\n" * bool(reset),
        f"uint32_t t[{size}];\n#pragma HLS bind_storage variable=t {storage}\n",
        build.repeat(size, f"t[i] = {build.mixed('a[i]', 'state')};\n"),
        f"for (int i = 0; i < n; ++i) {{\n#pragma HLS pipeline II={interval}\n",
        update,
        f"state += t[{at}];\nb[{build.pick('i', at)}] = {build.mixed('t[i]', f'a[{at}]')};\n}}\n",
        "r = state;\n",
    )
