"""Tasks and streams that deadlock if a FIFO is too shallow. Every need has a constant bound."""

from __future__ import annotations

from ..program import Node, pragma, text
from .scenario import STREAM, Scenario

DATAFLOW = "#pragma HLS dataflow\n"


def rare_test(build: Scenario, name: str) -> str:
    """A test of a new argument, which the calls take on both sides of where it turns."""
    bound = build.rng.choice([2, 9, 63, 70, 200, 1000, 20000, 1 << 20]) + build.rng.randrange(9)
    build.value_port(name, build.around(0, 2 * bound + 4, bound), 0.15)
    return build.pick(
        f"{name} > {bound}",
        f"{name} > {bound}",
        f"{name} == {bound}",
        f"{name} * 3 >= {3 * bound}",
        f"{name} / {bound} == 1",
        f"({name} ^ {bound}) < 2",
        f"{name} >= {bound} && {name} < {bound + 3}",
        f"{name} % {bound + 1} == {bound}",
    )


def rates(build: Scenario) -> Node:
    """Arguments decide in which order two tasks use their streams, and how many words move."""
    rng = build.rng
    names = ["p", "q", "r"][: rng.choice([2, 2, 3])]
    most = rng.choice([3, 5, 8, 12, 20])
    build.value_port("n", build.around(0, 2 * most, most))
    counts = {
        name: build.pick(str(most), str(most), "1", f"(n < {most} ? n : {most})", f"(n & {most})")
        for name in names
    }
    build.stream("a", most * len(names))
    build.stream("b")

    def in_order(statement: str, order: list[str]) -> str:
        return "".join(build.repeat(counts[each], statement.replace("$", each)) for each in order)

    def either(statement: str, test: str) -> str:
        rare, usual = in_order(statement, rng.sample(names, len(names))[::-1]), names
        return f"if ({test}) {{\n{rare}}} else {{\n{in_order(statement, usual)}}}\n"

    give, take = "$.write(a.read());\n", f"sum = {build.mixed('sum', '$.read()')};\nb.write(sum);\n"
    tests = rare_test(build, "j"), rare_test(build, "k")
    giving = either(give, tests[0]) if build.chance(0.8) else in_order(give, names)
    taking = either(take, tests[1]) if build.chance(0.4) else in_order(take, names)
    streams = ", ".join(f"{STREAM} &{name}" for name in names)
    build.define("give", f"{STREAM} &a, {streams}, int n, int j", giving)
    build.define("take", f"{streams}, {STREAM} &b, int n, int k", "uint32_t sum = 0;\n" + taking)
    calls = f"{STREAM} {', '.join(names)};\ngive(a, {', '.join(names)}, n, j);\n"
    if build.chance(0.3):
        relay = build.repeat(counts["p"], "to.write(from.read() + i);\n")
        build.define("relay", f"{STREAM} &from, {STREAM} &to, int n", relay)
        calls += f"{STREAM} later;\nrelay(p, later, n);\n"
        names = ["later", *names[1:]]
    return text(DATAFLOW, calls, f"take({', '.join(names)}, b, n, k);\n")


def handover(build: Scenario) -> Node:
    """An array of run-time size, which its reader cannot start on until its writer has ended."""
    rng = build.rng
    size, scale = rng.choice([24, 24, 32, 40, 100]), rng.choice([2, 8, 64, 1000])
    count, high, turn = rng.choice(
        [
            ("n", size, size),
            (f"n / {scale}", size * scale, scale),
            (f"n >> {scale.bit_length()}", size << scale.bit_length(), 1 << scale.bit_length()),
            (f"n % {size + 1}", 3 * size, size),
            (f"(n < {size} ? n : {size})", 3 * size, size),
            (f"{size} - n", size, 1),
            (f"(n > {scale * 9} ? {size} : 1)", scale * 20, scale * 9),
        ]
    )
    build.value_port("n", build.around(0, high, turn, 64))
    for name in "ab":
        build.array(name, "uint32_t", (size,), name == "a")
    a, b, t, u = (f"uint32_t {name}[{size}]" for name in "abtu")
    keep = f"t[i] = {build.mixed('a[i]')};\n"
    fold = build.pick("sum += $[i];\n", "if ($[i] > sum) sum = $[i];\n")
    style = build.pick("scalar", "scalar", "stream", "diamond")
    link = f"{STREAM} &total" if style == "stream" else "uint32_t &total"
    hand = "total.write(sum);\n" if style == "stream" else "total = sum;\n"
    if style == "diamond":
        first = build.repeat("count", keep + "u[i] = a[i];\n")
        build.define("split", f"const {a}, {t}, {u}, int count", first)
        summing = f"uint32_t sum = 0;\n{build.repeat('count', fold.replace('$', 'u'))}{hand}"
        build.define("summarise", f"const {u}, {link}, int count", summing)
        calls = f"{u};\nsplit(a, t, u, {count});\nsummarise(u, total, {count});\n"
    else:
        first = f"uint32_t sum = 0;\n{build.repeat('count', keep + fold.replace('$', 'a'))}{hand}"
        build.define("summarise", f"const {a}, {t}, {link}, int count", first)
        calls = f"summarise(a, t, total, {count});\n"
    word = build.pick("t[i]", "t[i]", "t[i]", "t[count - 1 - i]", "t[i / 2]")
    last = f"const uint32_t sum = total{'.read()' * (style == 'stream')};\n"
    last += build.repeat("count", f"b[i] = {build.mixed('sum', word)};\n")
    taken = link if style == "stream" else "uint32_t total"
    build.define("apply", f"const {t}, {taken}, {b}, int count", last)
    return text(DATAFLOW, f"{t};\n{link.replace('&', '')};\n{calls}apply(t, total, b, {count});\n")


