#pragma once

#include <boost/preprocessor/repetition/enum_params.hpp>
#include <boost/preprocessor/repetition/repeat_from_to.hpp>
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

// C++20 cannot bind a pack of names, so there is an overload for each number of members, as far as
// Boost.Preprocessor counts.
#define CONVOY_TIE(unused, count, data)                                           \
  template <class T>                                                              \
  constexpr auto tie_members(T& value, std::integral_constant<size_t, (count)>) { \
    auto& [BOOST_PP_ENUM_PARAMS(count, member)] = value;                          \
    return std::tie(BOOST_PP_ENUM_PARAMS(count, member));                         \
  }
BOOST_PP_REPEAT_FROM_TO(1, 256, CONVOY_TIE, )
#undef CONVOY_TIE

}  // namespace detail

// References to the members of a plain struct, in order.
template <class T>
constexpr auto members(T& value) {
  constexpr size_t count = detail::count_members<std::remove_const_t<T>>();
  return detail::tie_members(value, std::integral_constant<size_t, count>());
}

}  // namespace convoy
