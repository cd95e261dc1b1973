// The kernels of "Fitting to a target" in docs/benchmarks.md. -DBUS puts arrays on m_axi ports, and
// -DINTEGERS makes them 32-bit integers.
#include <cmath>

#ifdef INTEGERS
using Number = int;
#else
using Number = float;
#endif

#define PRAGMA(text) _Pragma(#text)
#ifdef BUS
// clang-format off
#define PORT(name) PRAGMA(HLS interface m_axi port=name bundle=name##_bus max_widen_bitwidth=512)
// clang-format on
#else
#define PORT(name)
#endif

void gemm(const Number A[200][240], const Number B[240][220], Number C[200][220]) {
  PORT(A);
  PORT(B);
  PORT(C);
  for (int i = 0; i < 200; ++i)
    for (int j = 0; j < 220; ++j) {
      C[i][j] = 0;
      for (int k = 0; k < 240; ++k)
        C[i][j] += A[i][k] * B[k][j];
    }
}

void mm2(Number beta, const Number A[180][210], const Number B[210][190], const Number C[190][220],
         Number D[180][220]) {
  PORT(A);
  PORT(B);
  PORT(C);
  PORT(D);
  Number t[180][190];
  for (int i = 0; i < 180; ++i)
    for (int j = 0; j < 190; ++j) {
      t[i][j] = 0;
      for (int k = 0; k < 210; ++k)
        t[i][j] += A[i][k] * B[k][j];
    }
  for (int i = 0; i < 180; ++i)
    for (int j = 0; j < 220; ++j) {
      D[i][j] *= beta;
      for (int k = 0; k < 190; ++k)
        D[i][j] += t[i][k] * C[k][j];
    }
}

void mm3(const Number A[180][200], const Number B[200][190], const Number C[190][220],
         const Number D[220][210], Number G[180][210]) {
  PORT(A);
  PORT(B);
  PORT(C);
  PORT(D);
  PORT(G);
  Number E[180][190], H[190][210];
  for (int i = 0; i < 180; ++i)
    for (int j = 0; j < 190; ++j) {
      E[i][j] = 0;
      for (int k = 0; k < 200; ++k)
        E[i][j] += A[i][k] * B[k][j];
    }
  for (int i = 0; i < 190; ++i)
    for (int j = 0; j < 210; ++j) {
      H[i][j] = 0;
      for (int k = 0; k < 220; ++k)
        H[i][j] += C[i][k] * D[k][j];
    }
  for (int i = 0; i < 180; ++i)
    for (int j = 0; j < 210; ++j) {
      G[i][j] = 0;
      for (int k = 0; k < 190; ++k)
        G[i][j] += E[i][k] * H[k][j];
    }
}

void atax(const Number A[390][410], const Number x[410], Number y[410]) {
  PORT(A);
  PORT(x);
  PORT(y);
  Number t[390];
  for (int i = 0; i < 410; ++i)
    y[i] = 0;
  for (int i = 0; i < 390; ++i) {
    t[i] = 0;
    for (int j = 0; j < 410; ++j)
      t[i] += A[i][j] * x[j];
    for (int j = 0; j < 410; ++j)
      y[j] += A[i][j] * t[i];
  }
}

void bicg(const Number A[410][390], Number s[390], Number q[410], const Number p[390],
          const Number r[410]) {
  PORT(A);
  PORT(s);
  PORT(q);
  PORT(p);
  PORT(r);
  for (int i = 0; i < 390; ++i)
    s[i] = 0;
  for (int i = 0; i < 410; ++i) {
    q[i] = 0;
    for (int j = 0; j < 390; ++j) {
      s[j] += r[i] * A[i][j];
      q[i] += A[i][j] * p[j];
    }
  }
}

void mvt(Number x1[400], Number x2[400], const Number y1[400], const Number y2[400],
         const Number A[400][400]) {
  PORT(A);
  PORT(x1);
  PORT(x2);
  PORT(y1);
  PORT(y2);
  for (int i = 0; i < 400; ++i)
    for (int j = 0; j < 400; ++j)
      x1[i] += A[i][j] * y1[j];
  for (int i = 0; i < 400; ++i)
    for (int j = 0; j < 400; ++j)
      x2[i] += A[j][i] * y2[j];
}

void gesummv(Number alpha, Number beta, const Number A[250][250], const Number B[250][250],
             const Number x[250], Number y[250]) {
  PORT(A);
  PORT(B);
  PORT(x);
  PORT(y);
  for (int i = 0; i < 250; ++i) {
    Number t = 0, u = 0;
    for (int j = 0; j < 250; ++j) {
      t += A[i][j] * x[j];
      u += B[i][j] * x[j];
    }
    y[i] = alpha * t + beta * u;
  }
}

