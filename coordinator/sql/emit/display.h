#pragma once

// How a report shows a value of each type.

#include <string>

#include "common/types/type.h"

namespace convoy::sql {

// The characters of its FORMAT, or of its type's default one. 0 if neither sets a width.
size_t display_width(const Type& type);

// SQL for the text of `value`. Empty for text, for a date or a number with no FORMAT, and for a
// type that Teradata lacks. Throws Failure for a FORMAT that cannot be printed.
std::string display_sql(const std::string& value, const Type& type, bool rounds_to_even);

}  // namespace convoy::sql
