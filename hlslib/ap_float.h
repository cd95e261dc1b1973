// Only Vitis provides this hardware.
#if __has_include_next(<ap_float.h>)
#include_next <ap_float.h>
#else
#include "weir/detail/vendor_ip.h"
#endif
