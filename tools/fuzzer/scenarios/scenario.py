"""What the families share that choose their own arguments and say what must come of them."""

from __future__ import annotations

import random
from typing import Sequence

from ..program import CALLS, Oracle, Port, Stimulus, text
from ..statements import Builder

WORDS = ["uint8_t", "int16_t", "uint16_t", "int32_t", "uint32_t", "uint32_t", "uint64_t"]
STREAM = "hls::stream<uint32_t>"


class Scenario(Builder):
    def __init__(self, rng: random.Random, prefix: str, is_alone: bool) -> None:
        super().__init__(rng, prefix)
        self.is_alone = is_alone
        self.oracle = Oracle(calls=CALLS)

    def pick(self, *choices: str) -> str:
        return self.rng.choice(choices)

    def around(self, low: int, high: int, *bounds: int) -> list[int]:
        """A value for each call: both ends, then each bound, then the neighbours of these."""
        near = [low, high, *bounds] + [each + step for each in bounds for step in (1, -1)]
        near += [low + 1, high - 1]
        values = list(dict.fromkeys(each for each in near if low <= each <= high))[:CALLS]
        values += [self.rng.randint(low, high) for _ in range(CALLS - len(values))]
        return self.rng.sample(values, CALLS)

    def add(self, port: Port, *pragmas: str) -> Port:
        """The pragmas stay when the kernel is shrunk, since the oracle may rest on them."""
        port.pragmas += [text(f"#pragma HLS {words}\n") for words in pragmas]
        self.ports.append(port)
        return port

    def value_port(self, name: str, values: list[int], asserts: float = 0.3) -> list[int]:
        bounds = (min(values), max(values)) if self.chance(asserts) else None
        self.add(Port(name, "int", "value", bounds=bounds, stimulus=Stimulus(values)))
        return values

    def pointer_port(self, name: str, element: str, is_const: bool, form: str = "% *$") -> Port:
        stimulus = Stimulus(reach=(0, 400))
        return self.add(Port(name, element, "pointer", (), is_const, form=form, stimulus=stimulus))

    def array(
        self, name: str, element: str, shape: tuple[int, ...], is_const: bool, *pragmas: str
    ) -> Port:
        return self.add(Port(name, element, "array", shape, is_const), *pragmas)

    def stream(self, name: str, words: Sequence[int] | int | None = None) -> Port:
        """An input that holds so many `words` at each call, or else an output."""
        counts = [words] * CALLS if isinstance(words, int) else words or []
        kind = "input stream" if counts else "output stream"
        port = Port(name, "uint32_t", kind, stimulus=Stimulus(counts))
        return self.add(port, *["interface axis port=$"] * self.chance(0.5))

    def define(self, name: str, parameters: str, body: str) -> None:
        self.helpers.append(f"static void {name}({parameters}) {{\n{body}}}\n")

    def mixed(self, *terms: str) -> str:
        """An expression that is defined for all values, and that each term can change."""
        result = str(self.rng.randrange(1, 100)) + "u"
        for term in terms:
            scale = self.pick("", "", " * 3", " * 5")
            result = f"({result}{scale} {self.pick('+', '+', '-', '^')} uint32_t({term}))"
        return result[1:-1] if terms else result

    def hint(self) -> str:
        """What may open the body of an innermost loop."""
        words = self.pick("", "", "pipeline II=1", "pipeline II=1", "pipeline II=2", "pipeline off")
        return f"#pragma HLS {words}\n" * bool(words)

    def repeat(self, count: str | int, body: str, counter: str = "i") -> str:
        """An innermost loop whose counter runs up from 0."""
        i = counter
        if self.chance(0.15):
            loop = f"while ({i} < {count}) {{\n{self.hint()}{body}++{i};\n}}\n"
            return f"{{\nint {i} = 0;\n{loop}}}\n"
        return f"for (int {i} = 0; {i} < {count}; ++{i}) {{\n{self.hint()}{body}}}\n"
