// `hls::x_traits`: the types that hold a sum or a product, from Vitis HLS' header of this name.
#pragma once

#include "../weir/detail/hide_macros.h"

#include "../hls_x_complex.h"
#include "x_hls_utils.h"

namespace hls {

/// Each type is that of the operator's own result.
template <class A, class B> struct x_traits {
  using ADD_T = decltype(A() + B());
  using SUB_T = decltype(A() - B());
  using MULT_T = decltype(A() * B());
  using MADD_T = decltype(MULT_T() + MULT_T());
};

} // namespace hls

#include "../weir/detail/restore_macros.h"
