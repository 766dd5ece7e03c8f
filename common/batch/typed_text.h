#pragma once

// Typed values as the text from which PostgreSQL reads the same value.

#include <string>

#include "common/batch/datum.h"
#include "common/batch/typed_row.h"

namespace convoy::typed {

// For any value but NULL. A list of plain values is an array, and any other list or an object is
// JSON. Throws Unfit.
void append_text(Value value, Buffer& out);
void append_text(Datum value, Buffer& out);
// What JSON has no type for is a string. Throws Unfit.
void append_json(Value value, Buffer& out);
void append_json_string(std::string_view text, Buffer& out);

// Whether the value, or one inside it, has digits that are finer than a microsecond.
bool has_nanoseconds(Value value);

struct Unfit {
  std::string problem;
};

}  // namespace convoy::typed
