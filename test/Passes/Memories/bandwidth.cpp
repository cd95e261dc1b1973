// Nothing here depends on the iteration before for longer than a cycle, or lacks a port.
// RUN: rm -rf %t
// RUN: %weir verify %s --top all -o %t/all --check-passes --stages source,rtl 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not ii-missed
// CHECK: source, rtl passed

// RUN: %weir compile %s --top table -o %t/table
// RUN: FileCheck %s --check-prefix ROM --implicit-check-not '"array"' < %t/table/report.json
// ROM: "role": "rom"

// A copy that is then changed is no table.
// RUN: %weir compile %s --top table -DPATCHED -o %t/patched --check-passes
// RUN: FileCheck %s --check-prefix RAM < %t/patched/report.json
// RAM: "role": "array"

#include <ap_int.h>
#include <stdint.h>

template <int K> void pick(const short x[65], short picked[2], int step) {
  if (step == K) {
    picked[0] = x[K];
    picked[1] = x[K + 1];
  }
  if constexpr (K < 63)
    pick<K + 1>(x, picked, step);
}

void selects(const int in[128], int out[64]) {
  short x[65], picked[2];
#pragma HLS array_partition variable=x complete
  for (int i = 0; i < 65; ++i)
    x[i] = in[i];
  for (int step = 0; step < 64; ++step) {
#pragma HLS pipeline II=1
    pick<0>(x, picked, step);
    out[step] = picked[0] * picked[1];
  }
}

// Numbers without a case, within the list and past it, keep the old value.
void holes(const int in[128], int out[64]) {
  int kept = 1;
  for (int i = 0; i < 64; ++i) {
#pragma HLS pipeline II=1
    const int word = in[i];
    for (int k = 1; k < 12; ++k)
      if (k != 5 && word > 0 && (word & 15) == k)
        kept = word >> k;
    out[i] = kept;
  }
}

void accumulators(const int in[128], int out[64]) {
  static const int group[16] = {0, 0, 1, 3, 2, 2, 1, 0, 3, 3, 3, 1, 0, 2, 1, 1};
  int totals[64] = {};
#pragma HLS array_partition variable=totals complete
  for (int t = 0; t < 64; ++t) {
#pragma HLS pipeline II=1
    int row = group[t % 16];
    for (int m = 0; m < 16; ++m, row += 4)
      totals[row] += in[t] >> m;
  }
  for (int r = 0; r < 64; ++r)
    out[r] = totals[r];
}

void crc(const int in[128], int out[64]) {
  ap_uint<24> state = 0xb704ce;
  ap_uint<8> lfsr = 1;
  uint16_t compared = 0xffff;
  for (int n = 0; n < 64; ++n) {
#pragma HLS pipeline II=1
    const ap_uint<32> word = in[n];
    for (int b = 31; b >= 0; --b) {
      const bool feed = state[23] != word[b];
      state <<= 1;
      if (feed)
        state ^= ap_uint<24>(0x864cfb);
      const bool top = lfsr[7] ^ word[b];
      lfsr <<= 1;
      lfsr[0] = top;
      lfsr[2] = lfsr[2] ^ top;
      compared = (compared >= 0x8000) != word[b] ? compared << 1 ^ 0x1021 : compared << 1;
    }
    out[n] = state.to_int() + lfsr.to_int() + compared;
  }
}

void permuted(const int in[128], int out[64]) {
  uint8_t lines[5][8], order[5] = {0, 1, 2, 3, 4};
#pragma HLS array_partition variable=lines complete dim=1
#pragma HLS array_partition variable=order complete
#pragma HLS bind_storage variable=lines type=ram_s2p impl=bram
  for (int y = 0; y < 8; ++y) {
    for (int x = 0; x < 8; ++x) {
#pragma HLS pipeline II=1
      lines[order[4]][x] = in[8 * y + x];
      int sum = 0;
      for (int k = 0; k < 5; ++k) {
#pragma HLS unroll
        if (y + k >= 4)
          sum += (k + 1) * lines[order[k]][x];
      }
      out[8 * y + x] = sum;
    }
    const uint8_t first = order[0];
    for (int k = 0; k < 4; ++k)
      order[k] = order[k + 1];
    order[4] = first;
  }
}

void rounds(const int in[128], int out[64]) {
  uint8_t state[2][40];
#pragma HLS array_partition variable=state complete dim=0
  for (int k = 0; k < 40; ++k)
    state[0][k] = in[k];
  for (int r = 0; r < 64; ++r) {
#pragma HLS pipeline II=1
    uint8_t next[40];
    for (int k = 0; k < 40; ++k)
      next[k] = state[r % 2][(k + 1) % 40] + state[r % 2][(k + 5) % 40];
    for (int k = 0; k < 40; ++k)
      state[(r + 1) % 2][k] = next[k] ^ r;
    out[r] = next[0];
  }
}

#define R4(n) (n * 37 + 11) & 255, (n * 91 + 5) & 255, (n * n + 3) & 255, (n * 53 ^ 77) & 255
#define R16(n) R4((n)), R4((n + 1)), R4((n + 2)), R4((n + 3))
#define R64(n) R16(n), R16(n + 4), R16(n + 8), R16(n + 12)
struct Scrambler {
  uint8_t words[256] = {R64(0), R64(16), R64(32), R64(48)};
  int salt;
};

void table(const int in[128], int out[64]) {
  Scrambler scrambler;
  scrambler.salt = in[127];
#ifdef PATCHED
  scrambler.words[in[0] & 255] = 7;
#endif
  for (int i = 0; i < 64; ++i) {
#pragma HLS pipeline II=1
    int sum = scrambler.salt;
    for (int b = 0; b < 4; ++b)
      sum += scrambler.words[in[i] >> 8 * b & 255];
    out[i] = sum;
  }
}

void neighbours(const int in[128], int out[64]) {
  unsigned total[6][20];
  for (int y = 0; y < 6; ++y)
    for (int x = 0; x < 20; ++x) {
#pragma HLS pipeline II=1
      unsigned t = in[20 * y + x];
      if (y > 0)
        t += total[y - 1][x];
      if (x > 0)
        t ^= total[y][x - 1];
      if (y > 0 && x > 0)
        t -= total[y - 1][x - 1];
      total[y][x] = t;
      out[(20 * y + x) / 2] = t;
    }
}

void all(const int in[128], int a[64], int b[64], int c[64], int d[64], int e[64], int f[64],
         int g[64], int h[64]) {
  selects(in, a);
  holes(in, b);
  accumulators(in, c);
  crc(in, d);
  permuted(in, e);
  rounds(in, f);
  table(in, g);
  neighbours(in, h);
}
