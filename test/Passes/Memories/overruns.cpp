// A store that data can take just past the end must not wrap around to the first word.
// DEFINE: %{run} = %weir compile %s -o %t --print-after=check-bounds --top
// RUN: %{run} shifted 2>&1 | FileCheck %s --check-prefix=GUARDED
// RUN: %{run} wide 2>&1 | FileCheck %s --check-prefix=PLAIN
// RUN: %{run} addressed 2>&1 | FileCheck %s --check-prefix=PLAIN

// GUARDED-DAG: [[@LINE+4]]:{{.*}} may reach 16, but 'bins' has 16 elements [may-overrun]
// GUARDED-DAG: store @bins{{.*}} if
void shifted(const unsigned in[8], int bins[16]) {
  for (int i = 0; i < 8; ++i)
    ++bins[(in[i] & 15) + 1];
}

// PLAIN-NOT: {{may-overrun|store .* if}}
void wide(const unsigned char in[8], int bins[16]) {
  for (int i = 0; i < 8; ++i)
    ++bins[in[i]];
}

// The depth of a pointer only sizes simulation.
void addressed(int *out, unsigned place, int value) {
#pragma HLS interface m_axi port=out depth=64
  out[1 + (place & 63)] = value;
}
