#pragma once

#include "coordinator/sql/node.h"

namespace convoy::sql {

// Whose rules hold where the two read the same words differently. A statement is taken to be
// PostgreSQL's if that parser accepts it as it stands.
enum class Dialect : uint8_t { Postgres, Teradata };

// Takes one of Teradata's types, and gives PostgreSQL's for it. Leaves any other type in place.
std::optional<ValueType> take_type(Cursor& cursor, Dialect dialect);

// Takes what follows INTERVAL, such as DAY(4) TO SECOND(2).
ValueType take_interval_fields(Cursor& cursor);

// Takes an attribute that may follow a type, in a column's definition or in a cast: FORMAT, TITLE,
// CHARACTER SET and the like. Only the FORMAT has any effect on values.
bool take_type_attribute(Cursor& cursor, std::string& format);

}  // namespace convoy::sql
