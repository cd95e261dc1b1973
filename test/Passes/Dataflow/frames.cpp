// Tasks that move alike in every frame get their depths from a timetable, however long a frame is.
// RUN: %weir compile %s --top bypass -o %t -DROWS=20000 | FileCheck %s
// RUN: %weir opt %s --top bypass -DROWS=3 --passes unroll,dataflow | grep -q frameCount
// RUN: %weir verify %s --top bypass -o %t -DROWS=3 --set frames=5 --stall 30
// One frame that differs from the rest leaves the depths to the general proof.
// RUN: %weir opt %s --top bypass -DROWS=3 -DODD_FRAME --passes unroll,dataflow > %t.odd
// RUN: not grep frameCount %t.odd

// CHECK: copy {{ *}}fifo {{ *10[0-9] .*}} proved depth

#include <hls_stream.h>

#ifndef ROWS
#define ROWS 3
#endif
constexpr int width = 100;

/// The size travels beside the stream, and is still seen to be the argument.
struct Frames {
  unsigned count;
  hls::stream<short> words;
};

static void split(hls::stream<short> &in, unsigned frames, hls::stream<short> &copy, Frames &out) {
  out.count = frames;
  for (unsigned frame = 0; frame < frames; ++frame)
    for (int i = 0; i < ROWS * width; ++i) {
      const short word = in.read();
      copy.write(word);
      out.words.write(word);
    }
}

static void findPeaks(Frames &in, hls::stream<short> &peaks) {
  for (unsigned frame = 0; frame < in.count; ++frame)
    for (int row = 0; row < ROWS; ++row) {
      short peak = 0;
      for (int column = 0; column < width; ++column) {
        const short word = in.words.read();
        peak = word > peak ? word : peak;
#ifdef ODD_FRAME
        if (column == (frame == 70000 ? 0 : width - 1))
#else
        if (column == width - 1)
#endif
          peaks.write(peak);
      }
    }
}

static void subtract(hls::stream<short> &copy, hls::stream<short> &peaks, unsigned frames,
                     hls::stream<short> &out) {
  for (unsigned frame = 0; frame < frames; ++frame)
    for (int row = 0; row < ROWS; ++row) {
      const short peak = peaks.read();
      for (int column = 0; column < width; ++column)
        out.write(copy.read() - peak);
    }
}

void bypass(hls::stream<short> &in, hls::stream<short> &out, unsigned frames) {
#pragma HLS dataflow
  hls::stream<short> copy, peaks;
  Frames rows;
  split(in, frames, copy, rows);
  findPeaks(rows, peaks);
  subtract(copy, peaks, frames, out);
}
