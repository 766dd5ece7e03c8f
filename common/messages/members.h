#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>

namespace convoy {
namespace detail {

struct AnyMember {
  template <class T>
  operator T() const;
};

template <class T, class... Given>
constexpr size_t count_members() {
  if constexpr (requires { T{Given{}..., AnyMember{}}; }) {
    return count_members<T, Given..., AnyMember>();
  } else {
    return sizeof...(Given);
  }
}

}  // namespace detail

// References to the members of a plain struct, in order.
template <class T>
auto members(T& value) {
  constexpr size_t count = detail::count_members<std::remove_const_t<T>>();
  static_assert(count >= 1 && count <= 20);
  // clang-format off
#define CONVOY_TIE(n, ...) \
  if constexpr (count == (n)) { auto& [__VA_ARGS__] = value; return std::tie(__VA_ARGS__); }
  CONVOY_TIE(1, a)
  CONVOY_TIE(2, a, b)
  CONVOY_TIE(3, a, b, c)
  CONVOY_TIE(4, a, b, c, d)
  CONVOY_TIE(5, a, b, c, d, e)
  CONVOY_TIE(6, a, b, c, d, e, f)
  CONVOY_TIE(7, a, b, c, d, e, f, g)
  CONVOY_TIE(8, a, b, c, d, e, f, g, h)
  CONVOY_TIE(9, a, b, c, d, e, f, g, h, i)
  CONVOY_TIE(10, a, b, c, d, e, f, g, h, i, j)
  CONVOY_TIE(11, a, b, c, d, e, f, g, h, i, j, k)
  CONVOY_TIE(12, a, b, c, d, e, f, g, h, i, j, k, l)
  CONVOY_TIE(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
  CONVOY_TIE(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
  CONVOY_TIE(15, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
  CONVOY_TIE(16, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
  CONVOY_TIE(17, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
  CONVOY_TIE(18, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r)
  CONVOY_TIE(19, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s)
  CONVOY_TIE(20, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t)
#undef CONVOY_TIE
  // clang-format on
}

}  // namespace convoy
