"""usage: random_model.py SEED...

Writes random_SEED.onnx: a small quantised network, in QONNX or in the QDQ format, with residual
and branched blocks.
"""

import math
import random
import sys
from typing import Any, NamedTuple

from onnx_writer import INT8, INT32, INT64, QONNX, UINT8, Model

DOMAINS = [QONNX, "onnx.brevitas", "finn.custom_op.general", ""]
ROUNDINGS = ["ROUND"] * 6 + ["FLOOR", "CEIL", "UP", "DOWN", "HALF_UP", "HALF_DOWN"]


class Tensor(NamedTuple):
    """Its values are of the order of 1. The shape leaves out the batch."""

    name: str
    shape: list[int]
    scale: float = 0


class Network:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.is_qdq = seed % 3 == 2
        self.model = Model(self.random.choice([13, 17] if self.is_qdq else [11, 13, 17]))
        self.domain = self.random.choice(DOMAINS)
        self.has_round_scales = self.chance(0.3)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def between(self, least: int, most: int) -> int:
        return self.random.randint(least, most)

    def near(self, value: float) -> float:
        value *= self.random.uniform(0.7, 1.4)
        return 2.0 ** round(math.log2(value)) if self.has_round_scales else value

    def noise(self, shape: list[int], deviation: float) -> str:
        return self.model.filled(shape, lambda: self.random.gauss(0, deviation))

    def quantise(self, x: Tensor, signed: bool = True, may_be_bipolar: bool = True) -> Tensor:
        m = self.model
        if self.is_qdq:
            scale, kind = self.near(1 / 48), self.random.choice([INT8, UINT8])
            code = self.between(-20, 20) if signed else -128
            zero = m.constant(code + (128 if kind == UINT8 else 0), kind=kind)
            name = m.DequantizeLinear(m.QuantizeLinear(x.name, scale, zero), scale, zero)
        elif signed and may_be_bipolar and self.chance(0.15):
            scale = self.near(1)
            name = m.BipolarQuant(x.name, scale, domain=self.domain)
        else:
            bits = self.random.choice([2, 3, 4, 4, 6, 8])
            scale = self.near((5 if signed else 3) / 2**bits)
            offset = float(self.between(0, 1)) if self.chance(0.2) else 0.0
            rounding = self.random.choice(ROUNDINGS)
            keywords = dict(narrow=self.chance(0.3), rounding_mode=rounding, domain=self.domain)
            name = m.quant(x.name, scale, bits, signed, offset, **keywords)
        return Tensor(name, x.shape, scale)

    def weights(self, shape: list[int], channel_axis: int = 0) -> tuple[str, float]:
        """Returns their scale too, if they have only one."""
        m, channels = self.model, shape[channel_axis]
        deviation = (math.prod(shape) / channels) ** -0.5
        bits = 8 if self.is_qdq else self.random.choice([1, 2, 3, 4, 8])
        scales = [self.near(deviation * min(5 / 2**bits, 1)) for _ in range(channels)]
        single = scales[0] if self.chance(0.5) else 0.0
        if self.is_qdq:
            codes = m.filled(shape, lambda: self.between(-100, 100), INT8)
            return m.DequantizeLinear(codes, single or scales, axis=channel_axis), single
        along = [size if axis == channel_axis else 1 for axis, size in enumerate(shape)]
        values, scale = self.noise(shape, deviation), single or m.constant(scales, along)
        if bits == 1:
            return m.BipolarQuant(values, scale, domain=self.domain), single
        return m.quant(values, scale, bits, narrow=self.chance(0.5), domain=self.domain), single

    def bias(self, channels: int, scale: float) -> str:
        if not scale or self.chance(0.5):
            return self.noise([channels], 0.3)
        if not self.is_qdq:
            return self.model.quant(self.noise([channels], 0.3), scale, 16, domain=self.domain)
        codes = self.model.filled([channels], lambda: self.between(-900, 900), INT32)
        return self.model.DequantizeLinear(codes, scale)

    def dense(self, x: Tensor, outputs: int) -> Tensor:
        m, (inputs,) = self.model, x.shape
        if self.chance(0.5):
            weights, scale = self.weights([outputs, inputs])
            bias = self.bias(outputs, scale * x.scale)
            return Tensor(m.Gemm(x.name, weights, bias, transB=1), [outputs])
        turned = self.chance(0.5)
        weights = self.weights([outputs, inputs])[0] if turned else ""
        weights = m.Transpose(weights) if turned else self.weights([inputs, outputs], 1)[0]
        name = m.MatMul(x.name, weights)
        return Tensor(m.Add(name, self.bias(outputs, 0)) if self.chance(0.5) else name, [outputs])

    def window(
        self, sizes: list[int], keeps_size: bool, may_dilate: bool
    ) -> tuple[dict[str, Any], list[int]]:
        """The attributes of a window that fits, and the sizes of its result."""
        axes = []
        for size in sizes:
            kernel = self.between(1, 3 if keeps_size else min(size, 3))
            dilation = 2 if may_dilate and size > 4 and self.chance(0.2) else 1
            span = (kernel - 1) * dilation + 1
            before, after = self.between(0, kernel - 1), self.between(0, kernel - 1)
            after, stride = (span - 1 - before, 1) if keeps_size else (after, self.between(1, 2))
            result = (size + before + after - span) // stride + 1
            axes.append((kernel, stride, dilation, before, after, result))
        kernels, strides, dilations, starts, ends, results = (list(each) for each in zip(*axes))
        found = dict(kernel_shape=kernels, strides=strides, pads=starts + ends)
        return dict(found, dilations=dilations) if may_dilate else found, results

    def layer(self, x: Tensor, outputs: int = 0, keeps_size: bool = False) -> Tensor:
        if len(x.shape) == 1:
            return self.dense(x, outputs or self.between(2, 12))
        channels, *sizes = x.shape
        groups = self.random.choice([1, 1, 2, channels])
        groups = 1 if channels % groups or outputs % groups else groups
        outputs = outputs or groups * self.between(1, max(6 // groups, 1))
        window, sizes = self.window(sizes, keeps_size, True)
        weights, scale = self.weights([outputs, channels // groups, *window["kernel_shape"]])
        bias = [self.bias(outputs, scale * x.scale)] if self.chance(0.5) else []
        name = self.model.Conv(x.name, weights, *bias, group=groups, **window)
        return Tensor(name, [outputs, *sizes])

    def activate(self, x: Tensor) -> Tensor:
        m, name, channels = self.model, x.name, x.shape[:1]
        if self.chance(0.5):
            gain = m.filled(channels, lambda: self.near(1) * self.random.choice([1, 1, 1, -1]))
            mean, variance = self.noise(channels, 0.3), m.filled(channels, lambda: self.near(1))
            name = m.BatchNormalization(name, gain, self.noise(channels, 0.3), mean, variance)
        kind = self.random.choice(["Relu"] * 4 + ["Clip", "LeakyRelu", "Tanh", "Sigmoid", "", ""])
        if kind:
            name = m.node(kind, name, *([0.0, 2.0] if kind == "Clip" else []))
        return self.quantise(Tensor(name, x.shape), kind not in ("Relu", "Clip", "Sigmoid"))

    def plain(self, x: Tensor) -> Tensor:
        return self.activate(self.layer(x))

    def residual(self, x: Tensor) -> Tensor:
        y = self.activate(self.layer(x, keeps_size=True)) if self.chance(0.5) else x
        y = self.layer(y, x.shape[0], keeps_size=True)
        y = self.quantise(y) if self.chance(0.7) else y
        return self.activate(Tensor(self.model.Add(x.name, y.name), x.shape))

    def branched(self, x: Tensor) -> Tensor:
        parts = [self.activate(self.layer(x, keeps_size=True)) for _ in range(self.between(1, 2))]
        parts.insert(self.between(0, 1), x)
        name = self.model.Concat(*(part.name for part in parts), axis=1)
        return self.quantise(Tensor(name, [sum(part.shape[0] for part in parts), *x.shape[1:]]))

    def pool(self, x: Tensor) -> Tensor:
        window, sizes = self.window(x.shape[1:], False, False)
        shape = [x.shape[0], *sizes]
        if self.chance(0.6):
            return Tensor(self.model.MaxPool(x.name, **window), shape, x.scale)
        name = self.model.AveragePool(x.name, count_include_pad=1, **window)
        return self.quantise(Tensor(name, shape))

    def upsample(self, x: Tensor) -> Tensor:
        channels, *sizes = x.shape
        if len(sizes) == 2 and self.chance(0.5):
            y = self.activate(self.layer(x, 4 * self.between(1, 2), keeps_size=True))
            mode = self.random.choice(["DCR", "CRD"])
            name = self.model.DepthToSpace(y.name, blocksize=2, mode=mode)
            return Tensor(name, [y.shape[0] // 4, *(2 * size for size in sizes)], y.scale)
        factors = [self.between(1, 2) for _ in sizes]
        name = self.model.Resize(x.name, [], [1.0, 1.0, *map(float, factors)])
        return Tensor(name, [channels, *(a * b for a, b in zip(sizes, factors))], x.scale)

    def flatten(self, x: Tensor) -> Tensor:
        m = self.model
        if self.chance(0.4):
            op = self.random.choice(["GlobalAveragePool", "GlobalMaxPool"])
            x = self.quantise(Tensor(m.node(op, x.name), x.shape[:1]), may_be_bipolar=False)
        elif self.chance(0.3):
            x = x._replace(name=m.Transpose(x.name, perm=[0, *range(2, len(x.shape) + 1), 1]))
        if self.chance(0.5):
            name = m.Flatten(x.name)
        else:
            name = m.Reshape(x.name, m.Concat(m.Slice(m.Shape(x.name), [0], [1]), [-1], axis=0))
        return Tensor(name, [math.prod(x.shape)], x.scale)

    def build(self) -> Model:
        m = self.model
        sizes = [self.between(3, 8) for _ in range(self.random.choice([0, 1, 2, 2]))]
        shape = [self.between(1, 4) if sizes else self.between(4, 24), *sizes]
        batch = "batch" if self.between(0, 1) else 1
        declared: list[Any] = [batch, *shape]
        x = self.quantise(Tensor(m.input("x", declared), shape))
        blocks = [self.plain, self.residual, self.branched]
        blocks += [self.plain, self.pool, self.upsample] if sizes else []
        x = self.plain(x)
        for _ in range(self.between(1, 3)):
            x = self.random.choice(blocks)(x)
        if sizes and self.chance(0.3):
            return m.output(x.name, "y")
        if self.chance(0.2):
            m.output(x.name, "features")
        x = self.dense(self.flatten(x) if sizes else x, self.between(2, 10))
        ending = self.between(0, 4)
        if ending == 0:
            return m.output(m.ArgMax(x.name, axis=1, keepdims=self.chance(0.5)), "y", INT64)
        x = self.quantise(x) if ending == 1 else x
        return m.output(m.Softmax(x.name) if ending == 2 else x.name, "y")


if __name__ == "__main__":
    for word in sys.argv[1:]:
        Network(int(word)).build().save(f"random_{word}.onnx")
