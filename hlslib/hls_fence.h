// `hls::fence`, with the interface of Vitis HLS' header of this name. weir keeps all accesses of
// the streams and array ports that any fence names in the order of the source.
#pragma once

#include "weir/detail/hide_macros.h"

#include "weir/detail/basics.h"

#include <initializer_list>
#include <type_traits>

namespace weir {
namespace detail {

struct Fenced {
  template <class T, class = typename std::enable_if<
                         !std::is_same<typename std::decay<T>::type, Fenced>::value>::type>
  WEIR_INLINE Fenced(T &&object) {
    WEIR_PRAGMA(weir fence variable = object)
#ifdef __WEIR__
    // Keeps LLVM from carrying a word of memory across the fence.
    __asm__ volatile("" ::: "memory");
#else
    (void)object;
#endif
  }
};

} // namespace detail
} // namespace weir

namespace hls {

WEIR_INLINE void fence(std::initializer_list<weir::detail::Fenced>,
                       std::initializer_list<weir::detail::Fenced>) {}

template <class... T> WEIR_INLINE void fence(T &&...objects) { fence({objects...}, {}); }

} // namespace hls

#include "weir/detail/restore_macros.h"
