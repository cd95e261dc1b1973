// What stands in for the headers of AMD's IP. A source may include one and count on what it brings
// along; weir refuses the first use of the IP itself.
#pragma once

#define WEIR_VENDOR_IP_INCLUDED

#include "../../ap_fixed.h"
#include "../../hls_stream.h"

#include <complex>
