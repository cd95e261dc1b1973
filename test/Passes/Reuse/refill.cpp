// While several filters take turns on each window, the lines refill for the next frame.
// RUN: %weir compile %s --top kernel -o %t --check-passes 2>&1 | FileCheck %s
// CHECK: kernel on xcup at 5 ns: 8{{[0-9][0-9]}} cycles

void kernel(const short in[8][7][7], int out[8][5][5][4]) {
#pragma HLS interface axis port=in,out
  for (int n = 0; n < 8; ++n)
    for (int y = 0; y < 5; ++y)
      for (int x = 0; x < 5; ++x)
        for (int f = 0; f < 4; ++f) {
#pragma HLS pipeline II=1
          int sum = 0;
          for (int i = 0; i < 3; ++i)
            for (int j = 0; j < 3; ++j)
              sum += in[n][y + i][x + j] ^ f;
          out[n][y][x][f] = sum;
        }
}
