// Arrays get the banks that their accesses need, and no more.
// DEFINE: %{run} = %weir compile %s --check-passes --strict --print-after=banks -o %t --top
// RUN: %{run} cyclic | FileCheck %s --check-prefix=CYCLIC
// RUN: %{run} block | FileCheck %s --check-prefix=BLOCK
// RUN: %{run} rotating | FileCheck %s --check-prefix=ROTATE
// RUN: %{run} rows | FileCheck %s --check-prefix=ROWS
// RUN: %{run} asked | FileCheck %s --check-prefix=ASKED
// RUN: FileCheck %s --check-prefix=RELAXED < %t/report.json
// RUN: %{run} registers | FileCheck %s --check-prefix=REGISTERS
// RUN: %exits 4 %{run} forbidden | FileCheck %s --check-prefix=FORBIDDEN
// RUN: %exits 4 %{run} cyclic --no-infer | FileCheck %s --check-prefix=FORBIDDEN

static void fill(int *to, const int *from, int count) {
  for (int i = 0; i < count; ++i)
    to[i] = from[i];
}

// CYCLIC: array @copy : i32[40][3 banks]
void cyclic(const int in[120], int out[40]) {
  int copy[120];
  fill(copy, in, 120);
  for (int i = 0; i < 40; ++i) {
#pragma HLS pipeline II=1
    out[i] = copy[3 * i] + copy[3 * i + 1] * copy[3 * i + 2];
  }
}

// BLOCK: array @copy : i32[4 banks][30]
void block(const int in[120], int out[30]) {
  int copy[120];
  fill(copy, in, 120);
  for (int i = 0; i < 30; ++i) {
#pragma HLS pipeline II=1
    int sum = 0;
    for (int k = 0; k < 4; ++k) {
#pragma HLS unroll
      sum ^= copy[30 * k + i];
    }
    out[i] = sum;
  }
}

// Neighbours of an index that data choose are in different banks, whichever those are.
// ROTATE: array @copy : i32[25][4 banks]
void rotating(const int in[100], const unsigned at[16], int out[16]) {
  int copy[100];
  fill(copy, in, 100);
  for (int i = 0; i < 16; ++i) {
#pragma HLS pipeline II=1
    const int x = static_cast<int>(at[i] % 64) + 1;
    out[i] = copy[x - 1] + 2 * copy[x] + 3 * copy[x + 1] + 5 * copy[x + 2];
  }
}

// ROWS: array @lines : i32[4 banks][40]
void rows(const int in[160], unsigned first, int out[40]) {
  int lines[4][40];
#pragma HLS array_partition variable=lines complete dim=1
  for (int y = 0; y < 4; ++y)
    fill(lines[y], in + 40 * y, 40);
  for (int x = 0; x < 40; ++x) {
#pragma HLS pipeline II=1
    out[x] = lines[first % 4][x] - lines[(first + 1) % 4][x] * lines[(first + 2) % 4][x];
  }
}

// ASKED: array @copy : i32[200]{{$}}
// RELAXED: gets the bandwidth that it uses from 1 bank
void asked(const int in[200], int out[200]) {
  int copy[200];
#pragma HLS array_partition variable=copy complete
  fill(copy, in, 200);
  for (int i = 0; i < 200; ++i)
    out[i] = copy[199 - i];
}

// REGISTERS-NOT: @taps
// REGISTERS:     variable {{.*}} <lane{{.}}x24>
void registers(const int in[50], int out[50]) {
  int taps[24] = {0};
  for (int i = 0; i < 50; ++i) {
#pragma HLS pipeline II=1
    for (int t = 23; t > 0; --t)
      taps[t] = taps[t - 1];
    taps[0] = in[i];
    out[i] = taps[23] - taps[7];
  }
}

// FORBIDDEN: 'copy'
void forbidden(const int in[120], int out[40]) {
  int copy[120];
#pragma weir partition variable=copy off
#pragma weir reuse variable=copy off
  fill(copy, in, 120);
  for (int i = 0; i < 40; ++i) {
#pragma HLS pipeline II=1
    out[i] = copy[3 * i] + copy[3 * i + 1] * copy[3 * i + 2];
  }
}

// The banks that suit the first loop would put all three reads of the second in one.
// RUN: %weir compile %s --check-passes --strict -o %t --top twoStrides
void twoStrides(const long in[30], short out[40]) {
  short held[120];
#pragma HLS array_partition variable=held complete
  for (int i = 0; i < 30; ++i)
    for (int part = 0; part < 4; ++part) {
#pragma HLS unroll
      held[(4 * i) + part] = static_cast<short>(in[i] >> (16 * part));
    }
  for (int i = 0; i < 40; ++i) {
#pragma HLS pipeline II=1
    out[i] = static_cast<short>(held[i] ^ held[i + 40] ^ held[i + 80]);
  }
}
