// RUN: rm -rf %t
// RUN: %weir compile %s --top bypass -o %t/row -DWIDTH=1920 -DHEIGHT=1080
// RUN: FileCheck %s --check-prefix=ROW < %t/row/report.json
// RUN: %weir compile %s --top bypass -o %t/given -DDEPTH=4 2>&1 | FileCheck %s --check-prefix=RAISED
// RUN: %weir compile %s --top bypass -o %t/ample -DDEPTH=100 2>&1 | not grep warning
// RUN: FileCheck %s --check-prefix=AMPLE < %t/ample/report.json
// RUN: %weir compile %s --top bypass -o %t/plain --no-infer 2>&1 | FileCheck %s --check-prefix=PLAIN
// RUN: %weir compile %s --top bounded -o %t/bounded 2>&1 | not grep warning
// RUN: FileCheck %s --check-prefix=BOUNDED < %t/bounded/report.json
// RUN: %weir compile %s --top unbounded -o %t/unbounded 2>&1 | FileCheck %s --check-prefix=GROWS
// RUN: %weir compile %s --top filtered -o %t/filtered
// RUN: FileCheck %s --check-prefix=DATA < %t/filtered/report.json
// RUN: %exits 1 %weir compile %s --top uneven -o %t/x | FileCheck %s --check-prefix=UNEVEN
// RUN: %exits 1 %weir compile %s --top writers -o %t/x | FileCheck %s --check-prefix=WRITERS
// RUN: %exits 1 %weir compile %s --top starved -o %t/x | FileCheck %s --check-prefix=STARVED

#include <cassert>
#include <hls_stream.h>

#ifndef WIDTH
#define WIDTH 40
#define HEIGHT 5
#endif

using Stream = hls::stream<short>;

static void copyAndPeak(Stream &in, Stream &copy, Stream &peaks, int width) {
  for (int y = 0; y < HEIGHT; ++y) {
    short peak = 0;
    for (int x = 0; x < width; ++x) {
      const short value = in.read();
      copy.write(value);
      peak = value > peak ? value : peak;
    }
    peaks.write(peak);
  }
}

static void subtract(Stream &copy, Stream &peaks, Stream &out, int width) {
  for (int y = 0; y < HEIGHT; ++y) {
    const short peak = peaks.read();
    for (int x = 0; x < width; ++x)
      out.write(static_cast<short>(copy.read() - peak));
  }
}

static void normalize(Stream &in, Stream &out, int width) {
#pragma HLS dataflow
  Stream copy;
#ifdef DEPTH
#pragma HLS stream variable=copy depth=DEPTH
#endif
  Stream peaks;
  copyAndPeak(in, copy, peaks, width);
  subtract(copy, peaks, out, width);
}

// ROW:      "name": "copy"
// ROW:      "elements": 192{{[0-9]}},
// ROW:      "sizing": "proved"
// RAISED:   warning: stream 'copy' would deadlock at the given depth of 4, and now holds 4{{[0-9]}} words [fifo-depth-raised]
// AMPLE:    "name": "copy"
// AMPLE:    "elements": 100,
// AMPLE:    "sizing": "requested"
// PLAIN:    warning: stream 'copy' may need more than its depth of 2: the default depth can deadlock
void bypass(Stream &in, Stream &out) { normalize(in, out, WIDTH); }

// BOUNDED:  "name": "copy"
// BOUNDED:  "elements": 30{{[0-9]}},
// BOUNDED:  "sizing": "proved"
void bounded(Stream &in, Stream &out, int width) {
  assert(width >= 1 && width <= 300);
  normalize(in, out, width);
}

// GROWS: warning: stream 'copy' may need more {{.*}} its need grows with an argument{{.*}} [fifo-depth-unproved]
void unbounded(Stream &in, Stream &out, int width) { normalize(in, out, width); }

// Any number of words can wait for the count, so the FIFO holds as many as there can be.
// DATA: "name": "kept"
// DATA: "elements": 50,
// DATA: "sizing": "proved"
void filtered(const short in[50], Stream &out) {
#pragma HLS dataflow
  Stream kept;
  Stream counts;
  {
    short count = 0;
    for (int i = 0; i < 50; ++i)
      if (in[i] > 0) {
        kept.write(in[i]);
        ++count;
      }
    counts.write(count);
  }
  for (int left = counts.read(); left > 0; --left)
    out.write(kept.read());
}

void uneven(const short in[30], short out[11]) {
#pragma HLS dataflow
  Stream link;
  for (int i = 0; i < 30; ++i)
    if (i % 3 == 0)
      link.write(in[i]);
  // UNEVEN: [[@LINE+2]]:{{.*}} stream 'link' is given 10 words and asked for 11{{.*}} [rate-mismatch]
  for (int i = 0; i < 11; ++i)
    out[i] = link.read();
}

void writers(const short a[8], const short b[8], Stream &out) {
#pragma HLS dataflow
  // WRITERS: [[@LINE+5]]:{{.*}} two concurrent tasks write stream 'out' [stream-shared]
  // WRITERS: [[@LINE+2]]:{{.*}} note: the other is here
  for (int i = 0; i < 8; ++i)
    out.write(a[i]);
  for (int i = 0; i < 8; ++i)
    out.write(b[i]);
}

void starved(short out[8]) {
  Stream loop;
  for (int i = 0; i < 8; ++i) {
    // STARVED: [[@LINE+1]]:{{.*}} waits for a word that can only be written later [deadlock]
    out[i] = loop.read();
    loop.write(static_cast<short>(out[i] + 1));
  }
}
