#pragma once

#include "Frames.h"
#include "weir/Model/Evaluate.h"

namespace weir::verify {

/// What an input's port carries for a frame in the model's own units.
model::Tensor prepareFrame(const FramePort &input, const model::Evaluator &evaluator,
                           model::Tensor frame);

/// Frames in the model's own units that spread over the port's codes: some loud, some faint, some
/// sparse.
std::vector<model::Tensor> drawFrames(const FramePort &input, const model::Evaluator &evaluator,
                                      uint64_t count, uint64_t seed);

} // namespace weir::verify
