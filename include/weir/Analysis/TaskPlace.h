#pragma once

#include "weir/Graph/Kernel.h"

namespace weir {

/// Where the user would look for `place`, which lies in a task: at the task's `call`, if
/// that leads from the top function's file into another, such as a library's.
inline Location callInTopFile(const Kernel &kernel, Location place, Location call) {
  const std::string_view topFile = kernel.location.file;
  return place.file != topFile && call.file == topFile ? call : place;
}

} // namespace weir
