// A count of comparisons against a sorted table takes one comparison for each bit of the count.
// DEFINE: %{run} = %weir compile %s --check-passes --print-after=search -o %t --top
// RUN: %{run} rising | FileCheck %s --check-prefixes=SEARCH
// RUN: %{run} falling | FileCheck %s --check-prefixes=SEARCH
// RUN: %{run} unsorted 2>&1 | FileCheck %s --check-prefix=KEPT
// RUN: %{run} wrapping 2>&1 | FileCheck %s --check-prefix=KEPT

// SEARCH-NOT:     reduce
// SEARCH-COUNT-3: = load @{{.*}}_level
// SEARCH-NOT:     {{reduce|_level}}
// SEARCH:         store @out
// KEPT: remark: all 6 comparisons with '{{.*}}' are built: its rows are not sorted [table-not-sorted]
// KEPT: reduce add

using Table = signed char[2][6];

template <typename Compare>
static void count(const Table &table, const signed char in[200], int out[200], Compare compare) {
  for (int i = 0; i < 200; ++i) {
#pragma HLS pipeline II=1
    int level = 0;
    for (int step = 0; step < 6; ++step)
      level += compare(in[i], table[i % 2][step]) ? 1 : 0;
    out[i] = level;
  }
}

static const Table up = {{-100, -1, 0, 0, 64, 127}, {-128, -128, -50, 3, 4, 90}};
static const Table down = {{100, 50, 0, -1, -1, -70}, {127, 20, 10, -10, -20, -128}};
static const Table mixed = {{-100, -1, 0, 0, 64, 127}, {-128, -50, 4, 3, 5, 90}};

void rising(const signed char in[200], int out[200]) {
  count(up, in, out, [](int x, int limit) { return x >= limit; });
}

void falling(const signed char in[200], int out[200]) {
  count(down, in, out, [](int x, int limit) { return limit < x; });
}

void unsorted(const signed char in[200], int out[200]) {
  count(mixed, in, out, [](int x, int limit) { return x >= limit; });
}

// Sorted as signed numbers, but compared as unsigned ones.
void wrapping(const signed char in[200], int out[200]) {
  count(up, in, out, [](unsigned x, unsigned limit) { return x >= limit; });
}
