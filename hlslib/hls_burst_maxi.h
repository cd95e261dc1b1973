// `hls::burst_maxi`, with the interface of Vitis HLS' header of this name. Requests only say which
// elements the reads and writes mean; weir then finds bursts as it does for a pointer.
#pragma once

#include "ap_int.h"

#include "weir/detail/hide_macros.h"

#ifdef __WEIR__
// The front end replaces these calls.
extern "C" void __weir_burst_request(const void *port, bool isWrite, long first, unsigned length);
extern "C" long __weir_burst_next(const void *port, bool isWrite);
#else
#include <deque>
#include <map>
#endif

namespace weir {
namespace detail {

#ifdef __WEIR__
WEIR_INLINE void requestBurst(const void *port, bool isWrite, long first, unsigned length) {
  __weir_burst_request(port, isWrite, first, length);
}
WEIR_INLINE long nextOfBurst(const void *port, bool isWrite) {
  return __weir_burst_next(port, isWrite);
}
#else
/// The first element and the length of what is left of each request. Copies of a port share them.
inline std::deque<std::pair<long, unsigned>> &burstsOf(const void *port, bool isWrite) {
  static std::map<const void *, std::deque<std::pair<long, unsigned>>> open[2];
  return open[isWrite ? 1 : 0][port];
}
inline void requestBurst(const void *port, bool isWrite, long first, unsigned length) {
  if (length != 0)
    burstsOf(port, isWrite).emplace_back(first, length);
}
inline long nextOfBurst(const void *port, bool isWrite) {
  auto &bursts = burstsOf(port, isWrite);
  if (bursts.empty()) {
    fprintf(stderr, "hls::burst_maxi: a %s that no request asked for\n",
            isWrite ? "write" : "read");
    abort();
  }
  const long element = bursts.front().first++;
  if (--bursts.front().second == 0)
    bursts.pop_front();
  return element;
}
#endif

} // namespace detail
} // namespace weir

namespace hls {

template <class T> class burst_maxi {
public:
  WEIR_INLINE burst_maxi(T *pointer) : elements(pointer) {}

  WEIR_INLINE void read_request(size_t offset, unsigned length) {
    weir::detail::requestBurst(elements, false, static_cast<long>(offset), length);
  }
  WEIR_INLINE T read() { return elements[weir::detail::nextOfBurst(elements, false)]; }

  WEIR_INLINE void write_request(size_t offset, unsigned length) {
    weir::detail::requestBurst(elements, true, static_cast<long>(offset), length);
  }
  WEIR_INLINE void write(const T &value) {
    elements[weir::detail::nextOfBurst(elements, true)] = value;
  }
#ifdef __WEIR__
  /// weir's masters write whole elements, so a kernel that calls this is refused.
  void write(const T &value, ap_int<sizeof(T)> byteEnables);
#else
  void write(const T &value, ap_int<sizeof(T)> byteEnables) {
    char *bytes = reinterpret_cast<char *>(elements + weir::detail::nextOfBurst(elements, true));
    for (unsigned byte = 0; byte < sizeof(T); ++byte)
      if (byteEnables[byte])
        bytes[byte] = reinterpret_cast<const char *>(&value)[byte];
  }
#endif
  /// A later read of the port waits for the answer anyway, and so does the end of the call.
  WEIR_INLINE void write_response() {}

private:
  /// The only field, so that the class is passed as a pointer is.
  T *elements;
};

} // namespace hls

#include "weir/detail/restore_macros.h"
