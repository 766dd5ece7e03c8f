#pragma once

// The header of a delimited file, and where it puts the file's fields.

#include <string>
#include <vector>

#include "common/messages/layout.h"

namespace convoy {

// The names of the fields, from the rows of the header. A name above a gap belongs to the names
// below the gap too, as in a spreadsheet's merged cells.
std::vector<std::string> names_in(const std::vector<std::vector<std::string>>& rows,
                                  const ReaderPlan& plan);
// Between blanks, the # of a header that is written as a comment looks like a name.
bool starts_with_comment_mark(const std::vector<std::string>& row, const Dialect& dialect);

// As Split::field_places has them. Throws Failure, whose message starts with `place`, unless the
// names are the plan's.
std::vector<int32_t> place_fields(std::vector<std::string> names, const ReaderPlan& plan,
                                  const std::string& place);

}  // namespace convoy
