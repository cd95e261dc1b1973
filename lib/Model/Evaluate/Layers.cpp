// The operators that combine many elements into each result.
#include "Step.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>
#include <llvm/ADT/SmallVector.h>

#include <cmath>

namespace weir::model {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// `sums += factor * terms`. Most of the time goes here.
void accumulate(const Step &step, double *sums, double factor, const double *terms, int64_t count) {
  if (!step.isExact && step.output().type == ElementType{})
    for (int64_t index = 0; index < count; ++index)
      sums[index] = static_cast<float>(sums[index] + factor * terms[index]);
  else
    for (int64_t index = 0; index < count; ++index)
      sums[index] += factor * terms[index];
}

void multiply(const Step &step, double *result, const double *left, const double *right,
              int64_t rows, int64_t depth, int64_t columns) {
  for (int64_t row = 0; row < rows; ++row)
    for (int64_t inner = 0; inner < depth; ++inner)
      accumulate(step, result + row * columns, left[row * depth + inner], right + inner * columns,
                 columns);
}

void matMul(const Step &step) {
  Shape left = step.input(0).shape, right = step.input(1).shape, batch = step.output().shape;
  const auto take = [](Shape &shape) {
    const int64_t size = shape.back();
    shape.pop_back();
    return size;
  };
  const int64_t columns = right.size() > 1 ? (take(batch), take(right)) : 1;
  const int64_t depth = (take(left), take(right));
  const int64_t rows = left.empty() ? 1 : (take(batch), take(left));
  for (const auto [index, a, b] :
       llvm::enumerate(broadcastPositions(left, batch), broadcastPositions(right, batch)))
    multiply(step, &step.output().data[index * rows * columns],
             &step.input(0).data[a * rows * depth], &step.input(1).data[b * depth * columns], rows,
             depth, columns);
  for (double &number : step.output().data)
    number = step.rounded(number);
}

void gemm(const Step &step) {
  const auto operand = [&](size_t index, const char *flag) {
    const Tensor &matrix = step.input(index);
    if (step.node.integer(flag) == 0)
      return matrix.data;
    std::vector<double> turned;
    for (const int64_t position : transposedPositions(matrix.shape, {1, 0}))
      turned.push_back(matrix.data[position]);
    return turned;
  };
  Tensor &result = step.output();
  const std::vector<double> left = operand(0, "transA"), right = operand(1, "transB");
  multiply(step, result.data.data(), left.data(), right.data(), result.shape[0],
           std::ssize(left) / result.shape[0], result.shape[1]);
  const double alpha = step.node.number("alpha"), beta = step.node.number("beta");
  for (double &number : result.data)
    number = step.rounded(number * alpha);
  if (step.inputs.size() > 2)
    for (auto [number, position] :
         llvm::zip(result.data, broadcastPositions(step.input(2).shape, result.shape)))
      number = step.rounded(number + beta * step.input(2).data[position]);
}

/// For each place of the window, the element of one channel that lies under tap `tap`. With
/// `takesPadding` only the sign means anything: whether the tap lies within the padded input.
Positions tapPositions(const Step &step, int64_t tap, bool takesPadding = false) {
  const Shape input(step.input(0).shape.begin() + 2, step.input(0).shape.end());
  const Node &node = step.node;
  const Shape kernel = node.integers("kernel_shape");
  const auto strides = node.integers("strides"), dilations = node.integers("dilations");
  const auto pads = node.integers("pads");
  std::vector<Positions> tables(input.size());
  for (size_t axis = 0; axis < input.size(); ++axis) {
    const int64_t first =
        tap / stridesOf(kernel)[axis] % kernel[axis] * dilations[axis] - pads[axis];
    const int64_t pitch = stridesOf(input)[axis];
    for (int64_t place = 0; place < step.output().shape[axis + 2]; ++place) {
      const int64_t at = first + place * strides[axis];
      tables[axis].push_back(takesPadding ? (at < input[axis] + pads[axis + input.size()] ? 0 : -1)
                             : at < 0 || at >= input[axis] ? -1
                                                           : at * pitch);
    }
  }
  return combine(tables);
}

int64_t planeOf(const Tensor &tensor) { return stridesOf(tensor.shape)[1]; }

void conv(const Step &step) {
  const Tensor &input = step.input(0), &weights = step.input(1);
  Tensor &result = step.output();
  const int64_t taps = planeOf(weights), places = planeOf(result), area = planeOf(input);
  const int64_t fanIn = weights.shape[1], fanOut = weights.shape[0] / step.node.integer("group");
  std::vector<double> column(places);
  for (int64_t tap = 0; tap < taps; ++tap) {
    const Positions positions = tapPositions(step, tap);
    for (int64_t plane = 0; plane < input.shape[0] * input.shape[1]; ++plane) {
      for (int64_t place = 0; place < places; ++place)
        column[place] = positions[place] < 0 ? 0 : input.data[plane * area + positions[place]];
      for (const int64_t target : llvm::seq(plane / fanIn * fanOut, (plane / fanIn + 1) * fanOut))
        accumulate(step, &result.data[target * places],
                   weights.data[(target % weights.shape[0] * fanIn + plane % fanIn) * taps + tap],
                   column.data(), places);
    }
  }
  for (int64_t index = 0; index < std::ssize(result.data); ++index)
    result.data[index] = step.rounded(
        result.data[index] +
        (step.inputs.size() > 2 ? step.input(2).data[index / places % weights.shape[0]] : 0));
}

void pool(const Step &step) {
  const Tensor &input = step.input(0);
  Tensor &result = step.output();
  const bool isMax = step.node.op == "MaxPool";
  const int64_t places = planeOf(result), area = planeOf(input);
  llvm::fill(result.data, isMax ? -infinity : 0);
  std::vector<double> counts(places);
  for (const int64_t tap : llvm::seq(elementsOf(step.node.integers("kernel_shape")))) {
    const Positions positions = tapPositions(step, tap);
    for (int64_t index = 0; index < std::ssize(result.data); ++index)
      if (const int64_t position = positions[index % places]; position >= 0) {
        const double x = input.data[index / places * area + position];
        double &number = result.data[index];
        number = isMax ? std::max(number, x) : step.rounded(number + x);
      }
    for (auto [count, position] :
         llvm::zip(counts, tapPositions(step, tap, step.node.integer("count_include_pad") != 0)))
      count += position >= 0 ? 1 : 0;
  }
  for (int64_t index = 0; !isMax && index < std::ssize(result.data); ++index)
    result.data[index] = step.rounded(result.data[index] / counts[index % places]);
}

void batchNormalization(const Step &step) {
  const double epsilon = step.node.number("epsilon");
  for (auto [result, x, channel] :
       llvm::zip(step.output().data, step.input(0).data, step.channels(1))) {
    const auto parameter = [&](size_t index) { return step.input(index).data[channel]; };
    const double deviation = step.rounded(std::sqrt(step.rounded(parameter(4) + epsilon)));
    const double normal = step.rounded(step.rounded(x - parameter(3)) / deviation);
    result = step.rounded(step.rounded(normal * parameter(1)) + parameter(2));
  }
}

/// A tensor as lines along some axes: where each line starts, and the offsets within one.
struct Lines {
  Positions starts, offsets;

