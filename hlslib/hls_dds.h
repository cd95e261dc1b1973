// Only Vitis provides this hardware.
#if __has_include_next(<hls_dds.h>)
#include_next <hls_dds.h>
#else
#include "weir/detail/vendor_ip.h"
#endif
