"""Pointer arguments, however they are reached. Each gets only the elements that the source uses."""

from __future__ import annotations

from typing import Callable

from ..program import CALLS, Node, Port, Stimulus, optional, pragma, text
from .scenario import WORDS, Scenario


def plain_view(build: Scenario, name: str, word: str, is_const: bool) -> tuple[str, str]:
    """Statements, and after them an expression for the `word` pointer that a new port leads to."""
    rng = build.rng
    kind = f"{'const ' * is_const}{word} *"
    style = build.pick("plain", "plain", "depth", "void", "bytes", "wider", "choice")
    first = name
    if style == "void":
        build.pointer_port(name, word, is_const, "const " * is_const + "void *$")
        first = build.pick(f"(({kind}){name})", f"static_cast<{kind}>({name})")
    elif style == "bytes":
        build.pointer_port(name, word, is_const, "const " * is_const + "unsigned char *$")
        first = f"reinterpret_cast<{kind}>({name})"
    elif style == "wider":
        build.pointer_port(name, "uint64_t", is_const)
        first = f"(({kind}){name})"
    elif style == "depth":
        port = build.pointer_port(name, word, is_const, build.pick("% *$", "% $[]"))
        port.pragmas.append(pragma(f"interface m_axi port=$ depth={rng.choice([1, 4, 16])}"))
    else:
        form = build.pick("% *$", "% *__restrict $", "% *const $")
        build.pointer_port(name, word, is_const, form)
    if style == "choice":
        build.pointer_port(f"{name}2", word, is_const)
        build.value_port(f"{name}_first", build.around(0, 1))
        first = f"({name}_first ? {name} : {name}2)"
    held = f"{name}_held"
    return rng.choice(
        [
            ("", first),
            ("", first),
            (f"{kind}{held} = {first};\n", held),
            (f"struct {{ {kind}data; }} {held}{{{first}}};\n", f"{held}.data"),
            (f"const auto {held} = [&] {{ return {first}; }};\n", f"{held}()"),
            (f"{kind}const {held} = &*{first} + {rng.randint(1, 3)};\n", held),
        ]
    )


def copies(build: Scenario) -> Node:
    """Whole runs that move by the C library, by <algorithm> or by pointers that walk."""
    word = build.pick(*WORDS)
    (read, a), (write, b) = (plain_view(build, name, word, name == "a") for name in "ab")
    build.value_port("n", build.around(0, 24, 1, 4, 16))
    n = build.pick("n", "n", "n", "(n / 2)", "2", "5")
    size = f"{n} * sizeof({word})"
    step = build.mixed("x")
    build.helpers.append(
        optional(
            "template <class From, class To> static void move(From from, From end, To to) {\n"
            f"for (; from != end; ++from, ++to) {{\nconst auto x = *from;\n*to = {step};\n}}\n}}\n"
        )
    )
    idiom = build.pick(
        f"memcpy({b}, {a}, {size});\n",
        f"memmove({b}, {a}, {size});\n",
        f"{word} local[24];\nmemcpy(local, {a}, {size});\n"
        + build.repeat(n, "local[i] += i;\n")
        + f"memcpy({b}, local, {size});\n",
        f"memset({b}, {a}[0], {size});\n",
        f"std::copy({a}, {a} + {n}, {b});\n",
        f"std::copy_n({a}, {n}, {b});\n",
        f"std::reverse_copy({a}, {a} + {n}, {b});\n",
        f"std::fill_n({b}, {n}, +*{a});\n",
        f"std::transform({a}, {a} + {n}, {b}, []({word} x) {{ return {step}; }});\n",
        f"*{b} = std::accumulate({a}, {a} + {n}, 1u);\n",
        f"move({a}, {a} + {n}, {b});\n",
        build.repeat(n, f"{word} x;\nmemcpy(&x, {a} + i, sizeof(x));\n*({b} + i) = {step};\n"),
        build.repeat(n, f"{b}[i] = {build.mixed(f'{a}[i]')};\n"),
        f"*{b} = {build.mixed(f'*{a}', 'n')};\n",
    )
    return text(read, write, idiom)