  Lines(const Shape &shape, const std::vector<int64_t> &axes)
      : offsets(transposedPositions(shape, axes)) {
    std::vector<int64_t> others;
    llvm::copy_if(llvm::seq(std::ssize(shape)), std::back_inserter(others),
                  [&](int64_t axis) { return !llvm::is_contained(axes, axis); });
    starts = transposedPositions(shape, others);
  }
};

void reduce(const Step &step) {
  const std::string &op = step.node.op;
  const Tensor &input = step.input(0);
  std::vector<int64_t> axes;
  if (op.starts_with("Global"))
    llvm::append_range(axes, llvm::seq<int64_t>(2, std::ssize(input.shape)));
  else
    axes = step.node.integers("axes");
  const Lines lines(input.shape, axes);
  const bool isMax = op == "ReduceMax" || op == "GlobalMaxPool", isProduct = op == "ReduceProd";
  const bool isMean = op == "ReduceMean" || op == "GlobalAveragePool";
  for (auto [result, start] : llvm::zip(step.output().data, lines.starts)) {
    result = isMax ? -infinity : isProduct ? 1 : 0;
    for (const int64_t offset : lines.offsets) {
      const double x = input.data[start + offset];
      result = isMax ? std::max(result, x) : step.rounded(isProduct ? result * x : result + x);
    }
    if (isMean)
      result = step.rounded(result / static_cast<double>(lines.offsets.size()));
  }
}

void softmax(const Step &step) {
  const std::vector<double> &data = step.input(0).data;
  const Lines lines(step.input(0).shape, step.node.integers("axes"));
  const bool isLog = step.node.op == "LogSoftmax";
  for (const int64_t start : lines.starts) {
    double most = -infinity, sum = 0;
    for (const int64_t offset : lines.offsets)
      most = std::max(most, data[start + offset]);
    for (const int64_t offset : lines.offsets)
      sum += std::exp(data[start + offset] - most);
    for (const int64_t offset : lines.offsets) {
      const double x = data[start + offset] - most;
      step.output().data[start + offset] =
          step.rounded(isLog ? x - std::log(sum) : std::exp(x) / sum);
    }
  }
}

/// ArgMax, ArgMin and TopK. Of equal elements the first wins, unless the last is asked for.
void select(const Step &step) {
  const Node &node = step.node;
  const bool isTop = node.op == "TopK";
  const int sign = (isTop ? node.integer("largest") != 0 : node.op == "ArgMax") ? 1 : -1;
  const int margin = !isTop && node.integer("select_last_index") != 0 ? 0 : 1;
  const int64_t axis = node.integer("axis");
  Shape shape = step.input(0).shape;
  const Lines from(shape, {axis});
  shape[axis] = isTop ? node.integer("k") : 1;
  const Lines to(shape, {axis});
  for (const auto [source, target] : llvm::zip(from.starts, to.starts)) {
    const auto at = [&](int64_t index) { return step.input(0).data[source + from.offsets[index]]; };
    auto left = llvm::to_vector(llvm::seq(std::ssize(from.offsets)));
    for (const int64_t offset : to.offsets) {
      auto *best = left.begin();
      for (auto *next = best; next != left.end(); ++next)
        if (sign * step.compare(at(*next), at(*best)) >= margin)
          best = next;
      step.outputs.front().data[target + offset] = at(*best);
      step.outputs.back().data[target + offset] = static_cast<double>(*best);
      left.erase(best);
    }
  }
}

} // namespace

bool evaluateLayer(const Step &step) {
  static const std::map<std::string, void (*)(const Step &)> layers = {
      {"MatMul", matMul},
      {"Gemm", gemm},
      {"Conv", conv},
      {"MaxPool", pool},
      {"AveragePool", pool},
      {"BatchNormalization", batchNormalization},
      {"GlobalMaxPool", reduce},
      {"GlobalAveragePool", reduce},
      {"ReduceMean", reduce},
      {"ReduceSum", reduce},
      {"ReduceMax", reduce},
      {"ReduceProd", reduce},
      {"Softmax", softmax},
      {"LogSoftmax", softmax},
      {"ArgMax", select},
      {"ArgMin", select},
      {"TopK", select}};
  const auto found = layers.find(step.node.op);
  if (found != layers.end())
    found->second(step);
  return found != layers.end();
}

} // namespace weir::model
