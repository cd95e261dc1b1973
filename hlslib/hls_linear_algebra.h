// Only Vitis provides this hardware.
#if __has_include_next(<hls_linear_algebra.h>)
#include_next <hls_linear_algebra.h>
#else
#include "weir/detail/vendor_ip.h"
#endif
