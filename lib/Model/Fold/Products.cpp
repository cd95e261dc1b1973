// Dense layers, convolutions, and sums and products of two signals.

#include "Folder.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include <cmath>
#include <numeric>

namespace weir::model::fold {
namespace {

using Kind = Layer::Kind;

constexpr unsigned widestWeight = 16;
constexpr unsigned widestValue = 32;
/// Weights that were quantised before the export, and then rounded to `float`.
constexpr unsigned widestRoundedWeight = 9;
constexpr double floatError = 0x1p-22;
/// Kept of the ratios between the scales of values that meet in a sum.
constexpr unsigned ratioBits = 36;

/// Writes each row as integers, and returns what one is worth in each.
Reals quantizeRows(const Reals &weights, Table &table) {
  table.data.resize(weights.size());
  const auto rowOf = [&](size_t row) {
    return llvm::ArrayRef(weights).slice(row * table.columns, table.columns);
  };
  Reals units;
  Reals used;
  double finest = 1;
  double largest = 0;
  for (size_t row = 0; row < table.rows(); ++row) {
    std::optional<double> unit = findUnit(rowOf(row), widestWeight);
    unit = unit ? unit : findUnit(rowOf(row), widestRoundedWeight, floatError);
    if (!unit)
      refuseUnquantized(
          fmt::format("has weights that are not quantised to at most {} bits", widestWeight),
          "export the model with quantisers on its weights, as QONNX or with "
          "QuantizeLinear and DequantizeLinear");
    units.push_back(*unit);
    const auto [least, most] = std::ranges::minmax(rowOf(row));
    if (const double own = std::max(-least, most); own != 0) {
      used.push_back(*unit);
      finest = std::max(finest, own / *unit);
      largest = std::max(largest, own);
    }
  }
  // One scale for all rows lets their results be compared.
  if (const std::optional<double> shared = findUnit(used, widestWeight);
      shared &&
      Range{-1, std::llround(largest / *shared)}.bits() <= Range{-1, std::llround(finest)}.bits())
    llvm::fill(units, *shared);
  int64_t *next = table.data.data();
  for (const auto [row, unit] : llvm::enumerate(units))
    for (const double weight : rowOf(row))
      *next++ = toInteger(weight / unit);
  return units;
}

} // namespace

/// `layer` has its kind, frame, groups and window. The rows of `weights` go as the values of the
/// stream do: those of a frame, of a pixel, or of a group in each pixel of a window.
Signal Folder::multiply(Signal x, const Reals &weights, Layer layer) {
  const bool pads = layer.down.pads() || layer.across.pads();
  if (pads)
    layer.fill = codeFor(x, 0);
  else if (layer.kind != Kind::Dense)
    linearizeByChannel(x);
  else
    linearize(x, Precision::Exact);
  if (layerOf(x).type.bits() > widestValue)
    refuseUnquantized("takes values that have no quantiser",
                      "put a Quant, or a QuantizeLinear and a DequantizeLinear, before it");
  const size_t rows = layer.frame.channels;
  const size_t columns = weights.size() / rows;
  const size_t depth = columns / (layer.down.size * layer.across.size);
  Table &table = layer.weights = {columns};
  Reals scales = quantizeRows(weights, table);
  const Range type = layerOf(x).type;
  const Range codes = Range::of(table.data);
  layer.isBipolar = type.bits() == 1 && !type.isSigned() && x.function.period() == 1 &&
                    codes.low == -1 && codes.high == 1;
  layer.hasBitWeights = layer.isBipolar && !llvm::is_contained(table.data, 0);

  Reals offsets(rows);
  const size_t filters = rows / layer.groups;
  for (size_t group = 0; std::cmp_less(group, layer.groups); ++group) {
    // Columns whose scales differ have the ratios in their weights.
    std::vector<Range> inputs;
    Reals units;
    Reals constants;
    for (size_t column = 0; column < columns; ++column) {
      const auto position = static_cast<int64_t>((group * depth) + (column % depth));
      const Range input = pads ? rangeAt(x, position).with(layer.fill) : rangeAt(x, position);
      const bool isConstant = input.low == input.high && !layer.isBipolar;
      inputs.push_back(input);
      units.push_back(isConstant ? 0 : x.function.scale(position));
      constants.push_back(x.function(position, isConstant ? static_cast<double>(input.low) : 0));
    }
    const double unit = chooseUnit(units, ratioBits);
    Integers ratios;
    for (const double each : units)
      ratios.push_back(toInteger(each / unit));
    for (size_t row = group * filters; row < (group + 1) * filters; ++row) {
      long double low = 0;
      long double high = 0;
      long double offset = 0;
      int64_t negatives = 0;
      int64_t *weight = table.row(row).data();
      for (size_t column = 0; column < columns; ++column, ++weight) {
        offset += static_cast<long double>(*weight) * constants[column];
        *weight *= ratios[column];
        const Range input = inputs[column];
        low += static_cast<long double>(*weight) * (*weight < 0 ? input.high : input.low);
        high += static_cast<long double>(*weight) * (*weight < 0 ? input.low : input.high);
        if (layer.isBipolar && *weight < 0) {
          ++negatives;
          *weight = layer.hasBitWeights ? 0 : -1;
        }
      }
      // Counting the values that agree adds one for each weight of -1.
      layer.sums.push_back({toInteger(low + negatives), toInteger(high + negatives)});
      offsets[row] = static_cast<double>((offset - (static_cast<long double>(unit) * negatives)) *
                                         scales[row]);
      scales[row] *= unit;
    }
  }
  layer.inputs = {x.layer};
  return {.layer = add(std::move(layer)),
          .function = {{{Step::Kind::Affine, Pattern(scales), Pattern(offsets)}}}};
}

Signal Folder::foldMatMul(const Node &node) {
  const bool isGemm = node.op == "Gemm";
  const bool isDataFirst = constantOf(node.inputs[0]) == nullptr;
  const Tensor &matrix = constant(node, isDataFirst ? 1 : 0);
  Signal x = signalOf(node, isDataFirst ? 0 : 1);
  const auto isTransposed = [&](bool isFirst) {
    return isGemm && node.integer(isFirst ? "transA" : "transB") != 0;
  };
  // The products run along the last axis of the first operand, and the one before it of the second.
  const auto sumAxis = [&](const Shape &shape, bool isFirst) {
    return shape.size() - (shape.size() == 1 || isFirst != isTransposed(isFirst) ? 1 : 2);
  };
  const size_t axis = sumAxis(x.shape, isDataFirst);
  const int64_t columns = x.shape[axis];
  const int64_t rows = std::ssize(matrix.data) / columns;
  if (matrix.shape.size() > 2 && rows * columns != matrix.shape.end()[-2] * matrix.shape.back())
    refuseOperator("has several matrices of weights", "split it into a node for each");
  Reals weights =
      pick(matrix.data, withAxisLast(matrix.shape, sumAxis(matrix.shape, !isDataFirst)));

  Layer layer{.kind = Kind::Dense, .frame = {1, 1, rows}};
  if (std::ssize(x.places) == columns) {
    // The weights follow the stream, in whatever order it is.
    const Integers order = invert(x.places);
    for (auto row = weights.begin(); !llvm::is_sorted(order) && row != weights.end();
         row += columns)
      llvm::copy(pick(Reals(row, row + columns), order), row);
  } else {
    arrange(x, withAxisLast(x.shape, axis), columns);
    layer = {.kind = Kind::Pointwise, .frame = layerOf(x).frame};
    layer.frame.channels = rows;
  }
  Signal y = multiply(std::move(x), weights, std::move(layer));
  y.shape = shapeOf(node);
  const bool hasRowsLast =
      isDataFirst || matrix.shape.size() == 1 || graph.values[node.inputs[1]].shape.size() == 1;
  y.places = invert(withAxisLast(y.shape, y.shape.size() - (hasRowsLast ? 0 : 2)));
  if (!isGemm)
    return y;
  y.function.append(Step::affine(node.number("alpha"), 0));
  if (node.inputs.size() > 2) {
    Pattern biases = bind(y, constant(node, 2));
    for (double &bias : biases.values)
      bias *= node.number("beta");
    y.function.append({Step::Kind::Affine, Pattern(1), biases});
  }
  return y;
}

Signal Folder::foldConv(const Node &node) {
  const Tensor &filters = constant(node, 1);
  Signal x = signalOf(node, 0);
  Layer layer = windowOf(node, arrangeImage(x));
  layer.groups = node.integer("group");
  const bool isPointwise = layer.groups == 1 && layer.down == Slide{} && layer.across == Slide{};
  layer.kind = isPointwise ? Kind::Pointwise : Kind::Conv;
  Signal y = multiply(std::move(x), pick(filters.data, withAxisLast(filters.shape, 1)), layer);
  y.shape = shapeOf(node);
  y.places = invert(withAxisLast(y.shape, 1));
  if (node.inputs.size() > 2)
    y.function.append({Step::Kind::Affine, Pattern(1), Pattern(constant(node, 2).data)});
  return y;
}

Signal Folder::merge(const Node &node, Signal a, Signal b) {
  const bool multiplies = node.op == "Mul";
  linearizeByChannel(a);
  const Frame frame = layerOf(a).frame;
  arrange(b, invert(a.places), frame);
  linearizeByChannel(b);
  if (multiplies) {
    centre(a);
    centre(b);
  }
  if (node.op == "Sub")
    b.function.append(Step::affine(-1, 0));
  Layer layer{.kind = multiplies ? Kind::Multiply : Kind::Add,
              .inputs = {a.layer, b.layer},
              .frame = frame,
              .weights = {2}};
  Reals scales;
  Reals offsets;
  for (int64_t channel = 0; channel < frame.channels; ++channel) {
    const Range first = rangeAt(a, channel);
    const Range second = rangeAt(b, channel);
    const Reals units{a.function.scale(channel), b.function.scale(channel)};
    offsets.push_back(a.function.offset(channel) + b.function.offset(channel));
    if (multiplies) {
      scales.push_back(units[0] * units[1]);
      layer.sums.push_back(
          Range::of({scaleRange(first, second.low, 0), scaleRange(first, second.high, 0)}));
      continue;
    }
    scales.push_back(chooseUnit(units, ratioBits));
    const int64_t p = toInteger(units[0] / scales.back());
    const int64_t q = toInteger(units[1] / scales.back());
    llvm::append_values(layer.weights.data, p, q);
    const Range term = scaleRange(second, q, 0);
    layer.sums.push_back(
        {scaleRange(first, p, term.low).low, scaleRange(first, p, term.high).high});
  }
  layer.weights.shareRows();
  a.layer = add(std::move(layer));
  a.function = {{{Step::Kind::Affine, Pattern(scales), Pattern(offsets)}}};
  return a;
}

Signal Folder::foldMerge(const Node &node) {
  const Shape &shape = shapeOf(node);
  std::optional<Signal> total;
  for (size_t input = 0; input < node.inputs.size(); ++input) {
    Signal term = signalOf(node, input);
    const Shape &own = term.shape;
    if (own.size() == shape.size() && (own.size() == 3 || own.size() == 4) && shape[0] == 1 &&
        own != shape && own[1] == shape[1])
      upsample(term, frameOf(shape).height / frameOf(own).height, shape.back() / own.back(), shape);
    else
      gather(term, broadcast(own, shape), shape);
    total = total ? merge(node, std::move(*total), std::move(term)) : std::move(term);
  }
  return std::move(total).value_or(Signal{});
}

} // namespace weir::model::fold
