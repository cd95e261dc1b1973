#include <hls_stream.h>

#include <vector>

void core(hls::stream<unsigned> &rx, hls::stream<unsigned> &tx, unsigned mask);

int main() {
  hls::stream<unsigned> rx, tx;
  std::vector<unsigned> wanted;
  unsigned counts[256] = {};
  for (unsigned packet = 0; packet < 60; ++packet) {
    rx.write(1 + packet % 5);
    for (unsigned i = 0; i <= packet % 5; ++i) {
      const unsigned word = (packet * i) % 3;
      const unsigned counted = (word ^ 9) << 16 | ++counts[word];
      rx.write(word);
      wanted.push_back(counted * counted * counted);
    }
  }
  for (int call = 0; call < 260; ++call)
    core(rx, tx, 8);
  for (const unsigned word : wanted)
    if (tx.empty() || tx.read() != word)
      return 1;
  return tx.empty() ? 0 : 1;
}
