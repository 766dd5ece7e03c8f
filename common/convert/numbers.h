#pragma once

#include "common/convert/encoder.h"

namespace convoy {

// Of a numeric type that has a modifier.
struct DeclaredDigits {
  explicit DeclaredDigits(int32_t modifier)
      : scale((((modifier - 4) & 0x7FF) ^ 1024) - 1024),
        whole_digits(((modifier - 4) >> 16) - scale) {}
  int scale;
  int whole_digits;
};

template <class Integer>
Verdict encode_integer(std::string_view text, int32_t modifier, char*& out);
template <class Float>
Verdict encode_float(std::string_view text, int32_t modifier, char*& out);
Verdict encode_numeric(std::string_view text, int32_t modifier, char*& out);

}  // namespace convoy
