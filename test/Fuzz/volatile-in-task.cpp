// A buffer for `a` puts the rest of the kernel in a task. Its volatile accesses keep their order.
// RUN: %weir compile %s --top kernel -o %t --check-passes --print-after=reuse-buffers 2>&1 \
// RUN:   | grep "^ *task "

void kernel(int n, const int a[28], int b[14], volatile unsigned *from, volatile unsigned *to) {
#pragma HLS interface axis port = a
#pragma HLS interface axis port = b
#pragma HLS interface axis port = from
#pragma HLS interface ap_fifo port = to
  for (int i = 0; i < n / 2; ++i) {
#pragma HLS pipeline II = 2
    b[i] = a[(2 * i) + 1] - a[2 * i];
  }
  *to = *from + 1;
  *to = *from + 2;
}
