// A line buffer that shifts its rows copies words that it never wrote. No result depends on them,
// so MemorySanitizer and Valgrind stay quiet; the interpreter does not.
// RUN: rm -rf %t
// RUN: %weir compile %s --top shifted -o %t/shifted --check-passes 2>&1 | FileCheck %s

// The buffer that weir infers for the same filter passes, and so does its C++ when read back.
// RUN: %weir compile %s --top plain -o %t/plain --check-passes 2>&1 | not grep -E 'remark|warning'
// RUN: %weir compile %t/plain/hls/plain.cpp --top plain -o %t/again --check-passes --no-infer 2>&1 \
// RUN:   | not grep -E 'remark|warning'
// RUN: FileCheck %s --check-prefix=BARE --implicit-check-not=static < %t/plain/hls/plain.cpp

// One RAM with no initial value, and one loop.
// BARE: in_lines[10];
// BARE: do {
// BARE-NOT: {{for \(.*\) \{$|do \{}}
// BARE: } while

void shifted(const int in[10][10], int out[8][10]) {
  int rows[3][10];
  for (int y = 0; y < 10; ++y) {
    for (int x = 0; x < 10; ++x) {
      // CHECK: :[[@LINE+1]]:{{.*}} note: {{.*}}rows{{.*}} written
      rows[0][x] = rows[1][x];
      rows[1][x] = rows[2][x];
      rows[2][x] = in[y][x];
      if (y >= 2)
        out[y - 2][x] = rows[0][x] + rows[1][x] + rows[2][x];
    }
  }
}

void plain(const int in[10][10], int out[8][10]) {
  for (int y = 0; y < 8; ++y)
    for (int x = 0; x < 10; ++x)
      out[y][x] = in[y][x] + in[y + 1][x] + in[y + 2][x];
}
