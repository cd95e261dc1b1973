void chained(const int *from, int *to);

int main() {
  int words[34] = {5};
  chained(words, words + 1);
  return words[32] == 5 + (31 * 32 / 2) ? 0 : 1;
}