def statics(build: Scenario) -> Node:
    """A static stream, which keeps words from one call to the next."""
    rng = build.rng
    block, delay = rng.choice([1, 1, 3, 8]), rng.randint(1, 5)
    need = block * (delay + 1)
    build.stream("a", need)
    build.stream("b")
    push = build.repeat(block, "kept.write(a.read());\n")
    pop = f"b.write({build.mixed('kept.read()')});\n"
    style = build.pick("delay", "batch", "level", "feedback")
    if style == "delay":
        body = f"static int calls;\n{push}if (calls < {delay}) ++calls;\n"
        body += f"else {{\n{build.repeat(block, pop)}}}\n"
    elif style == "batch":
        body = f"static int calls;\n{push}if (++calls > {delay}) {{\n"
        body += f"{build.repeat(need, pop)}calls = 0;\n}}\n"
    elif style == "level":
        build.value_port("n", build.around(0, need + 1, block, need))
        body = "static int level;\n"
        body += f"if (level + {block} <= {need}) {{\n{push}level += {block};\n}}\n"
        body += f"if (n > 0 && n <= level) {{\n{build.repeat('n', pop)}level -= n;\n}}\n"
    else:
        add = f"on.write(a.read() + (calls == {delay} ? kept.read() : 0));\n"
        head = f"static int calls;\n{build.repeat(block, add)}calls += calls < {delay};\n"
        tail = build.repeat(block, "const uint32_t x = on.read();\nb.write(x);\nkept.write(x);\n")
        build.define("head", f"{STREAM} &a, {STREAM} &kept, {STREAM} &on", head)
        build.define("tail", f"{STREAM} &on, {STREAM} &kept, {STREAM} &b", tail)
        body = f"{STREAM} on;\nhead(a, kept, on);\ntail(on, kept, b);\n"
    depth = f"#pragma HLS stream variable=kept depth={need + rng.choice([0, 0, 3])}\n"
    if build.is_alone and build.chance(0.5):
        # Only the values of statics bound this need, so weir may warn in place of proving it.
        depth, build.oracle.may_warn = "", True
    return text(DATAFLOW * (style == "feedback"), f"static {STREAM} kept;\n", depth, body)


