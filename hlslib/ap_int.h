// Integers and fixed-point numbers of any width, with the interface of Vitis HLS' header of this
// name. docs/reference/library.md lists the differences.
#pragma once

#include "weir/detail/hide_macros.h"

#ifndef AP_INT_MAX_W
#define AP_INT_MAX_W 1024
#endif

#include "weir/detail/fixed.h"
#include "weir/detail/host.h"

#include "weir/detail/restore_macros.h"
