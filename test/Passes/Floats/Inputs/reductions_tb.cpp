#include <algorithm>
#include <cstdio>

float lanes(const float a[200], int n);

int main() {
  float a[200] = {3e38F, 3e38F, 1e-30F, -3e38F, -3e38F, 16777216};
  std::fill(a + 6, a + 200, 1.0F);
  std::printf("0 terms: %g\n5 terms: %g\n", lanes(a, 0), lanes(a, 5));
  std::printf("200 terms: %.0f\n", lanes(a, 200));
}
