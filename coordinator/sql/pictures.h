#pragma once

// The pictures of TO_CHAR, TO_DATE, TO_TIMESTAMP and TO_NUMBER.

#include "coordinator/sql/node.h"

namespace convoy::sql {

// Respells or refuses the elements that PostgreSQL would take for plain text.
void translate_picture(Node& literal);
// TO_NUMBER, which gives NULL for text that does not match. PostgreSQL's skips what it cannot read.
Nodes read_number(Span text, Span picture);

}  // namespace convoy::sql
