#pragma once

#include "common/formats/fields/codec.h"

namespace convoy {

// Integers too, which have no precision or scale.
FieldDecoder decode_decimal;
FieldDecoder decode_number;
FieldDecoder decode_double;

FieldEncoder encode_whole;
FieldEncoder encode_decimal;
FieldEncoder encode_number;
FieldEncoder encode_double;

}  // namespace convoy
