// A circular buffer of rows, for layers that read their input several times or out of order. Its
// reads and writes follow plain loops, so FIFOs around it are sized at once for frames of any size.
#pragma once

#include <weir/detail/hide_macros.h>

#include "tensor.h"

namespace weir {
namespace detail {

/// Output row `y` uses `span` input rows from `y * stride - before`. It has `places` runs of beats,
/// each a nest of four loops.
struct RowPlan {
  int inRows, rowBeats, outRows, span, stride, before;
  int places, a, b, c, d;

  constexpr int runBeats() const { return a * b * c * d; }
  /// There are more runs than places if the input takes longer than the output.
  constexpr int runs() const {
    return stride * rowBeats > places * runBeats() ? divideUp(stride * rowBeats, runBeats())
                                                   : places;
  }
  /// The input that has come before output row `y` starts.
  constexpr int beatsBefore(int y) const {
    const int rows = y * stride + span - before;
    return (rows < 0 ? 0 : rows > inRows ? inRows : rows) * rowBeats;
  }
  constexpr long cycles() const {
    constexpr int betweenLoops = 16;
    return 1L * outRows * runs() * runBeats() + beatsBefore(0) + inRows * rowBeats -
           beatsBefore(outRows) + betweenLoops;
  }
};

/// The least divisor of `channels` with which `planFor(lanes)` keeps up, or else `channels`.
template <class PlanFor> constexpr int lanesForRows(int channels, int given, PlanFor planFor) {
  int lanes = 1;
  while (lanes < channels && planFor(lanes).cycles() > interval)
    lanes = divisorFrom(channels, lanes + 1);
  return given >= lanes && given <= 2 * lanes && channels % given == 0 ? given : lanes;
}

/// Writes `beatOf(at, y, place, a, b, c, d)`, where `at(index)` is a beat of the input frame.
/// Meanwhile it takes in what the next output row needs.
template <class Y, class Plan, class X, class BeatOf> Y rows(X &x, BeatOf beatOf) {
  constexpr RowPlan plan = Plan::value;
  constexpr int beats = plan.inRows * plan.rowBeats, perRow = plan.stride * plan.rowBeats;
  constexpr int perRun = divideUp(perRow, plan.runs());
  constexpr int kept = (plan.span + plan.stride) * plan.rowBeats;
  constexpr unsigned size = 1 << ceilLog2(smaller<kept, beats>);
  constexpr int start = (plan.span - plan.before) * plan.rowBeats;
  constexpr int lead = plan.beatsBefore(0), tail = beats - plan.beatsBefore(plan.outRows);
  constexpr int outRows = plan.outRows, runs = plan.runs(), places = plan.places;
  constexpr int A = plan.a, B = plan.b, C = plan.c, D = plan.d;
  return Y(x.frames, [&](auto &out) {
    typename X::Word ring[size];
    for (int index = 0; index < lead; ++index) {
      WEIR_PRAGMA(HLS pipeline II = 1)
      ring[index % size] = x.stream.read();
    }
    const auto at = [&](int index) { return ring[index % size]; };
    for (int y = 0; y < outRows; ++y)
      for (int run = 0; run < runs; ++run)
        for (int a = 0; a < A; ++a)
          for (int b = 0; b < B; ++b)
            for (int c = 0; c < C; ++c)
              for (int d = 0; d < D; ++d) {
                WEIR_PRAGMA(HLS pipeline II = 1)
                if (run < places)
                  out.write(beatOf(at, y, run, a, b, c, d));
                const int step = ((a * B + b) * C + c) * D + d, inRow = run * perRun + step;
                const int index = start + y * perRow + inRow;
                if (step < perRun && inRow < perRow && index >= 0 && index < beats)
                  ring[index % size] = x.stream.read();
              }
    for (int index = 0; index < tail; ++index) {
      WEIR_PRAGMA(HLS pipeline II = 1)
      x.stream.read();
    }
  });
}

template <class Plans, int Lanes> struct PlanWith {
  static constexpr RowPlan value = Plans::planFor(Lanes);
};

} // namespace detail
} // namespace weir

#include <weir/detail/restore_macros.h>
