// A static that every call leaves as it found it starts each call as a constant.
// DEFINE: %{fold} = %weir compile %s --top frame -o %t --check-passes --print-after periodic-statics
// RUN: %{fold} | FileCheck %s --implicit-check-not="load @"
// CHECK: frame on xcup at 5 ns: {{[0-9]+}} cycles

// Calls that end within a row or a frame leave the position to the next.
// RUN: %{fold} -DPIXELS=100 | FileCheck %s --check-prefix=ROW
// ROW: load @column
// RUN: %{fold} -DPIXELS=24 | FileCheck %s --check-prefix=FRAME --implicit-check-not="load @column"
// FRAME: load @row

#include <hls_stream.h>

#ifndef PIXELS
#define PIXELS (12 * 8)
#endif

void frame(hls::stream<short> &from, hls::stream<short> &to) {
  static int column = 0;
  static int row = 0;
  for (int i = 0; i < PIXELS; ++i) {
    const short pixel = from.read();
    if (column >= 2 && row >= 2)
      to.write(pixel);
    if (++column == 12) {
      column = 0;
      row = row == 7 ? 0 : row + 1;
    }
  }
}
