#pragma once

#include "common/formats/fields/codec.h"

namespace convoy {

// Names every unit and signs every part, so that no column's type can change the meaning.
FieldDecoder decode_interval;
// Takes PostgreSQL's text, or Teradata's for this very type.
FieldEncoder encode_interval;

}  // namespace convoy
