"""Writes ONNX files with nothing but the standard library."""

import functools
import math
import struct
from pathlib import Path
from typing import Any, Callable, Sequence

FLOAT, UINT8, INT8, INT32, INT64 = 1, 2, 3, 6, 7
FORMATS = {FLOAT: "f", UINT8: "B", INT8: "b", INT32: "i", INT64: "q"}
QONNX = "qonnx.custom_op.general"


def varint(number: int) -> bytes:
    number %= 1 << 64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(tag: int, value: Any) -> bytes:
    if isinstance(value, (list, tuple)):
        return b"".join(field(tag, each) for each in value)
    if isinstance(value, int):
        return varint(tag * 8) + varint(value)
    if isinstance(value, float):
        return varint(tag * 8 + 5) + struct.pack("<f", value)
    data: bytes = value.encode() if isinstance(value, str) else value
    return varint(tag * 8 + 2) + varint(len(data)) + data


def attribute(name: str, value: Any) -> bytes:
    is_list = isinstance(value, (list, tuple))
    kind = {float: 1, int: 2, bool: 2, str: 3}[type(value[0] if is_list else value)]
    kind += 5 if is_list else 0
    return field(1, name) + field(kind + 1, value) + field(20, kind)


def value_info(name: str, shape: Sequence[int | str] | None, kind: int) -> bytes:
    sizes = [field(2 if isinstance(size, str) else 1, size) for size in shape or ()]
    known = b"" if shape is None else field(2, field(1, sizes))
    return field(1, name) + field(2, field(1, field(1, kind) + known))


def entries(tag: int, pairs: dict[str, str]) -> bytes:
    return field(tag, [field(1, key) + field(2, value) for key, value in pairs.items()])


class Model:
    """`model.Relu(x)` adds a node and returns the name of its result. Numbers and lists among its
    inputs become constants, and keywords become attributes."""

    def __init__(self, opset: int = 13) -> None:
        self.opset, self.count, self.graph = opset, 0, b""
        self.nodes: list[bytes] = []

    def fresh(self, stem: str) -> str:
        self.count += 1
        return f"{stem}{self.count}"

    def input(
        self, name: str, shape: Sequence[int | str], kind: int = FLOAT, annotation: str = ""
    ) -> str:
        self.graph += field(11, value_info(name, shape, kind))
        return self.annotate(name, annotation) if annotation else name

    def annotate(self, name: str, data_type: str) -> str:
        self.graph += field(14, field(1, name) + entries(2, {"finn_datatype": data_type}))
        return name

    def output(self, value: str, name: str = "", kind: int = FLOAT) -> "Model":
        value = self.Identity(value, outputs=[name]) if name else value
        self.graph += field(12, value_info(value, None, kind))
        return self

    def constant(
        self,
        values: Any,
        shape: Sequence[int] | None = None,
        kind: int = 0,
        external: dict[str, str] | None = None,
    ) -> str:
        if not isinstance(values, (list, tuple)):
            values, shape = [values], shape or []
        kind = kind or (INT64 if values and isinstance(values[0], int) else FLOAT)
        shape = [len(values)] if shape is None else shape
        name = self.fresh("constant")
        data = field(9, struct.pack(f"<{len(values)}{FORMATS[kind]}", *values))
        data = entries(13, external) + field(14, 1) if external else data
        self.graph += field(5, field(1, shape) + field(2, kind) + field(8, name) + data)
        return name

    def filled(self, shape: Sequence[int], draw: Callable[[], float], kind: int = 0) -> str:
        return self.constant([draw() for _ in range(math.prod(shape))], shape, kind)

    def node(
        self,
        op: str,
        *inputs: Any,
        outputs: int | list[str] = 1,
        name: str | None = None,
        domain: str = "",
        **attributes: Any,
    ) -> Any:
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        if isinstance(outputs, int):
            outputs = [self.fresh(op.lower()) for _ in range(outputs)]
        self.nodes.append(
            field(1, names)
            + field(2, outputs)
            + field(3, outputs[0] if name is None else name)
            + field(4, op)
            + field(5, [attribute(*each) for each in attributes.items()])
            + field(7, domain)
        )
        return outputs[0] if len(outputs) == 1 else outputs

    def __getattr__(self, op: str) -> Callable[..., str]:
        return functools.partial(self.node, op)

    def quant(
        self, x: str, scale: Any, bits: int, signed: bool = True, zero: float = 0.0, **keywords: Any
    ) -> str:
        keywords = {"narrow": 0, "domain": QONNX, **keywords}
        return self.Quant(x, scale, zero, float(bits), signed=signed, **keywords)

    def encode(self) -> bytes:
        graph = field(1, self.nodes) + field(2, "test") + self.graph
        return field(1, 7) + field(7, graph) + field(8, field(2, self.opset))

    def save(self, path: str) -> None:
        Path(path).write_bytes(self.encode())
