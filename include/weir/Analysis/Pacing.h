#pragma once

#include "weir/Analysis/Rates.h"

namespace weir {

/// The port that `Kernel::frameCount` names, or null.
const Port *frameCountOf(const Kernel &kernel);

/// A call of so many frames has a first, a last and one like all between.
constexpr uint64_t pacedFrames = 3;

/// Depths for any number of frames, from a call of `pacedFrames` and one of a frame `fewer`. Each
/// task is given a timetable that spreads its iterations evenly over the time of the slowest, and
/// starts just late enough to find its words. FIFOs that hold what is then on its way cannot
/// deadlock, and keep up with the slowest task. Nothing unless the tasks form one region, and words
/// only flow forward.
std::optional<std::vector<uint64_t>> paceDepths(const Traffic &traffic, const Traffic &fewer);

} // namespace weir
