#pragma once

// The pictures of TO_CHAR, TO_DATE, TO_TIMESTAMP and TO_NUMBER. These functions throw Error.

#include "coordinator/sql/bind/bound.h"

namespace convoy::sql {

// Respells or refuses the elements that PostgreSQL would take for plain text.
std::string postgres_picture(const std::string& picture, size_t at);
// TO_NUMBER, which gives NULL for text that does not match. PostgreSQL's skips what it cannot read.
Bound read_number(Bound text, const Bound& picture);

}  // namespace convoy::sql
