// Calls each emitted kernel with exactly the memory that its source touches, for AddressSanitizer.
#include "reach.h"

#include <algorithm>
#include <cstdio>
#include <vector>

#define DECLARE(name) void name(const int *in, int out[64], int n, int m, int pitch);
KERNELS(DECLARE)

namespace {

int valueAt(int index) { return index * index + 3 * index + 1; }

/// The elements from the pointer to the furthest one read, on both sides.
struct Span {
  int first = 0;
  int end = 0;
};

struct Recorder {
  int operator[](int index) const {
    *span = {std::min(span->first, index), std::max(span->end, index + 1)};
    return valueAt(index);
  }
  Span *span;
};

template <typename Source, typename Kernel>
int check(const char *name, Source source, Kernel kernel) {
  for (int n = -2; n <= 8; ++n)
    for (int m = -2; m <= 8; ++m)
      for (const int pitch : {-9, -1, 0, 1, 11}) {
        Span span;
        std::vector<int> expected(64), actual(64), in;
        source(Recorder{&span}, expected.data(), n, m, pitch);
        in.reserve(span.end - span.first);
        for (int index = span.first; index < span.end; ++index)
          in.push_back(valueAt(index));
        kernel(in.data() - span.first, actual.data(), n, m, pitch);
        if (actual != expected)
          return std::printf("%s differs for n=%d m=%d pitch=%d\n", name, n, m, pitch);
      }
  return 0;
}

} // namespace

int main() {
  int failures = 0;
#define CHECK(name) failures += check(#name, name##Body<Recorder>, name);
  KERNELS(CHECK)
  return failures == 0 ? 0 : 1;
}
