// Few distinct values, so that ties, NaNs and both zeros meet in every position.
#include <climits>
#include <cmath>
#include <random>

void forms(const int a[64], const float f[64], int n, int integers[8], float floats[4]);

int main() {
  const int someIntegers[] = {0, 1, -1, 2, -2, 3, INT_MIN, INT_MAX};
  const float someFloats[] = {0.0F, -0.0F, NAN, -1, 1, -1e-45F, INFINITY, -INFINITY};
  std::mt19937 random(1);
  for (int call = 0; call < 400; ++call) {
    int a[64], integers[8];
    float f[64], floats[4];
    const unsigned kinds = 2 + call % 7;
    for (int i = 0; i < 64; ++i) {
      a[i] = someIntegers[random() % kinds];
      f[i] = someFloats[random() % kinds];
    }
    forms(a, f, call % 19, integers, floats);
  }
}
