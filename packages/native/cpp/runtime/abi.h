#pragma once

#include <type_traits>

namespace gpu {

// Whether two types are passed alike: our declarations use plain integers and opaque pointers
// where the vendors' headers use enums and structs of their own.
template <class A, class B>
constexpr bool passedAlike() {
  if constexpr (std::is_void_v<A> || std::is_void_v<B>) {
    return std::is_same_v<A, B>;
  } else if constexpr (std::is_pointer_v<A> && std::is_pointer_v<B>) {
    using PointeeA = std::remove_cv_t<std::remove_pointer_t<A>>;
    using PointeeB = std::remove_cv_t<std::remove_pointer_t<B>>;
    if constexpr (std::is_scalar_v<PointeeA> && std::is_scalar_v<PointeeB>) {
      return passedAlike<PointeeA, PointeeB>();
    } else {
      return true;
    }
  } else {
    return sizeof(A) == sizeof(B) && std::is_pointer_v<A> == std::is_pointer_v<B> &&
           std::is_floating_point_v<A> == std::is_floating_point_v<B>;
  }
}

template <class ResultA, class... ArgsA, class ResultB, class... ArgsB>
constexpr bool calledAlike(ResultA (*)(ArgsA...), ResultB (*)(ArgsB...)) {
  return passedAlike<ResultA, ResultB>() && (passedAlike<ArgsA, ArgsB>() && ...);
}

}  // namespace gpu

#define GPU_CHECK_ENTRY(table, name) \
  static_assert(gpu::calledAlike(decltype(table::name){}, decltype(&::name){}), #name);
