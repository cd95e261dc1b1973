// Only Vitis provides this hardware.
#if __has_include_next(<hls_fence.h>)
#include_next <hls_fence.h>
#else
#include "weir/detail/vendor_ip.h"
#endif
