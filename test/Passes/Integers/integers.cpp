// Integer arithmetic is as narrow and as shallow as its values allow.
// DEFINE: %{run} = %weir compile %s --check-passes --print-after=narrow -o %t --top
// RUN: %{run} bytes | FileCheck %s --check-prefix=BYTES
// RUN: %{run} endless | FileCheck %s --check-prefix=ENDLESS
// RUN: %{run} wrapping | FileCheck %s --check-prefix=WRAP
// RUN: %{run} table | FileCheck %s --check-prefix=TABLE
// RUN: %{run} tree --strict | FileCheck %s --check-prefix=TREE
// RUN: %{run} saturating | FileCheck %s --check-prefix=CHAIN
// RUN: %{run} crc --strict | FileCheck %s --check-prefix=CRC

// Sixteen products of -128 by -128 need twenty bits.
// BYTES: %sum{{.*}} = variable {{.*}} : i20
// BYTES: mul {{.*}} : i16
int bytes(const signed char a[16], const signed char b[16]) {
  int sum = 0;
  for (int i = 0; i < 16; ++i)
    sum += a[i] * b[i];
  return sum;
}

// ENDLESS: %sum{{.*}} = variable {{.*}} : i32
unsigned endless(const unsigned char a[16], int n) {
  unsigned sum = 0;
  for (int i = 0; i < n; ++i)
    sum += a[i % 16];
  return sum;
}

// WRAP: %column{{.*}} = variable {{.*}} : i4
void wrapping(int out[50]) {
  int column = 0;
  for (int i = 0; i < 50; ++i) {
    out[i] = column;
    if (++column == 11)
      column = 0;
  }
}

// TABLE: rom @{{.*}} : i5[4]
int table(unsigned i) {
  static const int small[4] = {-16, 15, 0, 3};
  return small[i % 4];
}

// The carried sum passes through one adder, however many terms there are.
// TREE: %[[SUM:sum[.0-9]*]] = variable 0 then %[[NEXT:[a-z_.0-9]+]] :
// TREE: %[[NEXT]] = {{add|sub}} {{.*}}%[[SUM]]
unsigned tree(const unsigned in[64]) {
  unsigned sum = 0;
  for (int i = 0; i < 64; ++i) {
#pragma HLS pipeline II=1
    const unsigned x = in[i];
    for (int k = 0; k < 12; ++k)
      if ((x >> k) % 2 == 1)
        sum += x >> (2 * k);
    sum -= x;
  }
  return sum;
}

// CHAIN-NOT:     reduce
// CHAIN-COUNT-4: {{[su]}}min
int saturating(const unsigned char in[4]) {
  int sum = 0;
  for (int i = 0; i < 4; ++i) {
#pragma HLS unroll
    sum += in[i] - 100;
    sum = sum > 50 ? 50 : sum;
  }
  return sum;
}

// CRC-NOT: select
unsigned short crc(const unsigned short in[64]) {
  unsigned short state = 0xffff;
  for (int i = 0; i < 64; ++i) {
#pragma HLS pipeline II=1
    state ^= in[i];
    for (int bit = 0; bit < 16; ++bit)
      state = (state & 0x8000) != 0 ? (state << 1) ^ 0x1021 : state << 1;
  }
  return state;
}
