#pragma once

// The title and the width that an entry of a select list has in a report.

#include "coordinator/sql/bind/bound.h"
#include "coordinator/sql/parse/syntax.h"

namespace convoy::sql {

// Its TITLE phrase, or its alias, or the title of the column that it shows, or else its text.
std::string title_of(const SelectItem& item, const std::optional<std::string>& column_title);
// As Teradata spells a value in a title: Sum((price*2)).
std::string default_title(const Expression& value);

// The binder gives computed text no length and a computed decimal all 38 digits, so that nothing is
// cut. This is the width that Teradata's own type would have. 0 for other values, or if unknown.
size_t computed_width(const Bound& value);

}  // namespace convoy::sql