template <int C, int H>
static void conv(const Number in[C][H][H], const Number w[C][C][3][3], const Number b[C],
                 Number out[C][H][H]) {
  for (int f = 0; f < C; ++f)
    for (int y = 0; y < H; ++y)
      for (int x = 0; x < H; ++x) {
        Number s = b[f];
        for (int c = 0; c < C; ++c)
          for (int i = 0; i < 3; ++i)
            for (int j = 0; j < 3; ++j) {
              int r = y + i - 1, q = x + j - 1;
              if (r >= 0 && r < H && q >= 0 && q < H)
                s += in[c][r][q] * w[f][c][i][j];
            }
        out[f][y][x] = s;
      }
}

void residual(const Number in[16][56][56], const Number w1[16][16][3][3], const Number b1[16],
              const Number w2[16][16][3][3], const Number b2[16], Number out[16][56][56]) {
  Number a[16][56][56], b[16][56][56], d[16][56][56];
  conv<16, 56>(in, w1, b1, a);
  for (int c = 0; c < 16; ++c)
    for (int y = 0; y < 56; ++y)
      for (int x = 0; x < 56; ++x)
        b[c][y][x] = a[c][y][x] > 0 ? a[c][y][x] : 0;
  conv<16, 56>(b, w2, b2, d);
  for (int c = 0; c < 16; ++c)
    for (int y = 0; y < 56; ++y)
      for (int x = 0; x < 56; ++x) {
        Number v = d[c][y][x] + in[c][y][x];
        out[c][y][x] = v > 0 ? v : 0;
      }
}

void depthwise(const Number in[8][114][114], const Number d[8][3][3], const Number p[8][8],
               Number out[8][112][112]) {
  Number t[8][112][112];
  for (int c = 0; c < 8; ++c)
    for (int y = 0; y < 112; ++y)
      for (int x = 0; x < 112; ++x) {
        Number s = 0;
        for (int i = 0; i < 3; ++i)
          for (int j = 0; j < 3; ++j)
            s += in[c][y + i][x + j] * d[c][i][j];
        t[c][y][x] = s > 0 ? s : 0;
      }
  for (int f = 0; f < 8; ++f)
    for (int y = 0; y < 112; ++y)
      for (int x = 0; x < 112; ++x) {
        Number s = 0;
        for (int c = 0; c < 8; ++c)
          s += t[c][y][x] * p[f][c];
        out[f][y][x] = s > 0 ? s : 0;
      }
}

template <int N, int I, int O, bool R>
static void dense(const Number x[N][I], const Number w[O][I], const Number b[O], Number y[N][O]) {
  for (int n = 0; n < N; ++n)
    for (int o = 0; o < O; ++o) {
      Number s = b[o];
      for (int i = 0; i < I; ++i)
        s += x[n][i] * w[o][i];
      y[n][o] = R && s < 0 ? 0 : s;
    }
}

void mlp(const Number x[8][1024], const Number w1[512][1024], const Number b1[512],
         const Number w2[512][512], const Number b2[512], const Number w3[256][512],
         const Number b3[256], const Number w4[10][256], const Number b4[10], Number y[8][10]) {
  Number a[8][512], b[8][512], c[8][512], d[8][256];
  dense<8, 1024, 512, true>(x, w1, b1, a);
  dense<8, 512, 512, true>(a, w2, b2, b);
  for (int n = 0; n < 8; ++n)
    for (int o = 0; o < 512; ++o)
      c[n][o] = a[n][o] + b[n][o];
  dense<8, 512, 256, true>(c, w3, b3, d);
  dense<8, 256, 10, false>(d, w4, b4, y);
}

void attention(const Number x[64][128], const Number wq[128][128], const Number wk[128][128],
               const Number wv[128][128], const Number wo[128][128], const Number b[4][128],
               Number y[64][128]) {
  Number q[64][128], k[64][128], v[64][128], s[8][64][64], o[64][128];
  dense<64, 128, 128, false>(x, wq, b[0], q);
  dense<64, 128, 128, false>(x, wk, b[1], k);
  dense<64, 128, 128, false>(x, wv, b[2], v);
  for (int h = 0; h < 8; ++h)
    for (int i = 0; i < 64; ++i)
      for (int j = 0; j < 64; ++j) {
        Number a = 0;
        for (int d = 0; d < 16; ++d)
          a += q[i][h * 16 + d] * k[j][h * 16 + d];
        s[h][i][j] = a;
      }
  for (int h = 0; h < 8; ++h)
    for (int i = 0; i < 64; ++i) {
      Number m = s[h][i][0];
      for (int j = 0; j < 64; ++j)
        m = s[h][i][j] > m ? s[h][i][j] : m;
      Number z = 0;
      for (int j = 0; j < 64; ++j) {
        s[h][i][j] = expf(s[h][i][j] - m);
        z += s[h][i][j];
      }
      for (int j = 0; j < 64; ++j)
        s[h][i][j] /= z;
    }
  for (int h = 0; h < 8; ++h)
    for (int i = 0; i < 64; ++i)
      for (int d = 0; d < 16; ++d) {
        Number a = 0;
        for (int j = 0; j < 64; ++j)
          a += s[h][i][j] * v[j][h * 16 + d];
        o[i][h * 16 + d] = a;
      }
  dense<64, 128, 128, false>(o, wo, b[3], y);
}
