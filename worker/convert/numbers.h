#pragma once

#include "worker/convert/encoder.h"

namespace convoy {

template <class Integer>
Verdict encode_integer(std::string_view text, int32_t modifier, char*& out);
template <class Float>
Verdict encode_float(std::string_view text, int32_t modifier, char*& out);
Verdict encode_numeric(std::string_view text, int32_t modifier, char*& out);

}  // namespace convoy