def record_view(build: Scenario, name: str, is_const: bool) -> Callable[[str], str]:
    """A new pointer to structs or vectors, and what gives a word of it for a number."""
    rng = build.rng
    word, count = build.pick(*WORDS), rng.choice([2, 3, 3, 4, 5])
    record = f"{build.prefix}Record{name.upper()}"
    style = build.pick("fields", "fields", "array", "nested", "std::array", "hls::vector")
    if style == "fields":
        kinds = [word if build.chance(0.6) else build.pick(*WORDS) for _ in range(count)]
        members = "".join(f"{kind} f{index};\n" for index, kind in enumerate(kinds))
        leaves = [f".f{index}" for index in range(count)]
    elif style == "nested":
        members = f"uint8_t tag;\nstruct {{ {word} re, im; }} z;\n"
        leaves = [".tag", ".z.re", ".z.im"]
    else:
        members = f"{word} v[{count}];\n"
        leaves = [f"{'.v' * (style == 'array')}[{index}]" for index in range(count)]
    build.types.append(
        f"using {record} = {style}<{word}, {count}>;\n"
        if "::" in style
        else f"struct {record} {{\n{members}}};\n"
    )
    port = build.pointer_port(name, record, is_const)
    port.stimulus.fill = " ".join(f"x{leaf} = draw();" for leaf in leaves)
    if leaves[0].endswith("]") and build.chance(0.5):
        return lambda at: f"{name}[({at}) / {count}]{leaves[0][:-3]}[({at}) % {count}]"
    form = build.pick(f"{name}[$]", f"(*({name} + $))")
    return lambda at: form.replace("$", at) + rng.choice(leaves)


def members(build: Scenario) -> Node:
    """Members of structs and vectors, whose size need not be a power of two."""
    a, b = record_view(build, "a", True), record_view(build, "b", False)
    build.value_port("n", build.around(0, 20, 1, 16))
    if build.chance(0.2):
        places = ["0", "1", "n", "2"]
        return text(f"{b(build.pick(*places))} = {build.mixed(a(build.pick(*places)), a('0'))};\n")
    stores = [
        optional(f"{b('i')} = {build.mixed(a('i'), a(build.pick('i', 'i', 'i + 1', '0')))};\n")
        for _ in range(build.rng.randint(1, 3))
    ]
    return text("for (int i = 0; i < n; ++i) {\n", build.hint(), *stores, "}\n")


def offsets(build: Scenario) -> Node:
    """Pointers into the middle of an array, which reach back from there."""
    word, back = build.pick(*WORDS), build.rng.randint(1, 4)
    for name in "ab":
        build.pointer_port(name, word, name == "a").stimulus.reach = (-80, 80)
    build.value_port("n", build.around(0, 20, back, 16))
    build.value_port("k", build.around(-20, 20, 0))
    places = [f"i - {back}", "-i", "-1 - i", "i + k", "i - n", "k - i", "n - 2 * i", "i"]
    reads = [f"a[{build.pick(*places, f'-{back}', 'k')}]" for _ in range(build.rng.randint(1, 2))]
    store = f"b[{build.pick(*places, 'i', 'i')}] = {build.mixed(*reads)};\n"
    return text(
        optional(build.pick("", "", f"a -= {back};\n", "b += k;\n")),
        build.pick(
            *[build.repeat("n", store)] * 3,
            build.repeat("n", f"*--b = {build.mixed('*a--')};\n"),
            f"memcpy(b - n, a - {back}, n * sizeof(*a));\n",
            f"b[-{back}] = {build.mixed('a[-1]', '*a')};\n",
        ),
    )


