// What native code did through one argument in one call. `weir verify` builds the kernel so that
// every access through a pointer that carries a tag is reported, and the tag names the port.
#pragma once

#include "support.h"

#include <algorithm>

namespace weir {
namespace sim {

/// Bytes, counted from an argument's pointer.
struct Span {
  int64_t begin = INT64_MAX, end = INT64_MIN;

  bool isEmpty() const { return begin >= end; }
  void add(const Span &other) { *this = {std::min(begin, other.begin), std::max(end, other.end)}; }
};

struct VolatileAccess {
  bool isWrite;
  Span span;
  /// What was written.
  Bytes value;
};

struct Footprint {
  /// From the lowest byte to the highest.
  Span touched, written;
  uint64_t accessedBytes = 0;
  /// For a streamed array whose size is set at run time: one past the last index of each dimension.
  std::vector<uint64_t> indices;
  /// In order. A port that also has other accesses promises no order.
  std::vector<VolatileAccess> volatiles;
  bool hasPlainAccess = false;
};

enum class Tracing {
  Off,
  /// Fills each argument's `footprint`.
  Observe,
  /// The same, and keeps what it overwrites.
  Reference,
  /// Holds the accesses to the footprint that the reference left.
  Check
};

/// Reports accesses while it lives, if the native code was built for that.
class Trace {
public:
  Trace(Tracing mode, void **addresses);
  Trace(const Trace &) = delete;
  Trace &operator=(const Trace &) = delete;
  ~Trace();

  /// To be passed to the kernel.
  std::vector<void *> tagged;
};

} // namespace sim
} // namespace weir
