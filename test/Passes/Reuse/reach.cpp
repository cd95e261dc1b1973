// Behind a pointer, nothing is read beyond the furthest element that the call's source reads.
// RUN: rm -rf %t && mkdir %t && echo '#include <ap_int.h>' > %t/all.cpp
// RUN: for top in taps table before strided cross pooled pitched flagged hoisted; do \
// RUN:   %weir compile %s --top $top -o %t/$top --check-passes &> %t/log; \
// RUN:   sed "s/\bimpl\b/impl_$top/g" %t/$top/hls/$top.cpp >> %t/all.cpp; done
// RUN: %cxx -fsanitize=address %t/all.cpp %S/Inputs/reach_tb.cpp -o %t/run && %t/run

// All but the last still get their buffer.
// RUN: test $(grep -l in_fetch %t/*/hls/*.cpp | wc -l) = 8

#include "Inputs/reach.h"

#define DEFINE(name)                                                                               \
  void name(const int *in, int out[64], int n, int m, int pitch) {                                 \
    _Pragma("HLS interface m_axi port=in depth=128") name##Body(in, out, n, m, pitch);             \
  }
KERNELS(DEFINE)
