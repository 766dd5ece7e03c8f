#pragma once

// Binary COPY forms for values that no Encoder takes. One value that stayed text would make its
// whole row text. Each function appends the length and the value, or returns false for a spelling
// that is left to the server, which also judges what it is sent.

#include "common/buffer.h"
#include "common/messages/plan.h"

namespace convoy {

bool has_binary_form(const ValueType& type);
// For a type of the kind Other. `text` is storable.
bool encode_server_type(const ValueType& type, std::string_view text, Buffer& out);
// For a timestamptz that is written with no zone.
bool encode_local_time(const ZoneOffsets& zone, std::string_view text, Buffer& out);

}  // namespace convoy
