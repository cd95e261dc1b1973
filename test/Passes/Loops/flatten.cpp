// A nest becomes one pipeline, unless that would slow every iteration.
// DEFINE: %{run} = %weir compile %s --check-passes --strict --print-after=flatten -o %t --top
// RUN: %{run} imperfect | FileCheck %s --check-prefix=ONE
// RUN: %{run} ragged | FileCheck %s --check-prefix=ONE
// RUN: %{run} columns | FileCheck %s --check-prefix=ONE
// RUN: %{run} imperfect --no-infer | FileCheck %s --check-prefix=TWO
// RUN: %{run} loadedBounds 2>&1 | FileCheck %s --check-prefixes=BOUNDS,TWO
// RUN: %{run} promised 2>&1 | FileCheck %s --check-prefixes=PROMISE,TWO

// ONE:     loop @
// ONE-NOT: loop @
// ONE:     end
// BOUNDS:  remark: {{.*}} its bounds take more than a cycle to work out [nest-drains]
// PROMISE: remark: {{.*}} may read what the last just wrote to 'bins' [nest-drains]
// TWO-COUNT-2: loop @

int imperfect(const int bias[5], const int in[5][7], int out[5]) {
  int total = 0;
  for (int y = 0; y < 5; ++y) {
    const int offset = bias[y];
    int sum = offset;
    for (int x = 0; x < 7; ++x) {
#pragma HLS pipeline II=1
      sum += in[y][x] ^ offset;
    }
    out[y] = sum;
    total += sum;
  }
  return total;
}

// Some runs of the inner loop are empty, and the code around it still happens.
void ragged(const int in[24][24], int out[24], int rows) {
  for (int y = 0; y < rows; ++y) {
    int sum = y;
    for (int x = 3; x < y; ++x) {
#pragma HLS pipeline II=1
      sum += in[y][x];
    }
    out[y] = sum;
  }
}

// The clearing loop folds into the first row.
void columns(const int in[6][100], int out[6][100]) {
  int sums[100] = {0};
  for (int y = 0; y < 6; ++y)
    for (int x = 0; x < 100; ++x) {
#pragma HLS pipeline II=1
      sums[x] += in[y][x];
      out[y][x] = sums[x];
    }
}

void loadedBounds(const unsigned lengths[5], const int in[5][8], int out[5]) {
  for (int y = 0; y < 5; ++y) {
    const unsigned length = lengths[y] % 8;
    int sum = 0;
    for (unsigned x = 0; x < length; ++x) {
#pragma HLS pipeline II=1
      sum += in[y][x] + lengths[x % 5];
    }
    out[y] = sum;
  }
}

// The promise holds within a row only.
void promised(float bins[8], unsigned turn) {
  for (unsigned y = 0; y < 4; ++y)
    for (unsigned x = 0; x < 8; ++x) {
#pragma HLS pipeline II=1
#pragma HLS dependence variable=bins inter false
      bins[(x ^ y ^ turn) % 8] += 1.5F;
    }
}