def addresses(build: Scenario) -> Node:
    """Pointers that are tested for null, compared or subtracted."""
    word = build.pick(*WORDS)
    build.pointer_port("a", word, True)
    other, sink = build.pointer_port("c", word, True), build.pointer_port("b", word, False)
    build.value_port("n", build.around(0, 12, 1))
    sometimes = build.rng.sample([None, 0] * (CALLS // 2), CALLS)
    style = build.pick("input", "input", "output", "same", "range")
    term = build.mixed("a[i]")
    if style == "output":
        sink.stimulus.numbers = sometimes
        build.add(Port("r", "uint32_t", "reference"))
        loop = build.repeat("n", f"sum += {term};\nif (b) b[i] = sum;\n")
        return text("uint32_t sum = 0;\n", loop, "r = sum;\n")
    if style == "range":
        other.stimulus = Stimulus(build.around(0, 20, 1, 16), reach=(0, 1), base="a")
        walk = f"for (; a {build.pick('!=', '<')} c; ++a) *b++ = {build.mixed('*a')};\n"
        return text(build.pick(walk, build.repeat("c - a", f"b[i] = {term};\n")))
    other.stimulus.numbers = sometimes
    test = build.pick("c", "c != nullptr", "!!c", "0 != c")
    if style == "same":
        other.stimulus.base = "a"
        test = build.pick("a != c", "!(c == a)", "a + 1 != c + 1")
    both = build.mixed("a[i]", "c[i]")
    plain, fuller = (build.repeat("n", f"b[i] = {each};\n") for each in (term, both))
    return text(
        build.pick(
            build.repeat("n", f"b[i] = {test} ? {both} : {term};\n"),
            f"if ({test}) {{\n{fuller}}} else {{\n{plain}}}\n",
            f"const bool has = {test};\n" + build.repeat("n", "b[i] = (has ? c : a)[i] + has;\n"),
        )
    )


def reads(build: Scenario) -> Node:
    """Loops that tempt a compiler to read ahead: windows, strides, invariants and guards."""
    rng = build.rng
    word = build.pick(*WORDS)
    build.pointer_port("a", word, True).stimulus.fill = "x = draw() % 8 ? draw() : 0;"
    build.pointer_port("k", word, True)
    build.pointer_port("b", word, False)
    step, scale, taps = rng.choice([1, 1, 2, 3, 4]), rng.choice([1, 1, 2, 3]), rng.randint(1, 4)
    build.value_port("n", build.around(-1, 20, 0, taps, 4 * step))
    build.value_port("m", build.around(0, 12, 1, 4))
    outer = row = ""
    if build.chance(0.3):
        build.value_port("rows", build.around(0, 3))
        outer = "for (int y = 0; y < rows; ++y)\n"
        row = build.pick("y * 24 + ", "y * n + ", "y * m + ")
    at = row + ("i" if scale == 1 else f"{scale} * i")
    gap = rng.choice([1, 1, 2])
    terms = [f"a[{at} + {tap * gap}]" for tap in range(taps)]
    terms = build.rng.choice([terms, terms, [f"a[{at}]", f"(i + 1 < n ? a[{at} + 1] : 0)"]])
    extras = [
        "k[0]",
        "k[1]",
        "k[m]",
        "(m > 4 ? k[2] : 1)",
        "(i < m ? k[i] : 0)",
        f"(a[{at}] == 0 ? k[3] : 2)",
        "k[i % 3]",
    ]
    filter_taps = build.pick(str(taps), "m % 4")
    statements = [
        optional(build.pick("", "", "", f"if (a[{at}] == 0) break;\n", "if (i >= m) continue;\n")),
        text(f"uint32_t sum = {build.mixed(*terms)};\n"),
        *(optional(f"sum = {build.mixed('sum', each)};\n") for each in rng.sample(extras, 2)),
        optional(f"for (int j = 0; j < {filter_taps}; ++j) sum += a[{at} + j] ^ k[j];\n")
        if build.chance(0.3)
        else text(),
        text(f"b[{row}{build.pick('i', f'i / {step}')}] = sum;\n"),
    ]
    start, bound = build.pick("0", "0", "1", "m"), build.pick("< n", "< n", "<= n", f"+ {taps} < n")
    hint = pragma("unroll factor=2") if build.chance(0.15) else text()
    head = f"for (int i = {start}; i {bound}; i += {step}) {{\n"
    return text(outer, head, hint, *statements, "}\n")