def workers(build: Scenario) -> Node:
    """Tasks that branch, side by side on a packet that is longer than their FIFOs."""
    rng = build.rng
    lanes, depth, arms = rng.randint(2, 3), rng.choice([2, 4, 8]), rng.choice([2, 3, 4, 4, 8])
    lengths = build.around(1, 5 * depth + 12, depth, 2 * depth)
    # Longer than a FIFO that was made deep on a guess.
    lengths[lengths.index(max(lengths))] = rng.choice([150, 1200, 1200])
    source = build.stream("a", lengths)
    source.stimulus.fill = "x = draw() << 1 | (i + 1 == count);"
    build.stream("b")

    def until_last(body: str) -> str:
        return build.pick(
            f"for (uint32_t x = 0; !(x & 1);) {{\n{body}}}\n",
            f"uint32_t x;\ndo {{\n{body}}} while (x % 2 == 0);\n",
            f"for (;;) {{\nuint32_t x;\n{body}if (x & 1) break;\n}}\n",
        )

    key = build.pick(f"(x >> 1) % {arms}", *[f"x >> 1 & {arms - 1}"] * 2, "x >> 1 & 7")
    values = [f"y = x ^ {rng.randrange(1, 99) * 2};" for _ in range(arms)]
    cases = "".join(f"case {at}: {each} break;\n" for at, each in enumerate(values[:-1]))
    chain = "".join(f"if (({key}) == {at}) {each}\nelse " for at, each in enumerate(values[:-1]))
    switch = f"switch ({key}) {{\n{cases}default: {values[-1]}\n}}\n"
    choice = build.pick(switch, switch, f"{chain}{values[-1]}\n")
    work = until_last(f"x = from.read();\nuint32_t y;\n{choice}to.write(y);\n")
    numbers = range(lanes)
    spread = "x = a.read();\n" + "".join(f"jobs[{at}].write(x);\n" for at in numbers)
    others = "".join(f" + done[{at}].read()" for at in numbers[1:])
    build.define("spread", f"{STREAM} &a, {STREAM} jobs[{lanes}]", until_last(spread))
    build.define("work", f"{STREAM} &from, {STREAM} &to", work)
    gather = until_last(f"x = done[0].read();\nb.write(x{others});\n")
    build.define("gather", f"{STREAM} done[{lanes}], {STREAM} &b", gather)
    call = "work(jobs[$], done[$]);\n"
    if build.chance(0.3):
        build.value_port("mode", build.around(0, 3))
        copy = until_last("x = from.read();\nto.write(x);\n")
        build.define("pass", f"{STREAM} &from, {STREAM} &to", copy)
        other = call.replace("work", "pass")
        call = build.pick(
            f"switch (mode) {{\ncase 1: {call}break;\ndefault: {other}}}\n",
            f"if (mode > $) {call}else {other}",
        )
    calls = "".join(call.replace("$", str(at)) for at in numbers)
    loop = f"for (int w = 0; w < {lanes}; ++w) {{\n#pragma HLS unroll\n{call.replace('$', 'w')}}}\n"
    return text(
        DATAFLOW,
        f"{STREAM} jobs[{lanes}], done[{lanes}];\n",
        *(pragma(f"stream variable={name} depth={depth}") for name in ("jobs", "done")),
        "spread(a, jobs);\n",
        Node([loop], [[calls]]) if build.chance(0.6) else calls,
        "gather(done, b);\n",
    )


def polling(build: Scenario) -> Node:
    """A free-running chain of pipelined functions, which must keep the rate that they ask for."""
    rng, oracle = build.rng, build.oracle
    words, stages, is_tasks = rng.randint(30, 60), rng.randint(1, 4), build.chance(0.3)
    oracle.calls, oracle.turns = 1, 1 if is_tasks else words + 4 * stages
    oracle.beats = {"a": words, "b": words}
    for port in (build.stream("a", [words]), build.stream("b")):
        port.pragmas = [text("#pragma HLS interface axis port=$\n")]
    chain = ["a", *(f"link{at}" for at in range(1, stages)), "b"]
    storage = "hls_thread_local" if is_tasks else "static"
    code = "".join(f"{storage} {STREAM} {name};\n" for name in chain[1:-1])
    for at in range(stages):
        interval = rng.choice([1, 1, 1, 2])
        oracle.interval = max(oracle.interval, interval)
        terms = rng.sample(["x", "x * x", "x >> 3", f"seen{at}++", "x * x * x"], 2)
        step = f"x = {build.mixed(*terms)};\n"
        state, give = f"static uint32_t seen{at};\n", f"{step}to.write(x);\n"
        polls = [
            f"if (!from.empty()) {{\nx = from.read();\n{give}}}\n",
            f"if (from.read_nb(x)) {{\n{give}}}\n",
            f"if (from.empty()) return;\nfrom >> x;\n{give}",
            f"if (!from.empty() && !to.full()) {{\nx = from.read();\n{step}to.write_nb(x);\n}}\n",
        ]
        body = f"#pragma HLS pipeline II={interval}\n"
        body += "#pragma HLS inline off\n" * build.chance(0.6) + f"{state}uint32_t x;\n"
        body += f"x = from.read();\n{give}" if is_tasks else build.pick(*polls)
        build.define(f"stage{at}", f"{STREAM} &from, {STREAM} &to", body)
        ends = f"{chain[at]}, {chain[at + 1]}"
        task = f"hls_thread_local hls::task task{at}(stage{at}, {ends});\n"
        code += task if is_tasks else f"stage{at}({ends});\n"
        oracle.model += state + step
        oracle.pragmas.append(f"pipeline II={interval}")
    oracle.model = f"while (!a.empty()) {{\nuint32_t x = a.read();\n{oracle.model}b.write(x);\n}}\n"
    control = "#pragma HLS interface ap_ctrl_none port=return\n"
    return text(code if is_tasks else DATAFLOW + control + code)
