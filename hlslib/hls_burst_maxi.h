// Only Vitis provides this hardware.
#if __has_include_next(<hls_burst_maxi.h>)
#include_next <hls_burst_maxi.h>
#else
#include "weir/detail/vendor_ip.h"
#endif
