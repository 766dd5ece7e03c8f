#pragma once

// The names that types, members and enumerators have in the source. GCC and Clang spell out a
// function's template arguments in __PRETTY_FUNCTION__, so each name is read from the end of that.

#include <string_view>
#include <vector>

#include "common/messages/members.h"

namespace convoy::test {
namespace detail {

// "... [with auto Value = convoy::Path::Direct]" gives "Direct".
constexpr std::string_view last_word(std::string_view signature) {
  constexpr std::string_view letters =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
  signature = signature.substr(0, signature.find_last_of(letters) + 1);
  return signature.substr(signature.find_last_not_of(letters) + 1);
}

template <class T>
constexpr const char* type_signature() {
  return __PRETTY_FUNCTION__;
}
template <auto Value>
constexpr const char* value_signature() {
  return __PRETTY_FUNCTION__;
}

template <class T>
inline const T specimen{};

// Clang 14 takes the address of a member as a template argument only inside a struct.
template <class T>
struct Address {
  const T* pointer;
};
template <class T>
constexpr Address<T> address_of(const T& member) {
  return {&member};
}

}  // namespace detail

template <class T>
std::string_view type_name() {
  return detail::last_word(detail::type_signature<T>());
}

template <class T, size_t Index>
std::string_view member_name() {
  return detail::last_word(
      detail::value_signature<detail::address_of(std::get<Index>(members(detail::specimen<T>)))>());
}

// Those of the values from 0 on, up to the first that has no name and so is spelled as a number.
template <class Enum, size_t Value = 0>
std::vector<std::string_view> enumerator_names(std::vector<std::string_view> names = {}) {
  constexpr auto name = detail::last_word(detail::value_signature<static_cast<Enum>(Value)>());
  if constexpr (name[0] >= '0' && name[0] <= '9') {
    return names;
  } else {
    names.emplace_back(name);
    return enumerator_names<Enum, Value + 1>(std::move(names));
  }
}

}  // namespace convoy::test
