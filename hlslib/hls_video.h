// Only Vitis provides this hardware.
#if __has_include_next(<hls_video.h>)
#include_next <hls_video.h>
#else
#include "weir/detail/vendor_ip.h"
#endif
