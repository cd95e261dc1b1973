#pragma once

#include "weir/Graph/Interpreter.h"

namespace weir {

/// A dependence test that knows nothing of subscripts: it watches the interpreter run a scheduled
/// kernel, and calls `bug` if the pipeline would swap two accesses that really touch one word.
std::function<void(const Interpreter::Access &)> watchAccessOrder(const Schedule &schedule);

} // namespace weir
