void chained(const int *from, int *to);
void moved(const int *from, int *to);

int main() {
  int words[34] = {5};
  chained(words, words + 1);
  int row[9] = {1, 2, 3, 4, 5, 6, 7, 8};
  moved(row, row + 1);
  return words[32] == 5 + (31 * 32 / 2) && row[8] == 8 ? 0 : 1;
}
