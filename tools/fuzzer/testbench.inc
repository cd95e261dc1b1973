// The fixed part of the fuzzer's testbenches. Each argument exists twice: side 0 for the model,
// which is the kernel's own text built for the host, and side 1 for the kernel.
#include <initializer_list>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static int call;
constexpr long none = -1000000;

static uint64_t draw() {
  static uint64_t state = 88172645463325252ULL;
  state ^= state << 13;
  state ^= state >> 7;
  state ^= state << 17;
  return state;
}

static void expect(bool holds, const char *name, const char *what, long number) {
  if (holds)
    return;
  printf("testbench: in call %d, %s %s %ld\n", call + 1, name, what, number);
  exit(1);
}

struct Pointer {
  char *address = nullptr;
  template <class T> operator T *() const { return (T *)address; }
};

/// Elements `first` to `last` of an image, laid against a page that may not be touched.
struct Buffer {
  static constexpr long guard = 1 << 16;
  const char *name;
  long unit, low, high;
  long first = low, last = high;
  bool isAtTop = true;
  long room = ((high - low) * unit / 4096 + 1) * 4096;
  char *image = (char *)calloc(high - low, unit);
  char *pages[2] = {fenced(), fenced()};

  char *fenced() const {
    char *all = (char *)mmap(nullptr, room + 2 * guard, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(all + guard, room, PROT_READ | PROT_WRITE);
    return all + guard;
  }
  Pointer at(int side, long index) const {
    return {pages[side] + (isAtTop ? room - last * unit : -first * unit) + index * unit};
  }
  void place(int side) const {
    memset(pages[side], 0x5a, room);
    memcpy(at(side, first).address, image + (first - low) * unit, (last - first) * unit);
  }
  /// A `tolerance` is for elements of type `int64_t`.
  void compare(long tolerance) const {
    for (long index = first; index < last; ++index) {
      const char *wanted = at(0, index), *got = at(1, index);
      expect(tolerance != 0 ? labs(*(int64_t *)wanted - *(int64_t *)got) <= tolerance
                            : memcmp(wanted, got, unit) == 0,
             name, "is wrong at index", index);
    }
    expect(tolerance != 0 || memcmp(pages[0], pages[1], room) == 0, name,
           "is written outside its elements, which number", last - first);
  }
};

using Buffers = std::initializer_list<Buffer *>;

template <class Model> bool staysInside(Buffers buffers, Model model) {
  static sigjmp_buf back;
  struct sigaction action = {}, earlier = {};
  action.sa_handler = [](int) { siglongjmp(back, 1); };
  action.sa_flags = SA_NODEFER;
  sigaction(SIGSEGV, &action, &earlier);
  for (const Buffer *buffer : buffers)
    buffer->place(0);
  const bool hasFaulted = sigsetjmp(back, 0) != 0;
  if (!hasFaulted)
    model();
  sigaction(SIGSEGV, &earlier, nullptr);
  return !hasFaulted;
}

/// Cuts one of `buffers` down to what the model touches, by bisection against the guard pages.
template <class Model> void fit(Buffer &buffer, Buffers buffers, Model model) {
  for (const bool isAtTop : {true, false}) {
    buffer.isAtTop = isAtTop;
    long &end = isAtTop ? buffer.last : buffer.first;
    const long sign = isAtTop ? 1 : -1;
    long tooFew = -1, enough = sign * end;
    while (enough - tooFew > 1) {
      const long middle = (tooFew + enough) / 2;
      end = sign * middle;
      (staysInside(buffers, model) ? enough : tooFew) = middle;
    }
    end = sign * enough;
  }
  buffer.isAtTop = buffer.first == buffer.last || draw() % 4 < (buffer.first < 0 ? 2 : 3);
}
