// Masked lanes, reordered loops and tasks, as the emitted C++ and as RTL.
// REQUIRES: verilator
// RUN: %weir verify %s --top layers --fit cycles=330 --stall 20 -o %t

void layers(const short in[7][7][3], const short weights[5][3][3][3], const short scales[5],
            int out[7][7]) {
#pragma HLS interface axis port = in
#pragma HLS interface axis port = out
  short features[7][7][5];
  for (int f = 0; f < 5; ++f)
    for (int y = 0; y < 7; ++y)
      for (int x = 0; x < 7; ++x) {
        unsigned sum = 0;
        for (int i = 0; i < 3; ++i)
          for (int j = 0; j < 3; ++j)
            if (y + i > 0 && y + i < 8 && x + j > 0 && x + j < 8)
              for (int c = 0; c < 3; ++c)
                sum += in[y + i - 1][x + j - 1][c] * weights[f][i][j][c];
        features[y][x][f] = static_cast<short>(sum >> 20);
      }
  for (int y = 0; y < 7; ++y)
    for (int x = 0; x < 7; ++x) {
      int sum = 0;
      for (int f = 0; f < 5; ++f)
        sum += features[y][x][f] * scales[f];
      out[y][x] = sum;
    }
}
