// The smaller headers, in a native program that has short macros of its own.
// RUN: %cxx -std=c++14 -pedantic-errors -Wall -Wextra -Werror -DT=int -DF -DS=1 %s -o %t
// RUN: %t | FileCheck %s
// RUN: not --crash %t unnamed 2>&1 | FileCheck %s --check-prefix=EMPTY

#define N 3
#define W 8

#include <ap_axi_sdata.h>
#include <ap_shift_reg.h>
#include <hls_array_partition.h>
#include <hls_assume.h>
#include <hls_math.h>
#include <hls_np_channel.h>
#include <hls_print.h>
#include <hls_streamofblocks.h>
#include <hls_task.h>
#include <hls_vector.h>
#include <utils/std_complex_utils.h>

#include <string>

namespace {

static_assert(N == 3 && W == 8, "the macros survive");

void checkStreams() {
  // The queue grows and slides many times, and moves elements that own memory.
  hls::stream<std::string> words("words");
  for (int i = 0; i < 1000; ++i) {
    words << std::to_string(2 * i);
    words.write(std::to_string(2 * i + 1));
    assert(words.read() == std::to_string(i));
  }
  assert(words.size() == 1000);

  hls::stream<ap_axiu<20, 0, 3, 0>, 4> beats;
  ap_axiu<20, 0, 3, 0> beat;
  assert(!beats.read_nb(beat));
  beat.keep_all();
  assert(beats.write_nb(beat) && beats.read().keep == 7);

  hls::stream_of_blocks<int[2][3], 4> blocks;
  {
    hls::write_lock<int[2][3]> block(blocks);
    for (int i = 0; i < 6; ++i)
      block[i / 3][i % 3] = i;
    assert(blocks.empty());
  }
  hls::read_lock<int[2][3]> block(blocks);
  assert(block[1][1] == 4 && blocks.empty());
}

void add(hls::stream<int> &in, hls::stream<int> &out, int amount) { out.write(in.read() + amount); }

void addInTurns(hls::stream<int> &in, hls::stream<int> &out) {
  hls_thread_local hls::split::round_robin<int, 2> split;
  hls_thread_local hls::merge::round_robin<int, 2> merge;
  // The consumers start first.
  hls_thread_local hls::task last(add, merge.out, out, 1000), workers[2];
  for (int i = 0; i < 2; ++i)
    workers[i](add, split.out[i], merge.in[i], 100 * i);
  hls_thread_local hls::task first(add, in, split.in, 0);
}

void checkTasks(bool starves) {
  static hls::stream<int> in;
  // EMPTY: error: hls::stream 'headers.cpp:[[@LINE+1]]' is read while empty
  static hls::stream<int> out;
  for (int i = 0; i < 300; ++i) {
    in.write(i);
    addInTurns(in, out);
    assert(i % 2 == 0 || !out.empty());
    assert(out.read() == 1000 + i + i % 2 * 100);
  }
  if (starves)
    out.read();
}

void checkVectors() {
  using Four = hls::vector<short, 4>;
  static_assert(alignof(Four) == 8 && sizeof(hls::vector<int, 3>) == 12, "");
  Four a{1, 2, 3, 4};
  assert(a * a + 1 == (Four{2, 5, 10, 17}) && (a << 1).reduce_add() == 20);
  assert(a++ == Four::iota(1) && a > (Four{2, 3, 3, 9}) && a < (Four{2, 4, 0, 0}));

  const short table[] = {5, 6, 7, 8};
  assert((hls::gather<short, 4>(table, {3, 0, 0, 1}) == Four{8, 5, 5, 6}));

  static ap_shift_reg<int, 3> line;
  assert(line.shift(5) == 0 && line.shift(6, 0) == 5 && line.shift(7, 1, false) == 5 &&
         line.read(0) == 6);
}

void checkShiftsOfViews() {
  ap_uint<8> word = 0x80;
  ap_ufixed<8, 4> real = 8;
  assert(word[7] << 4 == 16 && word[7] << ap_uint<2>(3) == 8);
  assert(word.range() << 1 == 0 && real.range() << 1 == 256);
  // CHECK: 8 8.000
  std::cout << std::fixed << std::setprecision(3) << real << ' ' << double(real) << std::endl;
}

void checkMath() {
  const ap_fixed<12, 4> x = -2.5;
  assert(hls::floor(x) == -3 && hls::ceil(x) == -2 && hls::round(x) == -3 && hls::rint(x) == -2);
  assert(hls::abs(x) == 2.5 && hls::sqrt(hls::fabs(x)) == 1.58203125 && hls::sin(x) == -0.59765625);
  using Limits = hls::numeric_limits<ap_fixed<12, 4, AP_RND, AP_SAT>>;
  assert(Limits::min() == -8 && Limits::max() + Limits::epsilon() == 8);
  assert(hls::numeric_limits<ap_uint<70>>::max() + 1 == ap_uint<71>(1) << 70);
  hls::assume(hls::numeric_limits<short>::max() == 32767);
  assert(hls::pow(x, decltype(x)(2)) == 6.25 && hls::rsqrt(4.0F) == 0.5F && hls::abs(-3) == 3);
}

void checkComplex() {
  using Value = ap_fixed<8, 6>;
  const hls::x_complex<Value> a(1.25, -0.75), b(0.5, 2);
  // Each of the four products loses its low bits before they are summed.
  assert(a * b == hls::x_complex<Value>(2, 2) &&
         a * Value(4) / b == hls::x_complex<Value>(-0.75, -2.5));
  assert(hls::x_conj(a).imag() == 0.75 && hls::x_conj_sq(std::complex<Value>(a)) == 2.125);
}

void checkBitsOfFloats() {
  fp_struct<float> parts(-6.0F);
  assert(parts.sign == 1 && parts.expv() == 2 && parts.mantissa() == 1.5);
  --parts.exp;
  assert(parts.to_float() == -3 && parts.data() == floatToRawBits(-3));
  assert(hls::sinpi(2.5) == 1 && hls::cospi(-3.0F) == -1 && hls::maxmag(-3.0, 2.0) == -3);

  unsigned sum = 7;
  assert((sum -= ap_uint<72>("0x100000000000000009")) == -2U && BitWidth<8>::Value == 5);
}

} // namespace

int main(int count, char **) {
  checkStreams();
  checkTasks(count > 1);
  checkVectors();
  checkMath();
  checkComplex();
  checkBitsOfFloats();
  checkShiftsOfViews();
  // CHECK: HLS_PRINT: 7 left
  hls::print("%d left\n", 7);
}
