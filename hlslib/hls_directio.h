// `hls::ap_hs`, with the interface of Vitis HLS' header of this name: a stream whose port has the
// pins of `ap_hs`. The other classes of direct I/O can miss a word, so C++ does not say what they
// do.
#pragma once

#include "weir/detail/vendor_ip.h"

#include "weir/detail/hide_macros.h"

namespace hls {

template <class T> class ap_hs : public stream<T> {
public:
  WEIR_INLINE bool valid() const { return !this->empty(); }
  WEIR_INLINE bool ready() const { return !this->full(); }
};

} // namespace hls

#include "weir/detail/restore_macros.h"
